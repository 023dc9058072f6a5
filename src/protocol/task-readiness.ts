// The one rule for whether a task can start. Claims, bots and the command all ask here, so that they cannot disagree.
// It has two parts: what the task itself says (`obstacleTo`), and what its blockers say (`isOpenBlocker`).
import { systemClock } from '../util/async/clock.js';
import { compareIds, isInternal, type Task } from './task-file.js';

/** How far ahead of this clock another writer's may be before its times count as lying in the future. */
export const CLOCK_SLACK_MS = 5000;

/** Where a task stands. A `scheduled` task waits only for its `startAfter`, or for the pause before a retry. */
export type TaskStage =
  'ready' | 'blocked' | 'scheduled' | 'awaiting-approval' | 'running' | 'completed' | 'failed' | 'cancelled';

/** A whole list, by id. The value is `undefined` for a task whose file cannot be read, and for a blocker that never existed. */
export type TasksById = ReadonlyMap<string, Task | undefined>;

/** Why a member may not start a task, whatever its blockers say. */
export interface Obstacle {
  reason: 'completed' | 'given-up' | 'taken' | 'scheduled' | 'unapproved';
  /** When it ends by itself, in milliseconds since the epoch. `Infinity` means that only a change to the task ends it. */
  until: number;
}

/** What keeps `claimant` from starting a task, its schedule aside. With no claimant, it answers for a member who does not own the task. */
export function obstacleTo(task: Task, claimant?: string): Obstacle | undefined {
  if (task.status === 'completed') return { reason: 'completed', until: Infinity };
  if (task.failed) return { reason: 'given-up', until: Infinity };
  if (task.awaitsApproval) return { reason: 'unapproved', until: Infinity };
  const isAvailable = task.owner === undefined ? task.status === 'pending' : task.owner === claimant;
  return isAvailable ? undefined : { reason: 'taken', until: task.lease?.expiresAt ?? Infinity };
}

/** When a pending task's `startAfter` and its pause before a retry are over, or `undefined` if they are by `now`. */
export function scheduledUntil({ status, startAfter = 0, failure }: Task, now: number): number | undefined {
  // A failure in the future means that the clock was set back, and then no one knows how much of the pause is left.
  const retryAt = failure && Date.parse(failure.at) <= now + CLOCK_SLACK_MS ? failure.retryAt : undefined;
  const until = Math.max(startAfter, retryAt ?? 0);
  return status === 'pending' && until > now ? until : undefined;
}

/** The same as `obstacleTo`, but an obstacle that has ended by `now` does not count, and the schedule does. */
export function obstacleAt(task: Task, claimant: string | undefined, now: number): Obstacle | undefined {
  const obstacle = obstacleTo(task, claimant);
  if (obstacle && obstacle.until > now) return obstacle;
  const until = scheduledUntil(task, now);
  return until === undefined ? undefined : { reason: 'scheduled', until };
}

/** Whether a task is in progress in this member's name. */
export function isHeldBy(task: Task | undefined, name: string): boolean {
  return task?.status === 'in_progress' && task.owner === name;
}

/** Whether `claimNext` may give the task to `claimant`, if its blockers are done. */
export function isOpenTo(task: Task, claimant: string, now: number): boolean {
  // A member who is working on a task gets it again only when anyone else would: after its lease has run out.
  return !isInternal(task) && !obstacleAt(task, isHeldBy(task, claimant) ? undefined : claimant, now);
}

/**
 * Whether a blocker still holds other tasks back. A blocker with no file was wiped or deleted, so it does not. One
 * whose file cannot be read does, since it may be unfinished.
 */
export function isOpenBlocker(file: { task?: Task | undefined } | undefined): boolean {
  return file !== undefined && file.task?.status !== 'completed';
}

/** The ids of the blockers that still hold a task back. */
export function openBlockers({ blockedBy }: Task, tasks: TasksById): string[] {
  return blockedBy.filter((id) => isOpenBlocker(tasks.has(id) ? { task: tasks.get(id) } : undefined));
}

/** Whether anyone could start the task, without taking it from an owner. */
export function isReady(task: Task, tasks: TasksById, now = systemClock.now()): boolean {
  return !isInternal(task) && !obstacleTo(task) && stateOfTask(task, tasks, now) === 'ready';
}

/** The tasks that are ready, in the order in which claims take them. */
export function readyAmong(tasks: TasksById, now = systemClock.now()): Task[] {
  return [...tasks.values()].flatMap((task) => (task && isReady(task, tasks, now) ? task : [])).sort(compareForClaim);
}

/** The order of claims: a higher priority first, and then by id. */
export function compareForClaim(a: Pick<Task, 'id' | 'priority'>, b: Pick<Task, 'id' | 'priority'>): number {
  return b.priority - a.priority || compareIds(a.id, b.id);
}

/** Where a task stands. One that is assigned and not started is `ready`, for its owner. */
export function stateOfTask(task: Task, tasks: TasksById, now: number): TaskStage {
  if (task.status === 'completed') return 'completed';
  if (task.cancelled) return 'cancelled';
  if (task.failed) return 'failed';
  if (task.status === 'in_progress') return 'running';
  if (!task.submission && openBlockers(task, tasks).length > 0) return 'blocked';
  if (task.awaitsApproval) return 'awaiting-approval';
  return scheduledUntil(task, now) === undefined ? 'ready' : 'scheduled';
}

/** For each blocker, the ids of those of `tasks` that wait for it. */
export function dependentsAmong(tasks: Task[]): Map<string, string[]> {
  const dependents = new Map<string, string[]>();
  for (const { id, blockedBy } of tasks) {
    for (const blocker of blockedBy) if (dependents.get(blocker)?.push(id) === undefined) dependents.set(blocker, [id]);
  }
  return dependents;
}

/** The pending tasks that wait, directly or through others, for a task that was given up or cancelled. */
export function blockedByFailure(tasks: Task[]): Set<string> {
  const dependents = dependentsAmong(tasks.filter(({ status }) => status === 'pending'));
  const found = new Set(tasks.filter(({ failed }) => failed).flatMap(({ id }) => dependents.get(id) ?? []));
  for (const id of found) for (const next of dependents.get(id) ?? []) found.add(next);
  return found;
}
