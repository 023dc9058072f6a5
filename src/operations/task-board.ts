import { isTeamsError } from '../errors.js';
import { RecordedReader } from '../files/results/task-ends.js';
import { checkName } from '../protocol/names.js';
import type { Task, TaskStatus } from '../protocol/task-file.js';
import {
  isReady,
  openBlockers,
  scheduledUntil,
  stateOfTask,
  type TaskStage,
  type TasksById,
} from '../protocol/task-readiness.js';
import { readBlockerResults } from '../tasks/blocker-results.js';
import { TaskQueue } from '../tasks/task-queue.js';
import type { TaskOverview } from '../health/overview.js';
import { internalsOf } from '../teams/store-internals.js';
import type { TeamStore } from '../teams/team-store.js';

/** The states of a task, in the order of a summary. */
export const BOARD_STATES: TaskStage[] = [
  'awaiting-approval',
  'running',
  'ready',
  'scheduled',
  'blocked',
  'failed',
  'cancelled',
  'completed',
];

/** Says what state a task is in and what it waits for. That depends on the other tasks, so it holds the whole list. */
export class TaskBoard {
  private readonly concerns: Map<string, TaskOverview['concern']>;

  /** `concernOf` has an answer only if the board is given `overviews`, the tasks of a snapshot. */
  constructor(
    readonly tasks: TasksById,
    readonly now: number,
    overviews: TaskOverview[] = [],
  ) {
    this.concerns = new Map(overviews.map(({ id, concern }) => [id, concern]));
  }

  concernOf({ id }: Task): TaskOverview['concern'] {
    return this.concerns.get(id);
  }

  /** When a scheduled task may start. */
  startsAt(task: Task): number | undefined {
    return this.stateOf(task) === 'scheduled' ? scheduledUntil(task, this.now) : undefined;
  }

  /** The ids of the blockers that hold a pending task back. */
  waitsFor(task: Task): string[] {
    return task.status === 'pending' && !task.cancelled ? openBlockers(task, this.tasks) : [];
  }

  stateOf(task: Task): TaskStage {
    return stateOfTask(task, this.tasks, this.now);
  }

  /** The task as the command and the MCP server show it in JSON. */
  readonly withState = (task: Task): Task & { state: TaskStage } => ({ ...task, state: this.stateOf(task) });
}

async function readBoard(store: TeamStore, team: string): Promise<TaskBoard> {
  // `TaskQueue.list` leaves out a task that cannot be read, but such a task still blocks others.
  const { taskFolders, storage } = internalsOf(store);
  const { list } = await taskFolders.open(checkName(team, 'team'), {});
  return new TaskBoard(await list.readAll({}), storage.clock.now());
}

/** Which tasks `listTasks` gives. */
export interface TaskSelection {
  owner?: string | undefined;
  /** Any of these statuses. An empty array allows all. */
  statuses?: readonly TaskStatus[] | undefined;
  /** Only the tasks that anyone could start. */
  ready?: boolean | undefined;
}

/** The selected tasks. `total` counts the tasks of the owner, or all tasks, before status and readiness are applied. */
export async function listTasks(
  store: TeamStore,
  team: string,
  { owner, statuses = [], ready = false }: TaskSelection = {},
): Promise<{ tasks: Task[]; total: number; board: TaskBoard }> {
  const listed = await new TaskQueue({ store, team }).list({ owner });
  const board = await readBoard(store, team);
  const tasks = listed
    .filter(({ status }) => statuses.length === 0 || statuses.includes(status))
    .filter((task) => !ready || isReady(task, board.tasks, board.now));
  return { tasks, total: listed.length, board };
}

export async function getTask(store: TeamStore, team: string, id: string): Promise<{ task: Task; board: TaskBoard }> {
  return { task: await new TaskQueue({ store, team }).get(id), board: await readBoard(store, team) };
}

/** A wait gives a task that Claude Code has wiped, so the parts of it that were cut must be there to get too. */
export function getTaskOrWiped(store: TeamStore, team: string, id: string): Promise<Task> {
  return new TaskQueue({ store, team }).get(id).catch(async (error: unknown) => {
    if (!isTeamsError(error, 'TASK_NOT_FOUND')) throw error;
    const { list } = await internalsOf(store).taskFolders.open(team, {});
    return (await new RecordedReader().readWiped(list, id))?.task ?? Promise.reject(error);
  });
}

/** The results of a task's blockers, by key or else by id. */
export async function inputsOf(store: TeamStore, team: string, task: Task): Promise<Record<string, unknown>> {
  const { list } = await internalsOf(store).taskFolders.open(team, {});
  return readBlockerResults(list, task, {});
}
