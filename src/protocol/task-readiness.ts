// The one rule for whether a task can start. Claims, bots and the command all ask here, so that they cannot disagree.
// It has two parts: what the task itself says (`obstacleTo`), and what its blockers say (`isOpenBlocker`).
import { isInternal, type Task } from './task-file.js';

/** A whole list, by id. A task whose file cannot be read has an id and no value. */
export type TasksById = ReadonlyMap<string, Task | undefined>;

/** Why a member may not start a task, whatever its blockers say. */
export interface Obstacle {
  reason: 'completed' | 'given-up' | 'taken';
  /** When it ends by itself, in milliseconds since the epoch. `Infinity` means that only a change to the task ends it. */
  until: number;
}

/** What keeps `claimant` from starting a task. With no claimant, it answers for a member who does not own the task. */
export function obstacleTo(task: Task, claimant?: string): Obstacle | undefined {
  if (task.status === 'completed') return { reason: 'completed', until: Infinity };
  if (task.failed) return { reason: 'given-up', until: Infinity };
  const isAvailable = task.owner === undefined ? task.status === 'pending' : task.owner === claimant;
  return isAvailable ? undefined : { reason: 'taken', until: task.lease?.expiresAt ?? Infinity };
}

/** The same as `obstacleTo`, but an obstacle that has ended by `now` does not count. */
export function obstacleAt(task: Task, claimant: string | undefined, now: number): Obstacle | undefined {
  const obstacle = obstacleTo(task, claimant);
  return obstacle && obstacle.until > now ? obstacle : undefined;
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
export function isReady(task: Task, tasks: TasksById): boolean {
  return !isInternal(task) && !obstacleTo(task) && openBlockers(task, tasks).length === 0;
}

/** The tasks that are ready, in the order of the list. */
export function readyAmong(tasks: TasksById): Task[] {
  return [...tasks.values()].flatMap((task) => (task && isReady(task, tasks) ? task : []));
}
