// The calls that would let work start before its blockers are done. Each is refused unless it is forced.
import { TeamsError } from '../errors.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import type { Task } from '../protocol/task-file.js';
import { isOpenBlocker } from '../protocol/task-readiness.js';
import { few, quote } from '../util/text.js';
import { isId } from './task-input.js';

/** Names the first blocker that holds a task back. `read` reads every blocker's file, and `refresh` trusts the index. */
export async function firstOpenBlocker(list: TaskFolder, task: Task, how: 'read' | 'refresh') {
  for (const id of task.blockedBy) {
    if (isId(id) && isOpenBlocker(await list.index[how](id))) return `task ${id}`;
    if (list.index.isFinished(id)) continue;
    const why = await list.explainMissing(id, task);
    if (why !== 'removed') return why === 'new' ? `task ${id}` : `task ${quote(id)}, which this list has never had`;
  }
  return undefined;
}

/** A task that a claim still holds was free to start, so a blocker that was added since does not count. */
export async function refuseIfBlocked(list: TaskFolder, task: Task, hint: string): Promise<void> {
  if (task.status === 'completed' || task.claimId !== undefined) return;
  const blocker = await firstOpenBlocker(list, task, 'read');
  if (blocker) throw new TeamsError('TASK_BLOCKED', `Task ${task.id} waits for ${blocker}.`, { hint });
}

export const FORCE_COMPLETION = 'Complete that first, or remove the edge. To complete this task anyway, use force.';

/** Throws if one of `others` is unfinished and waits for the unfinished task `id`. */
export function refuseIfAwaited(id: string, others: Task[]): void {
  const ids = others.flatMap((task) =>
    task.id !== id && task.status !== 'completed' && task.blockedBy.includes(id) ? task.id : [],
  );
  if (ids.length === 0) return;
  const waiting = `${ids.length > 1 ? 'tasks' : 'task'} ${few(ids)}`;
  throw new TeamsError('TASK_BLOCKED', `Task ${id} is unfinished, and deleting it would unblock ${waiting}.`, {
    hint: 'Retry or cancel it, or first delete what waits for it. To delete it anyway, use force.',
  });
}
