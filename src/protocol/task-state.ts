import * as z from 'zod';
import { TeamsError } from '../errors.js';
import { describeIssue, isObject, withoutEmpty } from '../util/objects.js';
import { NUMBER_FIELDS, numberAsMeant } from './hand-written-task.js';
import { SDK_KEY } from './names.js';
import { readLeniently } from './read-leniently.js';
import { usageSchema, type Usage } from './usage.js';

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
  /** The key that it had in `createMany` or `ensure`. */
  key?: string;
  /** The name of a typed task's definition. */
  type?: string;
  /** What the task is to work on. */
  input?: unknown;
  /** The JSON Schema that its result must fit. */
  resultSchema?: Record<string, unknown>;
  /** How long one attempt by a bot may take. */
  timeLimitMs?: number;
  /** Claims take a higher priority first. The default is 0. */
  priority: number;
  /** No claim takes the task before this time, in milliseconds since the epoch. */
  startAfter?: number;
  /** How often an owner died or let its lease run out. */
  crashes: number;
  /** After this many crashes, the task is given up. */
  maxCrashes: number;
  /** Names the claim that holds the task, or that completed it. Each claim gets a new one. */
  claimId?: string;
  /** Present if the task was cancelled. */
  cancelled?: Cancellation;
  /** Whether the task needs approval `before` it starts, or `after` it has run. */
  approval?: 'before' | 'after';
  /** Present while the task needs `approve` or `reject`. It is then `pending`, with no owner. */
  awaitsApproval?: true;
  /** Present while the task's `result` waits for approval. */
  submission?: {
    /** The member who did the work. */
    by?: string;
  };
  /** A digest of the task as it was approved. */
  approved?: string;
  /** A digest of the task as it was when `onApproval` left the decision to a person. */
  deferred?: string;
  /** The latest value that was passed to `setProgress`. */
  progress?: unknown;
  /** The teammate whose runtime's agent created the task with its own tools. */
  createdBy?: string;
  /** Present while the turn in which an agent created the task keeps it from other members. */
  isDraft?: true;
  /** The bot that held the task until it left, died or could not work. A bot of that name takes it with no `claim`. */
  freedFrom?: string;
  /** The last 20 denials, over all attempts. The work may have been done without what they would have allowed. */
  denials?: Denial[];
  /** What agents have reported spending on the task, over all attempts. */
  usage?: Usage;
  /** The git branch that holds the task's work, once a teammate with a `workspace` has started it. */
  branch?: string;
  /** When the SDK created the task, in milliseconds since the epoch. */
  createdAt?: number;
  /** When the SDK last claimed the task, in milliseconds since the epoch. */
  startedAt?: number;
  /** When the SDK completed, gave up or cancelled the task, in milliseconds since the epoch. */
  finishedAt?: number;
}

