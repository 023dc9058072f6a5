// Keeps how each task ended, before Claude Code can wipe it, and reads that back.
import { isDeepStrictEqual } from 'node:util';
import type { HeldLocks } from '../../locking/held-locks.js';
import { lockOf } from '../../protocol/paths.js';
import { readTask, type Task } from '../../protocol/task-file.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { TaskFolder } from '../tasks/task-folder.js';
import type { StoredTask, TaskRead } from '../tasks/task-read.js';
import { ResultRecord, markIn, type TaskEnd } from './result-record.js';
import { readIfFinished } from './finished-list.js';
import { hasEnded, warnOfUnrecorded } from './record-write.js';

/** The task in a recorded end, under the id that it has now. */
export function taskOfEnd(end: TaskEnd | undefined, id = String(end?.task?.id)): StoredTask | undefined {
  const task = end?.task && readTask(end.task, id).value;
  return end?.task && task && { task, raw: end.task };
}

/** Call this under the task's lock, just before its file is removed. */
export async function recordDeletion(list: TaskFolder, held: HeldLocks, found: TaskRead): Promise<void> {
  if (!found.task) return;
  const { task, raw } = found;
  const record = new ResultRecord(list);
  const mark = markIn(raw);
  if (mark) await record.writeEnd(held, mark.token, task.id, task.status === 'completed' ? raw : undefined);
  else if (task.status !== 'completed') await record.removeEnd(held, await record.tokenOf(task.id));
}

/**
 * Brings the record up to date with what another program wrote: the end of a task of `ensure`, or a change to a task
 * whose end is recorded. A failure is a warning, since the caller has what it asked for.
 */
export async function recordSeen(list: TaskFolder, seen: TaskRead | undefined, options: WaitOptions): Promise<void> {
  if (!seen?.task) return;
  const { id } = seen.task;
  const record = new ResultRecord(list);
  try {
    const token = await record.tokenOf(id, seen.raw);
    if (token === undefined) return;
    const end = await record.readEnd(token);
    if (end ? isDeepStrictEqual(end.task, seen.raw) : !(hasEnded(seen.task) && markIn(seen.raw))) return;
    const write = async (held: HeldLocks) => {
      const now = (await list.tryRead(id)) ?? (end || (await record.readEnd(token)) ? undefined : seen);
      if (!now?.task) return;
      await (hasEnded(now.task) ? record.writeEnd(held, token, id, now.raw) : record.removeEnd(held, token));
    };
    await list.locked(id, options, write, lockOf(list.pathOf(id)));
  } catch (cause) {
    warnOfUnrecorded(list, id, cause);
  }
}

/** Call this after a completion, under no lock. If that was the list's last, the wipe is near, so all ends are recorded. */
export async function recordFinishedList(list: TaskFolder, { id: completed }: Task): Promise<void> {
  try {
    if (!(await new ResultRecord(list).isLinked())) return;
    for (const found of (await readIfFinished(list)) ?? []) await recordSeen(list, found, {});
  } catch (cause) {
    warnOfUnrecorded(list, completed, cause);
  }
}

/** Reads tasks as `TaskFolder.tryRead` does, but records the ends that it sees, and gives a wiped task from the record. */
export class RecordedReader {
  private tokens = new Map<string, string>();

  async tryRead(list: TaskFolder, id: string, options: WaitOptions = {}): Promise<TaskRead | undefined> {
    const found = await list.tryRead(id);
    await recordSeen(list, found, options);
    return found ?? this.readWiped(list, id);
  }

  /** The recorded end of a task that has no file. */
  async readWiped(list: TaskFolder, id: string): Promise<StoredTask | undefined> {
    const record = new ResultRecord(list);
    const readEnd = async (token: string | undefined) => (token === undefined ? undefined : record.readEnd(token));
    const end = await readEnd(await record.tokenOf(id));
    if (end || !(await record.isLinked())) return taskOfEnd(end, id);
    // Only the keys lead to a task that `ensure` made in an earlier list, or with version 0.2.0.
    if (!this.tokens.has(id))
      this.tokens = new Map([...(await record.readKeys()).entries.values()].map((each) => [each.id, each.token]));
    return taskOfEnd(await readEnd(this.tokens.get(id)), id);
  }
}

/** The finished blockers that version 0.2.0 noted in a task's mark, and whose files are gone. */
export async function readWipedBlockers(list: TaskFolder, task: Task, options: WaitOptions): Promise<Task[]> {
  if (task.key === undefined) return [];
  const tokenOf = (found: TaskRead | undefined) => (found?.task ? markIn(found.raw) : undefined);
  const blockers: Task[] = [];
  for (const token of tokenOf(await list.read(task.id, options))?.after ?? []) {
    const blocker = taskOfEnd(await new ResultRecord(list).readEnd(token))?.task;
    if (blocker && tokenOf(await list.read(blocker.id, options))?.token !== token) blockers.push(blocker);
  }
  return blockers;
}
