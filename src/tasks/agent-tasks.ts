// What the agent of a runtime may do with its own task tools. The hook of a headless Claude Code and the hosted MCP
// server both ask here.
import { TeamsError } from '../errors.js';
import { changeTask } from '../files/tasks/change-task.js';
import type { Task } from '../protocol/task-file.js';
import { isHeldBy } from '../protocol/task-readiness.js';
import { internalsOf } from '../teams/store-internals.js';
import type { TeamStore } from '../teams/team-store.js';
import { checkInput, copyJson } from '../util/check-input.js';
import { quote } from '../util/text.js';
import { createTasks, SINGLE_TASK_KEY, toBatch } from './create-tasks.js';
import { fitResult } from './result-schema.js';
import { TaskFolderFinder } from './task-folder-finder.js';
import { newTaskSchema, asStored, type NewTask } from './task-input.js';
import { errorFor } from './task-transitions.js';

/** The teammate whose agent calls a tool. */
export interface Host {
  store: TeamStore;
  team: string;
  name: string;
}

/** Whether this is the task that a teammate has claimed for its agent's turn. An agent's own tools make no claim. */
export function isTaskOfTurn(task: Task | undefined, name: string): boolean {
  return isHeldBy(task, name) && task?.claimId !== undefined;
}

/** Throws, in words for the agent, unless the task belongs to its turn, or the agent created it and no one else owns it. */
export function checkAgentMayChange(task: Task, name: string): void {
  const { id, owner = name, createdBy } = task;
  if (task.awaitsApproval) throw errorFor(task, { reason: 'unapproved', until: Infinity });
  if (isTaskOfTurn(task, name) || (createdBy === name && owner === name)) return;
  const why = owner === name ? 'is not the task of this turn, and you did not make it' : `belongs to ${quote(owner)}`;
  throw new TeamsError('CLAIM_LOST', `Task ${id} ${why}.`, {
    hint: 'You may change only the task that you were given, and tasks that you made and no one else has. Ask your lead about any other.',
    taskId: id,
  });
}

/** Creates a task that is the teammate's own until its turn ends. */
export async function createDraft({ store, team, name }: Host, given: NewTask): Promise<Task> {
  const files = internalsOf(store);
  const spec = asStored(checkInput(newTaskSchema, given, 'task'), files.limits.depth);
  const draft = { ...spec, key: SINGLE_TASK_KEY, draftOf: name };
  const batch = toBatch([draft]);
  const list = await new TaskFolderFinder(files, team).make(batch.existingIds, {});
  const [task] = (await createTasks(list, batch, {})).values();
  if (!task) throw new TeamsError('CORRUPT_FILE', 'The new task could not be read back.');
  return task;
}

/** Stores a result on the task of the turn, which stays in progress. The teammate completes it when the turn ends. */
export async function keepResult({ store, team, name }: Host, id: string, given: unknown): Promise<Task> {
  const { taskFolders, limits } = internalsOf(store);
  const result = copyJson(given, 'result', limits.depth);
  const { list } = await taskFolders.open(team, {});
  return changeTask(list, id, {}, (task) => {
    if (!isTaskOfTurn(task, name))
      throw new TeamsError('CLAIM_LOST', `Task ${id} is no longer yours.`, { hint: 'Stop working on it.', taskId: id });
    return result === undefined ? task : { ...task, result: fitResult(task, result) };
  });
}
