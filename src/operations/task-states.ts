import type { Task } from '../protocol/task-file.js';
import { stateOfTask, type TaskStage, type TasksById } from '../protocol/task-readiness.js';
import { internalsOf } from '../teams/store-internals.js';
import type { TeamStore } from '../teams/team-store.js';

/** Gives a function that adds its `state` to any of `tasks`. It reads the list only if a state depends on blockers. */
export async function statesAmong(
  store: TeamStore,
  team: string,
  tasks: Task[],
): Promise<(task: Task) => Task & { state: TaskStage }> {
  const { taskFolders, storage } = internalsOf(store);
  const mayBeBlocked = tasks.some(
    ({ status, failed, blockedBy }) => status === 'pending' && !failed && blockedBy.length > 0,
  );
  const all: TasksById = mayBeBlocked ? await (await taskFolders.open(team, {})).list.readAll({}) : new Map();
  return (task) => ({ ...task, state: stateOfTask(task, all, storage.clock.now()) });
}
