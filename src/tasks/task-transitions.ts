// What each call does to one task. Every function is pure: it returns the next task or throws, and it returns the very
// task that it was given when nothing changes, so that the file is not written.
import { TeamsError } from '../errors.js';
import { freed, type Task } from '../protocol/task-file.js';
import { obstacleAt, obstacleTo, type Obstacle } from '../protocol/task-readiness.js';
import { patched } from '../util/objects.js';
import { quote } from '../util/text.js';
import type { TaskPatch } from './task-input.js';

function errorFor({ id, owner, attempts }: Task, reason: Obstacle['reason']): TeamsError {
  switch (reason) {
    case 'completed':
      return new TeamsError('TASK_TAKEN', `Task ${id} is completed.`, {
        hint: 'To do it again, update its status first.',
      });
    case 'given-up':
      return new TeamsError('TASK_BLOCKED', `Task ${id} is given up on after ${attempts} failures.`, {
        hint: 'Retry it first.',
      });
    case 'taken': {
      const holder = owner === undefined ? 'is in progress' : `belongs to ${quote(owner)}`;
      return new TeamsError('TASK_TAKEN', `Task ${id} ${holder}.`, {
        hint: 'Claim another, or release this one first.',
      });
    }
  }
}

function refuseIfCompleted(task: Task): void {
  if (task.status === 'completed') throw errorFor(task, 'completed');
}

/** Throws unless `owner` may claim the task by its id. The caller checks the blockers. */
export function checkClaim(task: Task, owner: string, now: number): void {
  const obstacle = obstacleAt(task, owner, now);
  if (obstacle) throw errorFor(task, obstacle.reason);
}

function checkOwner(task: Task, owner: string | undefined): void {
  if (owner === undefined || task.owner === owner) return;
  const holder = task.owner === undefined ? 'no one' : quote(task.owner);
  throw new TeamsError('CLAIM_LOST', `Task ${task.id} belongs to ${holder}, not to ${quote(owner)}.`, {
    hint: 'Stop working on it.',
  });
}

export function claimed(task: Task, owner: string, leaseMs: number | undefined, now: number): Task {
  const durationMs = leaseMs ?? (task.owner === owner ? task.lease?.durationMs : undefined);
  const lease = durationMs === undefined ? undefined : { owner, expiresAt: now + durationMs, durationMs };
  return { ...task, status: 'in_progress', owner, lease };
}

export function renewed(task: Task, owner: string | undefined, leaseMs: number | undefined, now: number): Task {
  checkOwner(task, owner);
  if (task.status !== 'in_progress' || task.owner === undefined) {
    throw new TeamsError(
      'CLAIM_LOST',
      `Task ${task.id} is ${task.status} and not claimed, so it has no lease to renew.`,
    );
  }
  return leaseMs === undefined && !task.lease ? task : claimed(task, task.owner, leaseMs, now);
}

export function completed(task: Task, owner: string | undefined, result: unknown): Task {
  checkOwner(task, owner);
  if (task.status === 'completed' && result === undefined) return task;
  return { ...task, status: 'completed', lease: undefined, result };
}

export function failed(task: Task, owner: string | undefined, error: string, now: number): Task {
  checkOwner(task, owner);
  refuseIfCompleted(task);
  return {
    ...freed(task),
    attempts: task.attempts + 1,
    failure: { error, at: new Date(now).toISOString(), by: task.owner },
  };
}

export function released(task: Task, owner: string | undefined): Task {
  checkOwner(task, owner);
  refuseIfCompleted(task);
  return task.status === 'pending' && task.owner === undefined ? task : freed(task);
}

export function retried(task: Task): Task {
  refuseIfCompleted(task);
  return task.attempts === 0 ? task : { ...task, attempts: 0, failure: undefined };
}

export function assigned(task: Task, owner: string): Task {
  const obstacle = obstacleTo(task, owner);
  // Assigning may take a task from its owner, which a claim may not.
  if (obstacle && obstacle.reason !== 'taken') throw errorFor(task, obstacle.reason);
  return task.owner === owner ? task : { ...freed(task), owner };
}

/** Applies a patch, except for its edges: those change two tasks each, and `EdgeChanges` handles them. */
export function updated(task: Task, patch: TaskPatch): Task {
  const { subject = task.subject, description = task.description, status = task.status } = patch;
  const { activeForm = task.activeForm, owner: given = task.owner, maxAttempts = task.maxAttempts } = patch;
  const owner = given === '' || given === null ? undefined : given;
  const metadata = patched(task.metadata ?? {}, patch.metadata ?? {});
  return {
    ...task,
    subject,
    description,
    activeForm: activeForm ?? undefined,
    status,
    owner,
    maxAttempts,
    metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
    lease: status === 'in_progress' && owner === task.owner ? task.lease : undefined,
    result: status === 'completed' ? task.result : undefined,
  };
}
