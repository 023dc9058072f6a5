import * as z from 'zod';
import { TeamsError } from '../errors.js';
import { isObject, withFields, withoutEmpty } from '../util/objects.js';
import { numberAsMeant } from './hand-written-task.js';
import { SDK_KEY } from './names.js';
import { readLeniently } from './read-leniently.js';

export const DEFAULT_MAX_ATTEMPTS = 3;
export const DEFAULT_MAX_CRASHES = 3;
/** The owner in a cancelled task's file. Claude Code knows no such status, but it leaves a task with an owner alone. */
export const CANCELLED_OWNER = '(cancelled)';
const VERSION = 1;

/** A claim that runs out unless it is renewed. */
export interface Lease {
  /** The member who holds the lease. */
  owner: string;
  /** When the lease runs out, in milliseconds since the epoch. After that, anyone may claim the task. */
  expiresAt: number;
  /** Each renewal sets `expiresAt` to this many milliseconds from then. */
  durationMs: number;
}

/** The latest failed attempt at a task. */
export interface TaskFailure {
  /** What went wrong. */
  error: string;
  /** When the attempt failed, in ISO 8601. */
  at: string;
  /** Who owned the task. */
  by?: string;
  /** When the pause before the next attempt ends, in milliseconds since the epoch. */
  retryAt?: number;
}

/** A tool call or a plan that the lead denied to a task's agent. Each text is cut to 500 characters. */
export interface Denial {
  /** The tool, or `plan`. */
  toolName: string;
  /** The call's arguments as JSON, or the plan. */
  input: string;
  /** The reason that the lead gave. */
  reason: string;
}

/** When and why a task was cancelled. */
export interface Cancellation {
  /** In milliseconds since the epoch. */
  at: number;
  /** The reason that was passed to `cancel`. */
  reason?: string;
}

/** What the SDK knows about a task beyond Claude Code's own fields. */
export interface TaskState {
  /** The task's lease. It is present only while the task is in progress and the lease's holder owns the task. */
  lease?: Lease;
  /** How often the task has failed since it was created or retried. */
  attempts: number;
  /** After this many failures, claims skip the task. */
  maxAttempts: number;
  /** Whether the task has been given up: its attempts or crashes are used up, it failed for good, or it was cancelled. */
  failed: boolean;
  /** The latest failure. */
  failure?: TaskFailure;
  /** The result that was passed to `complete`. A task in progress has one if its agent has given it ahead of the turn's end. */
  result?: unknown;
  /** The key that it had in `createMany`. */
  key?: string;
  /** How long one attempt by a bot may take. */
  timeLimitMs?: number;
  /** Claims take a higher priority first. A task that was read always has one, which is 0 by default. */
  priority?: number;
  /** No claim takes the task before this time, in milliseconds since the epoch. */
  startAfter?: number;
  /** How often an owner died or let its lease run out. A task that was read always has this count. */
  crashes?: number;
  /** After this many crashes, the task is given up. */
  maxCrashes?: number;
  /** Names the claim that holds the task, or that completed it. Each claim gets a new one. */
  claimId?: string;
  /** Present if the task was cancelled. */
  cancelled?: Cancellation;
  /** The latest value that was passed to `setProgress`. */
  progress?: unknown;
  /** The teammate whose runtime's agent created the task with its own tools. */
  createdBy?: string;
  /** Present while the turn in which an agent created the task keeps it from other members. */
  isDraft?: true;
  /** The bot that had this free task when it left, died or could not work. A bot of that name takes it with no `claim`. */
  freedFrom?: string;
  /** The last 20 denials, over all attempts. The work may have been done without what they would have allowed. */
  denials?: Denial[];
  /** When the SDK created the task, in milliseconds since the epoch. */
  createdAt?: number;
  /** When the SDK last claimed the task, in milliseconds since the epoch. */
  startedAt?: number;
  /** When the SDK completed, gave up or cancelled the task, in milliseconds since the epoch. */
  finishedAt?: number;
}

const count = z.int().nonnegative();
const time = z.number().optional();
export const storedSchema = z.object({
  v: z.literal(VERSION),
  key: z.string().optional(),
  timeLimitMs: z.number().positive().optional(),
  lease: z.looseObject({ owner: z.string(), expiresAt: z.number(), durationMs: z.number() }).optional(),
  attempts: count.optional(),
  maxAttempts: z.int().positive().optional(),
  /** Version 0.1.0 gives a task up only by its `attempts`. Where those are raised for it, this is the true count. */
  attemptsMade: count.optional(),
  failure: z.looseObject({ error: z.string(), at: z.string(), by: z.string().optional(), retryAt: time }).optional(),
  priority: z.number().optional(),
  startAfter: time,
  crashes: count.optional(),
  maxCrashes: z.int().positive().optional(),
  claim: z.looseObject({ id: z.string(), owner: z.string(), attempts: count, expiresAt: time }).optional(),
  cancelled: z.looseObject({ at: z.number(), reason: z.string().optional() }).optional(),
  createdBy: z.string().optional(),
  isDraft: z.literal(true).optional(),
  freedFrom: z.string().optional(),
  denials: z.array(z.looseObject({ toolName: z.string(), input: z.string(), reason: z.string() })).optional(),
  createdAt: time,
  startedAt: time,
  finishedAt: time,
});

type StoredState = Partial<z.infer<typeof storedSchema>>;
interface Holding {
  status: string;
  owner?: string;
}

