import { ignoring } from '../errors.js';
import { changeTask } from '../files/tasks/change-task.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import { compareIds, type Task } from '../protocol/task-file.js';
import type { WaitOptions } from '../util/wait-options.js';
import { dependentsFirst } from './task-graph.js';
import { cancelled, refuseIfCompleted } from './task-transitions.js';

/**
 * Cancels a task and all that waits for it. Each task is written after those that wait for it. So wherever a crash
 * stops this, nothing can start behind a cancelled task, even if an agent that has not heard yet completes that task.
 */
export async function cancelTasks(
  list: TaskFolder,
  id: string,
  reason: string | undefined,
  options: WaitOptions,
  handled = new Map<string, Task | undefined>(),
): Promise<Task[]> {
  const { locker, storage } = list.context;
  refuseIfCompleted((await locker.settle(options, () => list.require(id))).task);
  const cancel = (task: Task) => cancelled(task, reason, storage.clock.now());
  // The list is read again until it shows nothing new, since others can add tasks and edges in the meantime.
  for (let wait = options; ;) {
    const tasks = [...(await list.readAll(wait)).values()].flatMap((task) => task ?? []);
    const left = dependentsFirst(id, tasks).filter((each) => !handled.has(each));
    if (left.length === 0) break;
    for (const each of left) {
      const task = await changeTask(list, each, wait, cancel).catch(ignoring('TASK_NOT_FOUND'));
      handled.set(each, task);
      // The caller's signal no longer counts, because stopping now would leave half a graph cancelled.
      wait = { timeoutMs: options.timeoutMs };
    }
  }
  return [...handled.values()]
    .flatMap((task) => (task?.cancelled ? task : []))
    .sort((a, b) => Number(b.id === id) - Number(a.id === id) || compareIds(a.id, b.id));
}
