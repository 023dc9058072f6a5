import { isTeamsError, messageOf, TeamsWarning } from '../../errors.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import type { Task } from '../../protocol/task-file.js';
import type { JsonObject } from '../../util/objects.js';
import { parseExactly } from '../json/exact-numbers.js';
import { ResultRecord, markIn, tokenIn, type RecordedList } from './result-record.js';

export const hasEnded = (task: Task) => task.status === 'completed' || task.cancelled !== undefined;

export function warnOfUnrecorded({ context, folder }: RecordedList, taskId: string, cause: unknown): void {
  if (!isTeamsError(cause)) throw cause;
  const message = `Could not record how task ${taskId} ended, so Claude Code's wipe would erase that: ${messageOf(cause)}`;
  context.warnOnce(new TeamsWarning('END_NOT_RECORDED', message, { cause, team: folder, taskId }));
}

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
  const record = new ResultRecord(list);
  const write = (token: string) => record.writeEnd(held, token, task.id, parseExactly(bytes.toString()) as JsonObject);
  const mark = markIn(previous);
  if (mark) return hasEnded(task) ? write(mark.token) : record.removeEnd(held, mark.token);
  try {
    if (task.status === 'completed') await write(tokenIn(await record.makeListToken(held), task.id));
    else await record.removeEnd(held, await record.tokenOf(task.id));
  } catch (cause) {
    // A worker may be allowed to write only the list. If its completion failed, the work would be done twice.
    warnOfUnrecorded(list, task.id, cause);
  }
}
