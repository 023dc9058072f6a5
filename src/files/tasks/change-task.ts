import type { HeldLocks } from '../../locking/held-locks.js';
import { lockOf } from '../../protocol/paths.js';
import type { Task } from '../../protocol/task-file.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { TaskFolder } from './task-folder.js';

/** Changes one task under its lock. `edit` returns the new task, or the one it got to leave the file alone. */
export async function changeTask(
  list: TaskFolder,
  id: string,
  options: WaitOptions,
  edit: (task: Task) => Task | Promise<Task>,
) {
  const attempt = async (held: HeldLocks) => {
    await list.lockTasks(held, [id]);
    const { task, raw } = await list.require(id);
    const next = await edit(task);
    if (next === task) return task;
    // Claude Code wipes completed tasks under the list's lock alone, and a write during the wipe would bring a task
    // back. So a change to a completed task starts again under the list's lock.
    if ((task.status === 'completed' || raw.status === 'completed') && !held.locks.has(list.lock)) return undefined;
    return (await list.write(held, [{ task: next, raw }]))[0];
  };
  for (let lock = lockOf(list.pathOf(id)); ; lock = list.lock) {
    const task = await list.locked(id, options, attempt, lock);
    if (task) return task;
  }
}
