// What has become of the task that a key was given.
import { markIn, type ResultRecord, type KeyEntry } from '../../files/results/result-record.js';
import { recordSeen, taskOfEnd } from '../../files/results/task-ends.js';
import { reservationOf, type Reservation } from '../../files/tasks/reservations.js';
import type { TaskFolder } from '../../files/tasks/task-folder.js';
import type { StoredTask } from '../../files/tasks/task-read.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import type { WaitOptions } from '../../util/wait-options.js';

/** An `absent` task was never written, or was deleted unfinished. An `unknown` one went while no SDK process looked. */
export type Found = KeyEntry & (({ state: 'listed' | 'wiped' } & StoredTask) | { state: 'absent' | 'unknown' });

export async function findEnsured(
  list: TaskFolder,
  record: ResultRecord,
  entry: KeyEntry,
  reservations: Reservation[],
  options: WaitOptions,
): Promise<Found> {
  const found = await list.read(entry.id, options);
  if (found?.damage) throw found.damage;
  // The id is this task's alone, so the file counts even if another program has dropped its mark.
  if (found) {
    await recordSeen(list, found, options);
    return { ...entry, state: 'listed', task: found.task, raw: found.raw };
  }
  const end = await record.readEnd(entry.token);
  const wiped = taskOfEnd(end, entry.id);
  if (wiped) return { ...entry, state: 'wiped', ...wiped };
  return { ...entry, state: end || reservationOf(entry.id, reservations) ? 'absent' : 'unknown' };
}

/**
 * Claude Code removes a list when it exits, and the next list of that name counts from 1 again. This keeps the new list
 * from giving out the record's ids, and renumbers the entries whose ids it has given out already. It needs the list's lock.
 */
export async function linkRecord(list: TaskFolder, record: ResultRecord, held: HeldLocks): Promise<void> {
  const { entries, edges } = await record.readKeys();
  const used = await list.highestId({ repair: true });
  let highest = [...entries.values()].reduce((most, { id }) => (BigInt(id) > most ? BigInt(id) : most), used);
  for (const entry of entries.values()) {
    if (BigInt(entry.id) > used) continue;
    const found = await list.tryRead(entry.id);
    if (!found?.task || markIn(found.raw)?.token !== entry.token) entry.id = String(++highest);
  }
  if (entries.size > 0) {
    await list.reserve(held, highest);
    await record.writeKeys(held, entries, edges);
  }
  await held.replace(record.linkPath, Buffer.alloc(0));
}
