import { TeamsError } from '../errors.js';
import { freed, isInternal, type Task } from '../protocol/task-file.js';
import { patched } from '../util/objects.js';
import { quote } from '../util/text.js';
import type { TaskPatch } from './task-input.js';

function isExpired({ lease }: Task, now: number): boolean {
  return lease !== undefined && lease.expiresAt <= now;
}

/** Whether a task waits for someone to start it, blockers aside. */
function isFree(task: Task): boolean {
  return task.status === 'pending' && task.owner === undefined && !task.failed && !isInternal(task);
}

/** Whether `claimNext` may give the task to `owner`, blockers aside. */
export function isOpenTo(task: Task, owner: string, now: number): boolean {
  if (task.failed || isInternal(task)) return false;
  return task.status === 'pending' ? (task.owner ?? owner) === owner : isExpired(task, now);
}

/** The tasks that anyone could start. A blocker with no file was wiped or deleted; an unreadable one blocks. */
export function readyAmong(tasks: ReadonlyMap<string, Task | undefined>): Task[] {
  const blocks = (id: string) => tasks.has(id) && tasks.get(id)?.status !== 'completed';
  return [...tasks.values()].flatMap((task) => (task && isFree(task) && !task.blockedBy.some(blocks) ? task : []));
}

function refuseIfCompleted(task: Task): void {
  if (task.status === 'completed') {
    throw new TeamsError('TASK_TAKEN', `Task ${task.id} is completed. To do it again, update its status first.`);
  }
}

function refuseIfGivenUp({ id, failed, attempts }: Task): void {
  if (failed)
    throw new TeamsError('TASK_BLOCKED', `Task ${id} is given up on after ${attempts} failures. Retry it first.`);
}

/** Throws unless `owner` may claim the task by its id, blockers aside. */
export function checkClaim(task: Task, owner: string, now: number): void {
  refuseIfCompleted(task);
  refuseIfGivenUp(task);
  if (task.owner === owner || (task.status === 'pending' && task.owner === undefined) || isExpired(task, now)) return;
  const holder = task.owner === undefined ? 'is in progress' : `belongs to ${quote(task.owner)}`;
  throw new TeamsError('TASK_TAKEN', `Task ${task.id} ${holder}. Claim another, or release this one first.`);
}

export function checkOwner(task: Task, owner: string | undefined): void {
  if (owner === undefined || task.owner === owner) return;
  const holder = task.owner === undefined ? 'no one' : quote(task.owner);
  throw new TeamsError(
    'CLAIM_LOST',
    `Task ${task.id} belongs to ${holder}, not to ${quote(owner)}. Stop working on it.`,
  );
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
  refuseIfCompleted(task);
  refuseIfGivenUp(task);
  return task.owner === owner ? task : { ...freed(task), owner };
}

/** The task with a patch's own fields. Edges are another matter, since they have two ends. */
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
