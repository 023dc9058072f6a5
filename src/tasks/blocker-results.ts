import { readWipedBlockers, recordSeen } from '../files/ensured/task-ends.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import type { Task } from '../protocol/task-file.js';
import type { WaitOptions } from '../util/wait-options.js';
import { isId } from './task-input.js';

/** The results of a task's blockers, by key or else by id. A blocker that is gone unrecorded, or that gave no result, is left out. */
export async function readBlockerResults(
  list: TaskFolder,
  dependent: Task,
  options: WaitOptions,
): Promise<Record<string, unknown>> {
  const blockers: Task[] = [];
  for (const id of new Set(dependent.blockedBy.filter(isId))) {
    const found = await list.context.locker.settle(options, () => list.tryRead(id));
    if (found?.damage) throw found.damage;
    if (found) blockers.push(found.task);
    await recordSeen(list, found, options);
  }
  blockers.push(...(await readWipedBlockers(list, dependent, options)));
  // The keys of different `createMany` calls may repeat, and no result may hide another.
  const names = blockers.flatMap(({ id, key }) => (key === undefined || key === id ? id : [id, key]));
  const nameOf = ({ id, key }: Task) => (key !== undefined && names.indexOf(key) === names.lastIndexOf(key) ? key : id);
  return Object.fromEntries(
    blockers.filter(({ result }) => result !== undefined).map((task) => [nameOf(task), task.result]),
  );
}