const count = z.int().nonnegative();
const time = z.number().optional();
const storedSchema = z.object({
  v: z.literal(VERSION),
  key: z.string().optional(),
  type: z.string().optional(),
  resultSchema: z.custom<Record<string, unknown>>(isObject).optional(),
  timeLimitMs: z.number().positive().optional(),
  lease: z.looseObject({ owner: z.string(), expiresAt: z.number(), durationMs: z.number() }).optional(),
  attempts: count.optional(),
  maxAttempts: z.int().positive().optional(),
  /** Set if the task was given up with attempts to spare. */
  givenUp: z.literal(true).optional(),
  /** In place of `givenUp`, version 0.2.0 raised `attempts` to `maxAttempts`, and kept the true count here. */
  attemptsMade: count.optional(),
  failure: z.looseObject({ error: z.string(), at: z.string(), by: z.string().optional(), retryAt: time }).optional(),
  priority: z.number().optional(),
  startAfter: time,
  crashes: count.optional(),
  maxCrashes: z.int().positive().optional(),
  claim: z.looseObject({ id: z.string(), owner: z.string(), attempts: count, expiresAt: time }).optional(),
  cancelled: z.looseObject({ at: z.number(), reason: z.string().optional() }).optional(),
  approval: z.enum(['before', 'after']).optional(),
  submission: z.looseObject({ by: z.string().optional() }).optional(),
  approved: z.string().optional(),
  deferred: z.string().optional(),
  createdBy: z.string().optional(),
  isDraft: z.literal(true).optional(),
  freedFrom: z.string().optional(),
  branch: z.string().optional(),
  denials: z.array(z.looseObject({ toolName: z.string(), input: z.string(), reason: z.string() })).optional(),
  usage: usageSchema.optional(),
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

/** Other writers keep a claim's record when they hand the task on, so the record counts only while it matches the task. */
function claimIdIn({ claim, lease, attempts = 0 }: StoredState, { status, owner }: Holding): string | undefined {
  if (!claim || status === 'pending') return undefined;
  const isIntact = claim.owner === owner && claim.attempts === attempts && claim.expiresAt === lease?.expiresAt;
  return isIntact ? claim.id : undefined;
}

/** The stored state of a task that an agent creates with Claude Code's tool. */
export function draftState(createdBy: string): StoredState {
  return { v: VERSION, createdBy, isDraft: true };
}

/** Why the settings in a task's stored state cannot be read. Their defaults are not what whoever typed them meant. */
export function problemInSettings(stored: unknown): string | undefined {
  if (!isObject(stored)) return undefined;
  const given = [...NUMBER_FIELDS, 'approval'].filter((key) => (stored[key] ?? '') !== '');
  if (typeof stored.v !== 'number' && (given.length > 0 || 'v' in stored)) return `"metadata.${SDK_KEY}" needs "v": 1`;
  if (stored.v !== VERSION || given.length === 0) return undefined;
  const { error } = storedSchema.safeParse({
    v: VERSION,
    ...Object.fromEntries(given.map((key) => [key, stored[key]])),
  });
  return error && `in "metadata.${SDK_KEY}", ${describeIssue(error)}`;
}

export function readTaskState(stored: unknown, { status, owner }: Holding): TaskState {
  const known = stored === undefined ? undefined : readLeniently(storedSchema, stored).value;
  const state: StoredState = known ?? {};
  const { lease, attempts = 0, attemptsMade, maxAttempts = DEFAULT_MAX_ATTEMPTS, failure, key, timeLimitMs } = state;
  const { priority = 0, startAfter, crashes = 0, maxCrashes = DEFAULT_MAX_CRASHES, createdAt, startedAt } = state;
  const isUsedUp = state.givenUp === true || attempts >= maxAttempts;
  // A writer that knows nothing of cancels may have taken the owner off a cancelled task. That does not undo the cancel.
  const isHeldBack = owner === CANCELLED_OWNER || (owner === undefined && status === 'pending' && isUsedUp);
  const cancelled = isHeldBack && status !== 'completed' ? state.cancelled : undefined;
  const failed = cancelled !== undefined || (status === 'pending' && isUsedUp);
  // Version 0.1.0 stored a `retry` by removing the attempts, and left the crashes in the file.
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
    type: state.type,
    resultSchema: state.resultSchema,
    denials: state.denials,
    usage: state.usage,
    branch: state.branch,
    approval: state.approval,
    submission: state.submission,
    approved: state.approved,
    deferred: state.deferred,
    createdBy: state.createdBy,
    isDraft: status !== 'completed' && (owner ?? state.createdBy) === state.createdBy ? state.isDraft : undefined,
    freedFrom: isFree({ status, owner, failed }) ? state.freedFrom : undefined,
    createdAt,
    startedAt,
    finishedAt: failed || status === 'completed' ? state.finishedAt : undefined,
  });
  // `null` is a value too.
  if (known && isObject(stored))
    for (const key of ['input', 'result', 'progress'] as const) if (key in stored) read[key] = stored[key];
  return read;
}

/** The value to store under the SDK's key in `metadata`, or `undefined` if the task has no state of the SDK's. */
export function writeTaskState(task: TaskState & Holding & { id: string }, stored: unknown): unknown {
  const { claimId, owner, attempts, maxAttempts, createdAt, startedAt, finishedAt } = task;
  const fields = {
    lease: task.lease,
    attempts: attempts || undefined,
    attemptsMade: undefined,
    givenUp: (task.failed && attempts < maxAttempts) || undefined,
    maxAttempts: maxAttempts === DEFAULT_MAX_ATTEMPTS ? undefined : maxAttempts,
    failure: task.failure,
    result: task.result,
    key: task.key,
    type: task.type,
    input: task.input,
    resultSchema: task.resultSchema,
    timeLimitMs: task.timeLimitMs,
    priority: task.priority === 0 ? undefined : task.priority,
    startAfter: task.startAfter,
    crashes: task.crashes === 0 ? undefined : task.crashes,
    maxCrashes: task.maxCrashes === DEFAULT_MAX_CRASHES ? undefined : task.maxCrashes,
    cancelled: task.cancelled,
    progress: task.progress,
    denials: task.denials,
    usage: task.usage,
    branch: task.branch,
    approval: task.approval,
    submission: task.submission,
    approved: task.approved,
    deferred: task.deferred,
    createdBy: task.createdBy,
    isDraft: owner === task.createdBy ? task.isDraft : undefined,
  };
  const claim = claimId && owner ? { id: claimId, owner, attempts, expiresAt: task.lease?.expiresAt } : undefined;
  const previous = stored ?? { v: VERSION };
  if (isObject(previous) && numberAsMeant(previous.v) === VERSION) {
    const freedFrom = isFree(task) ? task.freedFrom : undefined;
    const state = { ...previous, ...fields, v: VERSION, claim, freedFrom, createdAt, startedAt, finishedAt };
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
