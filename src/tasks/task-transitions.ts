// What each call does to one task. Every function is pure: it returns the next task or throws, and it returns the very
// task that it was given when nothing changes, so that the file is not written.
import { messageOf, TeamsError } from '../errors.js';
import { decided, freed, type Task } from '../protocol/task-file.js';
import { obstacleAt, obstacleTo, type Obstacle } from '../protocol/task-readiness.js';
import { patched } from '../util/objects.js';
import { quote } from '../util/text.js';
import { isPermanentError } from './permanent-error.js';
import { fitResult } from './result-schema.js';
import type { FailOptions, OwnerOptions, TaskPatch } from './task-input.js';

/** Only `ensure` changes these fields, since it changes the description with them. */
export type GraphPatch = TaskPatch & { [Field in 'type' | 'input' | 'resultSchema']?: Task[Field] | null };

type Caller = Pick<OwnerOptions, 'owner' | 'claimId'>;

export function whyGivenUp({ cancelled, attempts, maxAttempts, failure }: Task): string {
  if (cancelled) return cancelled.reason ? `was cancelled: ${quote(cancelled.reason)}` : 'was cancelled';
  return attempts < maxAttempts && failure
    ? `is given up on: ${quote(failure.error)}`
    : `is given up on after ${attempts} failures`;
}

export function errorFor(task: Task, { reason, until }: Obstacle): TeamsError {
  const { id, owner } = task;
  switch (reason) {
    case 'completed':
      return new TeamsError('TASK_TAKEN', `Task ${id} is completed.`, {
        hint: 'To do it again, update its status first.',
      });
    case 'given-up':
      return new TeamsError('TASK_BLOCKED', `Task ${id} ${whyGivenUp(task)}.`, { hint: 'Retry it first.' });
    case 'unapproved':
      return new TeamsError('TASK_BLOCKED', `Task ${id} awaits approval.`, {
        hint: 'The lead or a person must approve or reject it first.',
      });
    case 'scheduled':
      return new TeamsError('TASK_BLOCKED', `Task ${id} may not start before ${new Date(until).toJSON()}.`, {
        hint: 'Wait until then, or claim another.',
      });
    case 'taken': {
      const holder = owner === undefined ? 'is in progress' : `belongs to ${quote(owner)}`;
      return new TeamsError('TASK_TAKEN', `Task ${id} ${holder}.`, {
        hint: 'Claim another, or release this one first.',
      });
    }
  }
}

export function refuseIfCompleted(task: Task): void {
  if (task.status === 'completed') throw errorFor(task, { reason: 'completed', until: Infinity });
}

/** Throws unless `owner` may claim the task by its id. The caller checks the blockers. */
export function checkClaim(task: Task, owner: string, now: number): void {
  const obstacle = obstacleAt(task, owner, now);
  if (obstacle) throw errorFor(task, obstacle);
}

function checkCaller(task: Task, { owner, claimId }: Caller): void {
  const lost = (why: string) =>
    new TeamsError('CLAIM_LOST', `Task ${task.id} ${why}.`, { hint: 'Stop working on it.' });
  if (task.cancelled) throw lost(whyGivenUp(task));
  if (task.awaitsApproval) {
    const isClaimant = owner !== undefined || claimId !== undefined;
    throw isClaimant ? lost('awaits approval') : errorFor(task, { reason: 'unapproved', until: Infinity });
  }
  if (owner !== undefined && task.owner !== owner) {
    throw lost(`belongs to ${task.owner === undefined ? 'no one' : quote(task.owner)}, not to ${quote(owner)}`);
  }
  if (claimId !== undefined && task.claimId !== claimId) throw lost(`is not held by the claim ${quote(claimId)}`);
}

function checkRunning(task: Task, caller: Caller, lacks: string): asserts task is Task & { owner: string } {
  checkCaller(task, caller);
  if (task.status !== 'in_progress' || task.owner === undefined) {
    throw new TeamsError('CLAIM_LOST', `Task ${task.id} is ${task.status} and not claimed, so it has no ${lacks}.`);
  }
}

function leaseFor(task: Task, owner: string, leaseMs: number | undefined, now: number): Task['lease'] {
  const durationMs = leaseMs ?? (task.owner === owner ? task.lease?.durationMs : undefined);
  return durationMs === undefined ? undefined : { owner, expiresAt: now + durationMs, durationMs };
}

export function claimed(task: Task, owner: string, leaseMs: number | undefined, now: number, claimId?: string): Task {
  const lease = leaseFor(task, owner, leaseMs, now);
  const failure = task.failure && { ...task.failure, retryAt: undefined };
  return { ...task, status: 'in_progress', owner, lease, claimId, failure, startedAt: now, result: undefined };
}

export function renewed(task: Task, caller: Caller, leaseMs: number | undefined, now: number): Task {
  checkRunning(task, caller, 'lease to renew');
  const lease = leaseFor(task, task.owner, leaseMs, now);
  return lease ? { ...task, lease } : task;
}

export function progressed(task: Task, caller: Caller, progress: unknown): Task {
  checkRunning(task, caller, 'progress to report');
  return { ...task, progress };
}

