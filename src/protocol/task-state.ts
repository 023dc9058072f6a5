import { z } from 'zod';
import { TeamsError } from '../errors.js';
import { isObject, withoutEmpty } from '../util/objects.js';
import { SDK_KEY } from './names.js';
import { readLeniently } from './read-leniently.js';

export const DEFAULT_MAX_ATTEMPTS = 3;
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
}

/** What the SDK knows about a task beyond Claude Code's own fields. */
export interface TaskState {
  /** The task's lease. It is present only while the task is in progress and the lease's holder owns the task. */
  lease?: Lease;
  /** How often the task has failed since it was created or retried. */
  attempts: number;
  /** After this many failures, claims skip the task. */
  maxAttempts: number;
  /** Whether the task has been given up: it is `pending`, and its attempts are used up. */
  failed: boolean;
  /** The latest failure. */
  failure?: TaskFailure;
  /** The result that was passed to `complete`. */
  result?: unknown;
  /** The key that it had in `createMany`. */
  key?: string;
  /** How long one attempt by a bot may take. */
  timeLimitMs?: number;
}

const storedSchema = z.looseObject({
  v: z.literal(VERSION),
  key: z.string().optional(),
  timeLimitMs: z.number().positive().optional(),
  lease: z.looseObject({ owner: z.string(), expiresAt: z.number(), durationMs: z.number() }).optional(),
  attempts: z.int().nonnegative().optional(),
  maxAttempts: z.int().positive().optional(),
  failure: z.looseObject({ error: z.string(), at: z.string(), by: z.string().optional() }).optional(),
});

export function readTaskState(stored: unknown, { status, owner }: { status: string; owner?: string }): TaskState {
  const state = stored === undefined ? undefined : readLeniently(storedSchema, stored).value;
  const { lease, attempts = 0, maxAttempts = DEFAULT_MAX_ATTEMPTS, failure, key, timeLimitMs } = state ?? {};
  // Claude Code keeps `metadata` when it reassigns or frees a task, so a lease can outlive its claim.
  const isLeaseValid = status === 'in_progress' && lease?.owner === owner;
  const failed = status === 'pending' && attempts >= maxAttempts;
  return {
    ...withoutEmpty({
      lease: isLeaseValid ? lease : undefined,
      attempts,
      maxAttempts,
      failed,
      failure,
      key,
      timeLimitMs,
    }),
    // `null` is a result too.
    ...(state && isObject(stored) && 'result' in stored && { result: stored.result }),
  };
}

/** The value to store under the SDK's key in `metadata`, or `undefined` if the task has no state of the SDK's. */
export function writeTaskState(task: TaskState & { id: string }, stored: unknown): unknown {
  const fields = {
    lease: task.lease,
    attempts: task.attempts || undefined,
    maxAttempts: task.maxAttempts === DEFAULT_MAX_ATTEMPTS ? undefined : task.maxAttempts,
    failure: task.failure,
    result: task.result,
    key: task.key,
    timeLimitMs: task.timeLimitMs,
  };
  const previous = stored ?? { v: VERSION };
  if (isObject(previous) && previous.v === VERSION) {
    const state = { ...previous, ...fields };
    return Object.values(state).filter((field) => field !== undefined).length > 1 ? state : undefined;
  }
  if (Object.values(fields).every((field) => field === undefined)) return stored;
  throw new TeamsError(
    'CORRUPT_FILE',
    `Task ${task.id} holds metadata.${SDK_KEY} in a form that this version does not know, and will not overwrite.`,
    { taskId: task.id, hint: 'Upgrade agent-teams-sdk, or remove that key.' },
  );
}