const isFree = ({ status, owner, failed }: Holding & { failed: boolean }) =>
  status === 'pending' && owner === undefined && !failed;

/** Other writers keep a claim's record when they hand the task on, so it counts only while all that it noted holds. */
function claimIdIn({ claim, lease, attempts = 0 }: StoredState, { status, owner }: Holding): string | undefined {
  if (!claim || status === 'pending') return undefined;
  const isIntact = claim.owner === owner && claim.attempts === attempts && claim.expiresAt === lease?.expiresAt;
  return isIntact ? claim.id : undefined;
}

/** The stored state of a task that an agent creates with Claude Code's tool. */
export function draftState(createdBy: string): StoredState {
  return { v: VERSION, createdBy, isDraft: true };
}

export function readTaskState(stored: unknown, { status, owner }: Holding): TaskState {
  const known = stored === undefined ? undefined : readLeniently(storedSchema, stored).value;
  const state: StoredState = known ?? {};
  const { lease, attempts = 0, attemptsMade, maxAttempts = DEFAULT_MAX_ATTEMPTS, failure, key, timeLimitMs } = state;
  const { priority = 0, startAfter, crashes = 0, maxCrashes = DEFAULT_MAX_CRASHES, createdAt, startedAt } = state;
  const isUsedUp = attempts >= maxAttempts;
  // A `release` by 0.1.0 takes the owner off a cancelled task, and its `retry` the attempts. Neither undoes the cancel.
  const isHeldBack = owner === CANCELLED_OWNER || (owner === undefined && status === 'pending' && isUsedUp);
  const cancelled = isHeldBack && status !== 'completed' ? state.cancelled : undefined;
  const failed = cancelled !== undefined || (status === 'pending' && isUsedUp);
  // A `retry` by 0.1.0 forgets the attempts, and knows nothing of the crashes.
  const wasRetried = attemptsMade !== undefined && attempts === 0;
  const read: TaskState = withoutEmpty({
    // Claude Code keeps `metadata` when it reassigns or frees a task, so a lease can outlive its claim.
    lease: status === 'in_progress' && lease?.owner === owner ? lease : undefined,
    attempts: Math.min(attemptsMade ?? attempts, attempts),
    maxAttempts,
    failed,
    failure,
    key,
    timeLimitMs,
    priority,
    startAfter,
    crashes: wasRetried ? 0 : crashes,
    maxCrashes,
    claimId: claimIdIn(state, { status, owner }),
    cancelled,
    denials: state.denials,
    createdBy: state.createdBy,
    isDraft: status !== 'completed' && (owner ?? state.createdBy) === state.createdBy ? state.isDraft : undefined,
    freedFrom: isFree({ status, owner, failed }) ? state.freedFrom : undefined,
    createdAt,
    startedAt,
    finishedAt: failed || status === 'completed' ? state.finishedAt : undefined,
  });
  // `null` is a value too.
  if (known && isObject(stored))
    for (const key of ['result', 'progress'] as const) if (key in stored) read[key] = stored[key];
  return read;
}

/** The value to store under the SDK's key in `metadata`, or `undefined` if the task has no state of the SDK's. */
export function writeTaskState(task: TaskState & Holding & { id: string }, stored: unknown): unknown {
  const { claimId, owner, attempts, maxAttempts, createdAt, startedAt, finishedAt } = task;
  const isGivenUpEarly = task.failed && attempts < maxAttempts;
  const fields = {
    lease: task.lease,
    attempts: isGivenUpEarly ? maxAttempts : attempts || undefined,
    attemptsMade: isGivenUpEarly ? attempts : undefined,
    maxAttempts: maxAttempts === DEFAULT_MAX_ATTEMPTS ? undefined : maxAttempts,
    failure: task.failure,
    result: task.result,
    key: task.key,
    timeLimitMs: task.timeLimitMs,
    priority: task.priority === 0 ? undefined : task.priority,
    startAfter: task.startAfter,
    crashes: task.crashes === 0 ? undefined : task.crashes,
    maxCrashes: task.maxCrashes === DEFAULT_MAX_CRASHES ? undefined : task.maxCrashes,
    cancelled: task.cancelled,
    progress: task.progress,
    denials: task.denials,
    createdBy: task.createdBy,
    isDraft: owner === task.createdBy ? task.isDraft : undefined,
  };
  const claim = claimId && owner ? { id: claimId, owner, attempts, expiresAt: task.lease?.expiresAt } : undefined;
  const previous = stored ?? { v: VERSION };
  if (isObject(previous) && numberAsMeant(previous.v) === VERSION) {
    const freedFrom = isFree(task) ? task.freedFrom : undefined;
    const state = Object.assign(withFields(previous, fields), {
      v: VERSION,
      claim,
      freedFrom,
      createdAt,
      startedAt,
      finishedAt,
    });
    return Object.values(state).filter((field) => field !== undefined).length > 1 ? state : undefined;
  }
  // No caller asked for the claim's record, `freedFrom` or the times, so a call does not fail for want of a place for them.
  if (Object.values(fields).every((field) => field === undefined)) return stored;
  throw new TeamsError(
    'CORRUPT_FILE',
    `Task ${task.id} holds metadata.${SDK_KEY} in a form that this version does not know, and will not overwrite.`,
    { taskId: task.id, hint: 'Upgrade agent-teams-sdk, or remove that key.' },
  );
}
