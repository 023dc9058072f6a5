import type { HeldLocks } from '../../locking/held-locks.js';
import type { Task } from '../../protocol/task-file.js';
import type { JsonObject } from '../../util/objects.js';
import { EnsureRecord, markIn, type RecordedList } from './ensure-record.js';

export const hasEnded = (task: Task) => task.status === 'completed' || task.cancelled !== undefined;

/**
 * Call this under the task's lock, just before `bytes` replace its file. The end is recorded first, because a crash
 * after the task's own write would leave its result to the wipe.
 */
export async function recordWrite(
  list: RecordedList,
  held: HeldLocks,
  task: Task,
  bytes: Buffer,
  previous?: JsonObject,
) {
  const token = markIn(previous)?.token;
  if (token === undefined) return;
  const record = new EnsureRecord(list);
  if (!hasEnded(task)) return record.removeEnd(held, token);
  await record.writeEnd(held, token, task.id, JSON.parse(bytes.toString()) as JsonObject);
}
