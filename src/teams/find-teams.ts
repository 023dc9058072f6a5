import { isTeamsError, TeamsError, TeamsWarning } from '../errors.js';
import type { TeamPlace } from '../files/config/config-files.js';
import { cloneJson } from '../files/json/json-file.js';
import type { Files } from '../files/open-files.js';
import { comparablePath } from '../platform/file-system.js';
import { livenessOf, type Liveness } from '../platform/identity/process-identity.js';
import { leadOf, type TeamConfig } from '../protocol/team-config.js';
import { isFileFault } from '../storage/io.js';
import { quote } from '../util/text.js';
import type { WaitOptions } from '../util/wait-options.js';

/** One team, at a glance. */
export interface TeamSummary {
  /** What the other calls take as `team`. */
  name: string;
  /** Missing for a folder that has only inboxes, or whose config is damaged. */
  config?: TeamConfig;
  /** The file name of every inbox, without `.json`. An inbox need not belong to a member. */
  inboxes: string[];
  /** Whether the process that leads it runs. */
  lead: Liveness;
}

/** What to look for. A team must match every field that is given, so an empty query matches any team. */
export interface TeamQuery extends WaitOptions {
  /** The folder in which the lead works, or failing that, a teammate. */
  cwd?: string | undefined;
  /** The id of the lead's Claude Code session, as a hook gets it. It changes at `/clear`, while the team stays. */
  sessionId?: string | undefined;
  /**
   * The id of the lead's process, which a hook gets as `CLAUDE_PID`. It outlasts `/clear`, so where it is given,
   * `sessionId` need not match and only breaks a tie.
   */
  pid?: number | undefined;
}

/**
 * The teams in some folders of `teams/`. `readAt` gives what a folder's config says, or nothing if it has none. A folder
 * with no config counts as a team of its own, unless it is the second folder of a team that has one.
 */
export async function teamsIn(
  folders: string[],
  readAt: (folder: string) => Promise<Partial<TeamPlace> | undefined>,
): Promise<TeamPlace[]> {
  const places: TeamPlace[] = [];
  for (const home of folders) places.push({ name: home, folders: [home], home, ...(await readAt(home)) });
  const owned = new Set(places.flatMap((place) => (place.config ? place.folders : [])));
  return places.filter(({ config, home }) => config ?? !owned.has(home));
}

export async function listTeams(files: Files, options: WaitOptions): Promise<TeamSummary[]> {
  const { configs, locker, paths, warnOnce } = files;
  const readAt = (folder: string) =>
    locker
      .settle(options, () => configs.tryReadAt(folder))
      .catch((damage: unknown) => {
        // One team that cannot be read must not hide the others.
        if (!isTeamsError(damage, 'TOO_LARGE', 'IO_ERROR')) throw damage;
        return { damage };
      });
  const summaries = [];
  for (const place of await teamsIn(await configs.foldersIn(paths.teams), readAt)) {
    const { name, config, damage } = place;
    if (damage)
      warnOnce(new TeamsWarning('FILE_SKIPPED', damage.message, { cause: damage, path: damage.path, team: name }));
    const inboxes = await configs.inboxesOf(place).catch((cause: unknown) => {
      if (!isFileFault(cause)) throw cause;
      warnOnce(new TeamsWarning('FILE_SKIPPED', cause.message, { cause, path: cause.path, team: name }));
      return [];
    });
    summaries.push({
      name,
      ...(config && { config: cloneJson(config) }),
      inboxes,
      lead: livenessOf(config?.leadProcess),
    });
  }
  return summaries;
}

/** How well a team matches a query. A higher score is better, and 0 means that it does not match. */
function matchScore({ name, config, lead }: TeamSummary, { cwd, sessionId, pid }: TeamQuery): number {
  if (!config || lead === 'dead') return 0;
  // After a session is resumed, the team's name can be the only place that still holds the session's id.
  const isSession =
    sessionId === undefined || config.leadSessionId === sessionId || name === `session-${sessionId.slice(0, 8)}`;
  // A lead that is not known to be alive runs on another host, where the same id is another process.
  if (pid === undefined ? !isSession : config.leadProcess?.pid !== pid || lead !== 'alive') return 0;
  const isThere = (member?: { cwd?: string }) =>
    cwd === undefined || (!!member?.cwd && comparablePath(member.cwd) === comparablePath(cwd));
  if (cwd !== undefined && !config.members.some(isThere)) return 0;
  return (
    1 +
    4 * Number(lead === 'alive') +
    2 * Number(sessionId !== undefined && config.leadSessionId === sessionId) +
    Number(isThere(leadOf(config)))
  );
}

export function bestTeam(teams: TeamSummary[], query: TeamQuery): TeamSummary | undefined {
  const best = teams.reduce((most, team) => Math.max(most, matchScore(team, query)), 1);
  const found = teams.filter((team) => matchScore(team, query) === best);
  if (found.length <= 1) return found[0];
  const names = found.map(({ name }) => quote(name)).join(', ');
  throw new TeamsError('AMBIGUOUS_TEAM', `Several teams fit equally well: ${names}.`, {
    hint: "Name one, or give its session's id.",
  });
}
