// The two ways in which an attempt at a task ends.
import { recordFinishedList } from '../files/results/task-ends.js';
import { changeTask } from '../files/tasks/change-task.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import type { Task } from '../protocol/task-file.js';
import { FORCE_COMPLETION, refuseIfBlocked } from './blocker-checks.js';
import type { FailOptions, ForceOptions, OwnerOptions } from './task-input.js';
import { completed, failed } from './task-transitions.js';

export async function completeTask(
  list: TaskFolder,
  id: string,
  options: OwnerOptions & ForceOptions & { result: unknown },
): Promise<Task> {
  const task = await changeTask(list, id, options, async (old) => {
    const next = completed(old, options, options.result, list.context.storage.clock.now());
    if (!options.force) await refuseIfBlocked(list, old, FORCE_COMPLETION);
    return next;
  });
  await recordFinishedList(list, task);
  return task;
}

/** `gaveUp` says whether this very failure was the task's last, so that the lead is told only once. */
export async function failTask(list: TaskFolder, id: string, options: FailOptions) {
  const before = { failed: false };
  const task = await changeTask(list, id, options, (old) => {
    before.failed = old.failed;
    return failed(old, options, list.context.storage.clock.now());
  });
  return { task, gaveUp: task.failed && !before.failed };
}
