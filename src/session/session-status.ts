import { ignoring, isTeamsError, type TeamsError } from '../errors.js';
import { readBotRecords, type BotRecord } from './records/bot-records.js';
import { findBrokenHooks, settingsPathsFor, type BrokenHook } from './records/broken-hooks.js';
import { readConnection } from './records/connection.js';
import { isSessionTeam } from '../protocol/member-kind.js';
import type { TeamSummary } from '../teams/find-teams.js';
import { internalsOf } from '../teams/store-internals.js';
import { TeamStore } from '../teams/team-store.js';

/** How an ordinary Claude Code session stands with the SDK's hooks. */
export interface SessionStatus {
  /** Whether the session runs, and the hooks hand it its mail. */
  connected: boolean;
  brokenHooks: BrokenHook[];
  /** The programs that the session started, from `connect --bot` or from a plugin. */
  bots: (Pick<BotRecord, 'command' | 'cwd' | 'state' | 'problem' | 'members' | 'log'> & { pid: number | undefined })[];
}

/** It gives `undefined` for a team that is no session's. A file that cannot be read goes to `onUnreadable`. */
export async function sessionStatus(
  store: TeamStore,
  { name, config }: TeamSummary,
  onUnreadable: (error: TeamsError) => void,
): Promise<SessionStatus | undefined> {
  if (!config || !isSessionTeam(config)) return undefined;
  const files = internalsOf(store);
  const report = (error: unknown): undefined => {
    if (!isTeamsError(error)) throw error;
    onUnreadable(error);
  };
  const brokenHooks = [];
  for (const path of settingsPathsFor(files, [config])) {
    brokenHooks.push(...((await findBrokenHooks(files, path).catch(report)) ?? []));
  }
  const connection = await readConnection(files, name).catch(report);
  const records = (await readBotRecords(files, name).catch(report)) ?? [];
  const bots = records.map(({ command, cwd, state, problem, members, log, process }) => {
    return { command, cwd, state, problem, members, log, pid: process?.pid };
  });
  return { connected: connection !== undefined, brokenHooks, bots };
}

/** The sessions that are not known to be dead, or only that of one team. It warns of nothing: `doctor` does that. */
export async function liveSessions(store: TeamStore, team?: string): Promise<{ name: string; isConnected: boolean }[]> {
  const files = internalsOf(store);
  const skipUnreadable = ignoring();
  const quiet = new TeamStore({ root: store.root, onWarning: () => undefined });
  const sessions = [];
  for (const { name, config, lead } of (await quiet.list().catch(skipUnreadable)) ?? []) {
    if (!config || !isSessionTeam(config) || lead === 'dead' || (team ?? name) !== name) continue;
    sessions.push({ name, isConnected: (await readConnection(files, name).catch(skipUnreadable)) !== undefined });
  }
  return sessions;
}
