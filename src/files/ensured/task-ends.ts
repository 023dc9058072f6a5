// Keeps how each task of `ensure` ended, before Claude Code can wipe it, and reads that back.
import { isDeepStrictEqual } from 'node:util';
import { isTeamsError, messageOf, TeamsWarning } from '../../errors.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { lockOf } from '../../protocol/paths.js';
import { readTask, type Task } from '../../protocol/task-file.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { TaskFolder } from '../tasks/task-folder.js';
import type { StoredTask, TaskRead } from '../tasks/task-read.js';
import { EnsureRecord, markIn, type TaskEnd } from './ensure-record.js';
import { readIfFinished } from './finished-list.js';
import { hasEnded } from './record-write.js';

/** The task in a recorded end, under the id that it has now. */
export function taskOfEnd(end: TaskEnd | undefined, id = String(end?.task?.id)): StoredTask | undefined {
  const task = end?.task && readTask(end.task, id).value;
  return end?.task && task && { task, raw: end.task };
}

/** Call this under the task's lock, just before its file is removed. */
export async function recordDeletion(list: TaskFolder, held: HeldLocks, found: TaskRead): Promise<void> {
  const token = found.task && markIn(found.raw)?.token;
  if (!found.task || token === undefined) return;
  await new EnsureRecord(list).writeEnd(
    held,
    token,
    found.task.id,
    found.task.status === 'completed' ? found.raw : undefined,
  );
}

/** Records an end that Claude Code or 0.1.0 wrote. A failure is a warning, since the caller has what it asked for. */
export async function recordSeen(list: TaskFolder, seen: TaskRead | undefined, options: WaitOptions): Promise<void> {
  const token = seen?.task && hasEnded(seen.task) ? markIn(seen.raw)?.token : undefined;
  if (!seen?.task || token === undefined) return;
  const { id } = seen.task;
  const record = new EnsureRecord(list);
  const write = async (held: HeldLocks) => {
    const now = (await list.tryRead(id)) ?? ((await record.readEnd(token)) ? undefined : seen);
    if (now?.task && hasEnded(now.task)) await record.writeEnd(held, token, id, now.raw);
  };
  try {
    if (isDeepStrictEqual((await record.readEnd(token))?.task, seen.raw)) return;
    await list.locked(id, options, write, lockOf(list.pathOf(id)));
  } catch (cause) {
    warnOfUnrecorded(list, id, cause);
  }
}

function warnOfUnrecorded({ context, folder }: TaskFolder, taskId: string, cause: unknown): void {
  if (!isTeamsError(cause)) throw cause;
  const message = `Could not record finished tasks for ensure, at task ${taskId}: ${messageOf(cause)}`;
  context.warnOnce(new TeamsWarning('BACKGROUND_ERROR', message, { cause, team: folder, taskId }));
}

/** Call this after a completion, under no lock. If that was the list's last, the wipe is near, so all ends are recorded. */
export async function recordFinishedList(list: TaskFolder, { id: completed }: Task): Promise<void> {
  try {
    if (!(await new EnsureRecord(list).isLinked())) return;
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
    const record = new EnsureRecord(list);
    if (found || !(await record.isLinked())) return found;
    if (!this.tokens.has(id))
      this.tokens = new Map([...(await record.readKeys()).values()].map((e) => [e.id, e.token]));
    const token = this.tokens.get(id);
    return token === undefined ? undefined : taskOfEnd(await record.readEnd(token), id);
  }
}

/** The finished blockers that `ensure` gave a task, and whose files are gone. */
export async function readWipedBlockers(list: TaskFolder, task: Task, options: WaitOptions): Promise<Task[]> {
  if (task.key === undefined) return [];
  const read = (id: string) => list.context.locker.settle(options, () => list.tryRead(id));
  const tokenOf = (found: TaskRead | undefined) => (found?.task ? markIn(found.raw) : undefined);
  const blockers: Task[] = [];
  for (const token of tokenOf(await read(task.id))?.after ?? []) {
    const blocker = taskOfEnd(await new EnsureRecord(list).readEnd(token))?.task;
    if (blocker && tokenOf(await read(blocker.id))?.token !== token) blockers.push(blocker);
  }
  return blockers;
}