export function completed(task: Task, caller: Caller, result: unknown, now: number): Task {
  checkCaller(task, caller);
  if (task.status === 'completed' && result === undefined) return task;
  result = fitResult(task, result);
  const finishedAt = task.status === 'completed' ? (task.finishedAt ?? now) : now;
  // A new result needs a new approval.
  const approved = task.approval === 'after' ? undefined : task.approved;
  return { ...task, status: 'completed', lease: undefined, approved, failed: false, result, finishedAt };
}

export function failed(task: Task, options: FailOptions, now: number): Task {
  checkCaller(task, options);
  refuseIfCompleted(task);
  const { error, retry = !isPermanentError(error), retryDelayMs } = options;
  const attempts = task.attempts + 1;
  const isGivenUp = task.failed || !retry || attempts >= task.maxAttempts;
  const retryAt = retryDelayMs && !isGivenUp ? now + retryDelayMs : undefined;
  // A task that was given up has no owner any more, and a repeated call must not erase who failed it.
  const by = task.owner ?? (task.failed ? task.failure?.by : undefined);
  return {
    ...freed(task),
    attempts,
    failed: isGivenUp,
    failure: { error: messageOf(error ?? 'Failed'), at: new Date(now).toISOString(), by, retryAt },
    finishedAt: isGivenUp ? now : undefined,
  };
}

export function released(task: Task, caller: Caller): Task {
  checkCaller(task, caller);
  refuseIfCompleted(task);
  const isFree = task.status === 'pending' && task.owner === undefined && task.freedFrom === undefined;
  return isFree ? task : { ...freed(task), freedFrom: undefined };
}

/** The bot that failed the task gets it back, since a bot with no `claim` takes no other free task. */
export function retried(task: Task, isBot: (name: string) => boolean): Task {
  refuseIfCompleted(task);
  if (task.attempts === 0 && !task.crashes && !task.failed) return task;
  const forgotten = { failure: undefined, cancelled: undefined, finishedAt: undefined };
  const by = task.failure?.by;
  const freedFrom = by !== undefined && isBot(by) ? by : task.freedFrom;
  return { ...task, ...forgotten, freedFrom, attempts: 0, crashes: 0, failed: false };
}

/** A task that is cancelled already keeps its time and its reason. */
export function cancelled(task: Task, reason: string | undefined, now: number): Task {
  if (task.status === 'completed' || task.cancelled) return task;
  return { ...freed(decided(task)), failed: true, cancelled: { at: now, reason }, finishedAt: now };
}

export function assigned(task: Task, owner: string): Task {
  const obstacle = obstacleTo(task, owner);
  // Assigning may take a task from its owner, which a claim may not.
  if (obstacle && obstacle.reason !== 'taken') throw errorFor(task, obstacle);
  return task.owner === owner ? task : { ...freed(task), owner };
}

/** Applies a patch, except for its edges: those change two tasks each, and `EdgeChanges` handles them. */
export function updated(task: Task, patch: GraphPatch, now: number): Task {
  const { subject = task.subject, description = task.description, status = task.status } = patch;
  const { activeForm = task.activeForm, owner: given = task.owner, maxAttempts = task.maxAttempts } = patch;
  const owner = given === '' || given === null ? undefined : given;
  if (task.cancelled && (status !== 'pending' || owner !== undefined)) {
    throw errorFor(task, { reason: 'given-up', until: Infinity });
  }
  if (task.awaitsApproval && (status !== 'pending' || owner !== undefined)) {
    throw errorFor(task, { reason: 'unapproved', until: Infinity });
  }
  const approval = patch.approval === undefined ? task.approval : (patch.approval ?? undefined);
  if (approval !== task.approval && (task.submission || task.status === 'completed')) {
    throw new TeamsError('INVALID_INPUT', `Task ${task.id} has run already, so its need for approval cannot change.`);
  }
  const { priority = task.priority, maxCrashes = task.maxCrashes } = patch;
  const { startAfter = task.startAfter, timeLimitMs = task.timeLimitMs } = patch;
  // More attempts revive only a task that was given up for want of them.
  const staysGivenUp = task.cancelled !== undefined || (task.failed && task.attempts < task.maxAttempts);
  const isSameClaim = owner === task.owner && (status === task.status || status === 'completed');
  const finishedAt = status === 'completed' ? now : undefined;
  if (status === 'completed' && task.status !== 'completed') fitResult(task, task.result);
  const { type = task.type, resultSchema = task.resultSchema } = patch;
  const metadata = patched(task.metadata ?? {}, patch.metadata ?? {});
  return {
    ...(approval === task.approval ? task : { ...decided(task), approval, approved: undefined }),
    subject,
    description,
    activeForm: activeForm ?? undefined,
    type: type ?? undefined,
    input: 'input' in patch ? patch.input : task.input,
    resultSchema: resultSchema ?? undefined,
    status,
    owner,
    maxAttempts,
    maxCrashes,
    priority,
    startAfter: startAfter ?? undefined,
    timeLimitMs: timeLimitMs ?? undefined,
    failed: status === 'pending' && (staysGivenUp || task.attempts >= maxAttempts),
    claimId: isSameClaim ? task.claimId : undefined,
    finishedAt: status === task.status ? task.finishedAt : finishedAt,
    metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
    lease: status === 'in_progress' && owner === task.owner ? task.lease : undefined,
    result: status === 'completed' || isSameClaim ? task.result : undefined,
  };
}
