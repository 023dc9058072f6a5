import { join } from 'node:path';
import { isObject } from '../../util/objects.js';
import type { ProcessIdentity } from '../../protocol/team-config.js';

// The hook reads this record before it loads the library, so this file does without zod.

/** What the hook of a connected session keeps in the team's folder. */
export interface ConnectionRecord {
  v: 1;
  /** The Claude Code process. */
  session: ProcessIdentity;
  /** The process that waits for mail, or that last did. It ends at each hand-over. */
  waiter?: ProcessIdentity | undefined;
  /** The process that copies unread mail out of the team's folder. */
  copier?: ProcessIdentity | undefined;
  /** When the wakings so far will have stopped counting toward Claude Code's limit. */
  restedAt?: number | undefined;
  /** What the last waiter knew of Claude Code's own polling. */
  polling?: PollingState | undefined;
}

/** Both times are in milliseconds since the epoch. */
export interface PollingState {
  /** The last time at which a teammate of Claude Code's may have been on the roster. */
  polledAt: number;
  /** When the roster was last read. */
  lookedAt: number;
}

export function connectionPath(teamFolder: string): string {
  return join(teamFolder, 'connection.json');
}

/** Holds the lines that the person has not been shown yet. Each prompt empties it. */
export function unshownFolder(teamFolder: string): string {
  return join(teamFolder, 'unshown');
}

/** Holds the mail that a session's model may not have seen. Claude Code deletes the team's folder before any hook runs. */
export function keptMailFolder(root: string, team: string, session: ProcessIdentity): string {
  return join(root, 'agent-teams-sdk', 'mail', `${team}-${session.pid}`);
}

export function asIdentity(value: unknown): ProcessIdentity | undefined {
  const isIdentity = isObject(value) && typeof value.pid === 'number' && Number.isInteger(value.pid) && value.pid > 0;
  return isIdentity ? (value as unknown as ProcessIdentity) : undefined;
}

export function readConnectionRecord(raw: unknown): ConnectionRecord | undefined {
  if (!isObject(raw) || raw.v !== 1) return undefined;
  const session = asIdentity(raw.session);
  const { polledAt, lookedAt } = isObject(raw.polling) ? raw.polling : {};
  const polling = typeof polledAt === 'number' && typeof lookedAt === 'number' ? { polledAt, lookedAt } : undefined;
  const restedAt = typeof raw.restedAt === 'number' ? raw.restedAt : undefined;
  const [waiter, copier] = [raw.waiter, raw.copier].map(asIdentity);
  return session && { v: 1, session, waiter, copier, restedAt, polling };
}
