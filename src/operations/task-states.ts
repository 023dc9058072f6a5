import type { Task } from '../protocol/task-file.js';
import type { TaskStage, TasksById } from '../protocol/task-readiness.js';
import { isId } from '../tasks/task-input.js';
import { internalsOf } from '../teams/store-internals.js';
import type { TeamStore } from '../teams/team-store.js';
import { TaskBoard } from './task-board.js';

/** Gives a function that adds its `state` to any of `tasks`. It reads only the tasks on which a state depends. */
export async function statesAmong(
  store: TeamStore,
  team: string,
  tasks: Task[],
): Promise<(task: Task) => Task & { state: TaskStage }> {
  const { taskFolders, storage } = internalsOf(store);
  const waiting = tasks.filter(
    ({ status, failed, blockedBy }) => status === 'pending' && !failed && blockedBy.length > 0,
  );
  const ids = new Set(waiting.flatMap(({ id, blockedBy }) => [id, ...blockedBy.filter(isId)]));
  const known: TasksById = ids.size > 0 ? await (await taskFolders.open(team, {})).list.readAll({}, ids) : new Map();
  return new TaskBoard(known, storage.clock.now()).withState;
}
