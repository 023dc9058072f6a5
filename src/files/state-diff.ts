import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../util/objects.js';
import {
  arrivalKey,
  EMPTY_INBOX,
  isMessage,
  messageAt,
  type InboxSnapshot,
  type MessageEntry,
} from './inbox/inbox-snapshot.js';
import type { Task } from '../protocol/task-file.js';
import { stateOfTask } from '../protocol/task-readiness.js';
import type { TeamConfig } from '../protocol/team-config.js';
import type { MessageChange, TeamEvent } from '../protocol/team-events.js';

/** One thing that happened to a message. `entry` lies in `snapshot`. */
export interface EntryChange {
  type: MessageChange['type'];
  snapshot: InboxSnapshot;
  entry: MessageEntry;
}

/** What happened between two states of an inbox: the removals, then the rest in file order. */
export function diffEntries(before: InboxSnapshot, after: InboxSnapshot): EntryChange[] {
  let same = 0;
  while (same < before.entries.length && before.entries[same] === after.entries[same]) same++;
  const old = before.entries.slice(same).filter(isMessage);
  // A list for each key, since nothing stops two entries from having one id.
  const unmatched = groupBy(old, arrivalKey);
  const changes: EntryChange[] = [];
  for (const entry of after.entries.slice(same).filter(isMessage)) {
    const previous = unmatched.get(arrivalKey(entry))?.shift();
    if (!previous) changes.push({ type: 'message', snapshot: after, entry });
    if (entry.read && !previous?.read) changes.push({ type: 'message:read', snapshot: after, entry });
  }
  const left = new Set([...unmatched.values()].flat());
  const removals = old
    .filter((entry) => left.has(entry))
    .map((entry): EntryChange => ({ type: 'message:removed', snapshot: before, entry }));
  return removals.concat(changes);
}

export function diffInbox(team: string, to: string, before = EMPTY_INBOX, after = EMPTY_INBOX): TeamEvent[] {
  return diffEntries(before, after).map(({ type, snapshot, entry }) => ({
    type,
    team,
    to,
    message: messageAt(snapshot, entry),
  }));
}

/** What happened to a task at the time `now`. `fileOf` looks up its blockers, and gives nothing for one with no file. */
export function diffTask(
  team: string,
  previous: Task | undefined,
  next: Task | undefined,
  now: number,
  fileOf: (id: string) => { state: Task | undefined } | undefined,
): TeamEvent[] {
  const task = next ?? previous;
  if (!task || isDeepStrictEqual(previous, next)) return [];
  const blockers = new Map(task.blockedBy.filter(fileOf).map((id) => [id, fileOf(id)?.state]));
  const fields = { team, task, state: stateOfTask(task, blockers, now), at: new Date(now).toISOString() };
  if (!next) return [{ type: 'task:removed', ...fields }];
  const change: TeamEvent = previous
    ? { type: 'task:updated', ...fields, previous }
    : { type: 'task:created', ...fields };
  const isNewlyCompleted = task.status === 'completed' && previous?.status !== 'completed';
  return isNewlyCompleted ? [change, { type: 'task:completed', ...fields }] : [change];
}

/** What happened to a team. The `additions` go ahead of the messages and tasks of the same pass, and the `removals` after them. */
export function diffConfig(
  team: string,
  before: TeamConfig | undefined,
  after: TeamConfig | undefined,
): { additions: TeamEvent[]; removals: TeamEvent[] } {
  if (before?.createdAt !== undefined && after?.createdAt !== undefined && before.createdAt !== after.createdAt) {
    // Deleted and made again between two reads.
    const additions = [
      ...diffConfig(team, before, undefined).removals,
      ...diffConfig(team, undefined, after).additions,
    ];
    return { additions, removals: [] };
  }
  const additions: TeamEvent[] = after && !before ? [{ type: 'team:created', team, config: after }] : [];
  const old = new Map(before?.members.map((member) => [member.name, member]));
  for (const member of new Map(after?.members.map((each) => [each.name, each])).values()) {
    const previous = old.get(member.name);
    old.delete(member.name);
    if (!previous) additions.push({ type: 'member:joined', team, member });
    else if (!isDeepStrictEqual(previous, member)) additions.push({ type: 'member:updated', team, member, previous });
  }
  const removals = [...old.values()].map((member): TeamEvent => ({ type: 'member:left', team, member }));
  if (before && !after) removals.push({ type: 'team:deleted', team, config: before });
  return { additions, removals };
}
