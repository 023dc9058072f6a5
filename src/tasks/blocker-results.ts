import { readWipedBlockers, RecordedReader } from '../files/results/task-ends.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import type { Task } from '../protocol/task-file.js';
import type { WaitOptions } from '../util/wait-options.js';
import { isId } from './task-input.js';

/** A task's blockers, with those that Claude Code has wiped. A blocker that is gone unrecorded is left out. */
export async function readBlockers(list: TaskFolder, dependent: Task, options: WaitOptions): Promise<Task[]> {
  const recorded = new RecordedReader();
  const blockers: Task[] = [];
  for (const id of new Set(dependent.blockedBy.filter(isId))) {
    const found = await list.context.locker.settle(options, () => recorded.tryRead(list, id, options));
    if (found?.damage) throw found.damage;
    if (found) blockers.push(found.task);
  }
  for (const wiped of await readWipedBlockers(list, dependent, options))
    if (!blockers.some(({ key, createdAt }) => key === wiped.key && createdAt === wiped.createdAt))
      blockers.push(wiped);
  return blockers;
}

/** The results of a task's blockers, by key or else by id. A blocker that gave no result is left out. */
export async function readBlockerResults(
  list: TaskFolder,
  dependent: Task,
  options: WaitOptions,
): Promise<Record<string, unknown>> {
  const blockers = await readBlockers(list, dependent, options);
  // The keys of different `createMany` calls may repeat, and no result may hide another.
  const names = blockers.flatMap(({ id, key }) => (key === undefined || key === id ? id : [id, key]));
  const nameOf = ({ id, key }: Task) => (key !== undefined && names.indexOf(key) === names.lastIndexOf(key) ? key : id);
  return Object.fromEntries(
    blockers.filter(({ result }) => result !== undefined).map((task) => [nameOf(task), task.result]),
  );
}
