// Blockers hold back only claims. These warnings tell of the other calls that get round an edge.
import { TeamsWarning } from '../errors.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import { isRetry } from '../locking/retry.js';
import type { Task } from '../protocol/task-file.js';
import { isOpenBlocker } from '../protocol/task-readiness.js';
import { few } from '../util/text.js';
import { isId } from './task-input.js';

const tasksNamed = (ids: string[]) => `${ids.length > 1 ? 'tasks' : 'task'} ${few(ids)}`;

/** Runs after a task was completed. That write has happened, so this neither waits nor fails for a busy blocker. */
export async function warnIfBlocked(list: TaskFolder, { id: taskId, blockedBy, owner }: Task): Promise<void> {
  const open = [];
  for (const id of blockedBy.filter(isId)) {
    const blocker = await list.tryRead(id).catch((error: unknown) => {
      if (!isRetry(error)) throw error;
      return undefined;
    });
    if (blocker?.task && isOpenBlocker(blocker)) open.push(id);
  }
  if (open.length === 0) return;
  const message = `Task ${taskId} was completed while it still waited for ${tasksNamed(open)}.`;
  const details = { team: list.folder, taskId, member: owner, hint: 'Claim a task before working on it.' };
  list.context.warn(new TeamsWarning('BLOCKED_TASK_COMPLETED', message, details));
}

/** Runs after an unfinished task was deleted. `others` are the tasks that may have waited for it, as they were. */
export function warnOfDependents(list: TaskFolder, taskId: string, others: (Task | undefined)[]): void {
  const waiting = others.flatMap((task) =>
    task && task.id !== taskId && task.status !== 'completed' && task.blockedBy.includes(taskId) ? task.id : [],
  );
  if (waiting.length === 0) return;
  const message = `Task ${taskId} was deleted unfinished, so it no longer holds back ${tasksNamed(waiting)}.`;
  const details = { team: list.folder, taskId, hint: 'Delete what needed its work too, or add another blocker.' };
  list.context.warn(new TeamsWarning('BLOCKER_DELETED', message, details));
}
