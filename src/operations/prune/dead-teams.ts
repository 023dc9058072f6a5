import { listedFoldersOf, type TeamPlace } from '../../files/config/config-files.js';
import type { Files } from '../../files/open-files.js';
import { lastTouched } from '../../health/list-age.js';
import { livenessOf } from '../../platform/identity/process-identity.js';
import { endProcesses } from '../../platform/processes/end-processes.js';
import { isIdentified } from '../../platform/processes/known-process.js';
import { processTreeOf } from '../../platform/processes/process-tree.js';
import { stateOf, type MemberState } from '../../protocol/members.js';
import { lockOf } from '../../protocol/paths.js';
import type { TeamConfig } from '../../protocol/team-config.js';
import { endSession } from '../../runtimes/tmux/tmux-session.js';
import { deleteTeam } from '../../teams/delete-team.js';
import { quote, shortDuration } from '../../util/text.js';
import type { Candidate } from './leftover.js';
import { allTeams, mayUse, pidsUsingList } from './signs-of-use.js';

const LONGEST_MARKER = 1024;

type DeadTeam = TeamPlace & { config: TeamConfig };
type Survivor = MemberState & { name: string };

/** A lead that closed, and an older Claude Code, leave no process on record. Their teams are never taken for dead. */
const isDead = (team: TeamPlace): team is DeadTeam => livenessOf(team.config?.leadProcess) === 'dead';

/** The teammates of which a recorded process has not ended. */
function survivorsOf({ members }: TeamConfig): Survivor[] {
  return members.flatMap((member) => {
    const state = stateOf(member);
    const processes = [state?.process, state?.tmux?.server];
    return state && processes.some((one) => one && livenessOf(one) !== 'dead') ? { ...state, name: member.name } : [];
  });
}

async function whyNotEnd(survivor: Survivor, team: DeadTeam, others: TeamPlace[]): Promise<string | undefined> {
  const { pid } = survivor.process;
  const subject = `The process ${pid} of ${quote(survivor.name)}`;
  if (livenessOf(survivor.process) === 'unknown') return `${subject} is on another host or in another container.`;
  // A tmux server can identify its own process, and `endSession` signals no other.
  if (!survivor.tmux && !(await isIdentified(survivor.process)))
    return `${subject} has no start time on record to identify it.`;
  const roots = survivor.tmux ? [survivor.process, survivor.tmux.server] : [survivor.process];
  const pids = (await Promise.all(roots.map(processTreeOf))).flat().map((known) => known.pid);
  if (pids.includes(process.pid) || pid === team.config.leadProcess?.pid)
    return `${subject} runs more than that teammate.`;
  const served = others.find(
    (other) =>
      !isDead(other) &&
      [other.config?.leadProcess, ...(other.config?.members ?? []).map((member) => stateOf(member)?.process)].some(
        (one) => one && pids.includes(one.pid) && livenessOf(one) === 'alive',
      ),
  );
  return served && `${subject} also serves the team ${quote(served.name)}.`;
}

/** A member that records no process on the roster may have outlived the lead too. */
async function whyMayRunUnseen({ storage, paths }: Files, team: DeadTeam): Promise<string | undefined> {
  for (const { name } of team.config.members.filter((member) => !stateOf(member))) {
    const marker = await storage.read(paths.session(team.name, name), LONGEST_MARKER);
    const pid = Number(marker?.bytes.toString());
    if (pid > 0 && livenessOf({ pid }) !== 'dead') return `${quote(name)} may still run, as process ${pid}.`;
  }
  return undefined;
}

/** A lead that is started again goes on with the team's tasks and mail, so a team must have been left for long. */
async function whyTooRecent(files: Files, team: DeadTeam, cutoff: number): Promise<string | undefined> {
  const { paths, storage } = files;
  const used = team.folders.flatMap((folder) => [paths.inboxes(folder), paths.taskList(folder)]);
  const times = await Promise.all([paths.config(team.home), ...used].map((path) => lastTouched(files, path)));
  const changedAt = Math.max(...times);
  if (changedAt <= cutoff) return undefined;
  const age = shortDuration(Math.max(0, storage.clock.now() - changedAt));
  return `It changed ${age} ago, and a new lead could go on with it. To remove it, give a shorter --older-than.`;
}

async function whyListIsInUse(team: DeadTeam, others: TeamPlace[]): Promise<string | undefined> {
  const sharer = others.find((other) => !isDead(other) && team.folders.some((folder) => mayUse(other, folder)));
  if (sharer) return `The team ${quote(sharer.name)} may use its task list.`;
  const users = (await Promise.all(listedFoldersOf(team).map(pidsUsingList))).flat();
  if (users.length === 0) return undefined;
  const roots = survivorsOf(team.config).map(({ process, tmux }) => tmux?.server ?? process);
  const own = (await Promise.all(roots.map(processTreeOf))).flat();
  const stranger = users.find((pid) => !own.some((known) => known.pid === pid));
  return stranger === undefined ? undefined : `The process ${stranger} uses its task list.`;
}

async function whyKeep(files: Files, team: DeadTeam, teams: TeamPlace[], cutoff: number): Promise<string | undefined> {
  const others = teams.filter(({ home }) => home !== team.home);
  for (const survivor of survivorsOf(team.config)) {
    const why = await whyNotEnd(survivor, team, others);
    if (why !== undefined) return why;
  }
  return (
    (await whyMayRunUnseen(files, team)) ?? (await whyListIsInUse(team, others)) ?? whyTooRecent(files, team, cutoff)
  );
}

async function end({ process, tmux }: Survivor): Promise<void> {
  await (tmux ? endSession({ process, tmux }) : endProcesses(await processTreeOf(process)));
}

/** The lock is held while the teammates end, so that no new lead can adopt one that is about to be signalled. */
async function removeTeam(files: Files, seen: DeadTeam, cutoff: number): Promise<string | undefined> {
  const { locker, paths, configs } = files;
  const teams = await allTeams(files);
  if (!teams.some(({ home }) => home === seen.home)) return undefined;
  return locker.with(lockOf(paths.config(seen.home)), {}, async (held) => {
    const team = await configs.tryFind(seen.name);
    if (team?.home !== seen.home || !isDead(team)) return 'It has a new lead, or may have one.';
    const why = await whyKeep(files, team, teams, cutoff);
    if (why !== undefined) return why;
    await Promise.all(survivorsOf(team.config).map(end));
    const [left] = survivorsOf(team.config);
    if (left) return `The process ${left.process.pid} of ${quote(left.name)} could not be ended.`;
    if ((await held.lost()) !== undefined) return 'Another process took its lock.';
    await deleteTeam(files, team.name, true, {});
    return undefined;
  });
}

/** The teams whose lead is known to be dead. `cutoff` is the time since which a change is a sign of use. */
export async function findDeadTeams(files: Files, teams: TeamPlace[], cutoff: number): Promise<Candidate[]> {
  const found: Candidate[] = [];
  for (const team of teams.filter(isDead)) {
    found.push({
      kind: 'team',
      name: team.name,
      path: files.paths.team(team.home),
      running: survivorsOf(team.config)
        .filter(({ process }) => livenessOf(process) === 'alive')
        .map(({ name, process }) => ({ name, pid: process.pid })),
      keptBecause: await whyKeep(files, team, teams, cutoff),
      remove: () => removeTeam(files, team, cutoff),
    });
  }
  return found;
}
