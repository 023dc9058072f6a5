import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { isTeamsError, TeamsError, TeamsWarning } from '../errors.js';
import type { TeamPlace } from '../files/config/config-files.js';
import { cloneJson } from '../files/json/json-file.js';
import type { Files } from '../files/open-files.js';
import { livenessOf, type Liveness } from '../platform/process-identity.js';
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
  /** Whose inboxes exist, members or not, by file name. */
  inboxes: string[];
  /** Whether the process that leads it runs. */
  lead: Liveness;
}

/** What to look for. With both, a team must match both; with neither, any team does. */
export interface TeamQuery extends WaitOptions {
  /** The folder in which the lead works, or failing that, a teammate. */
  cwd?: string | undefined;
  /** The id of the lead's Claude Code session, as a hook gets it. */
  sessionId?: string | undefined;
}

async function placeAt({ locker, configs }: Files, home: string, options: WaitOptions): Promise<TeamPlace> {
  const bare = { name: home, folders: [home], home };
  try {
    return (await locker.settle(options, () => configs.tryReadAt(home))) ?? bare;
  } catch (damage) {
    // One team that cannot be read must not hide the others.
    if (!isTeamsError(damage, 'TOO_LARGE', 'IO_ERROR')) throw damage;
    return { ...bare, damage };
  }
}

export async function listTeams(files: Files, options: WaitOptions): Promise<TeamSummary[]> {
  const { configs, paths, warnOnce } = files;
  const places = [];
  for (const folder of await configs.foldersIn(paths.teams)) places.push(await placeAt(files, folder, options));
  const claimed = new Set(places.flatMap(({ config, folders }) => (config ? folders : [])));
  const summaries = [];
  for (const place of places.filter(({ config, home }) => config ?? !claimed.has(home))) {
    const { name, config, damage } = place;
    if (damage) warnOnce(new TeamsWarning('FILE_SKIPPED', damage.message, { cause: damage, path: damage.path }));
    const inboxes = await configs.inboxesOf(place).catch((cause: unknown) => {
      if (!isFileFault(cause)) throw cause;
      warnOnce(new TeamsWarning('FILE_SKIPPED', cause.message, { cause, path: cause.path }));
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

function realPathOf(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
  }
}

/** How well a team fits: 0 is not at all. */
function fitOf({ name, config, lead }: TeamSummary, { cwd, sessionId }: TeamQuery): number {
  if (!config || lead === 'dead') return 0;
  // After a resume, the name can be all that is left of the session's id.
  if (sessionId !== undefined && config.leadSessionId !== sessionId && name !== `session-${sessionId.slice(0, 8)}`)
    return 0;
  const isThere = (member?: { cwd?: string }) =>
    cwd === undefined || (!!member?.cwd && realPathOf(member.cwd) === realPathOf(cwd));
  if (cwd !== undefined && !config.members.some(isThere)) return 0;
  return (
    1 +
    4 * Number(lead === 'alive') +
    2 * Number(sessionId !== undefined && config.leadSessionId === sessionId) +
    Number(isThere(leadOf(config)))
  );
}

export function bestTeam(teams: TeamSummary[], query: TeamQuery): TeamSummary | undefined {
  const best = teams.reduce((most, team) => Math.max(most, fitOf(team, query)), 1);
  const found = teams.filter((team) => fitOf(team, query) === best);
  if (found.length <= 1) return found[0];
  const names = found.map(({ name }) => quote(name)).join(', ');
  throw new TeamsError(
    'AMBIGUOUS_TEAM',
    `Several teams fit equally well: ${names}. Name one, or give its session's id.`,
  );
}
