import * as z from 'zod';
import { TeamsError } from '../errors.js';
import { isInSeconds } from '../protocol/hand-written-task.js';
import { isFileName, SDK_KEY } from '../protocol/names.js';
import { taskStatusSchema, type Task, type TaskStatus } from '../protocol/task-file.js';
import { checkInput, copyJson } from '../util/check-input.js';
import { isObject } from '../util/objects.js';
import { quote } from '../util/text.js';
import type { WaitOptions } from '../util/wait-options.js';
import { compileResultSchema } from './result-schema.js';
import { taskAsMeant } from './task-as-meant.js';

/** A task to create. */
export interface NewTask {
  /** A short title. */
  subject: string;
  /** What is to be done. Default: empty. */
  description?: string | undefined;
  /** What a spinner shows while the task runs, such as "Running tests". */
  activeForm?: string | undefined;
  /** The ids of tasks that must be completed first. In `createMany`, they can also be keys. */
  blockedBy?: readonly string[] | undefined;
  /** The ids of tasks that must wait for this one. In `createMany`, they can also be keys. */
  blocks?: readonly string[] | undefined;
  /** Any JSON of your own. */
  metadata?: Record<string, unknown> | undefined;
  /** Which handler of a `defineTask` takes it. */
  type?: string | undefined;
  /** Any JSON to work on. It is added to the description too, since Claude Code shows its model only that. */
  input?: unknown;
  /**
   * A JSON Schema that the result must fit, whoever completes the task through the SDK. An agent whose result does not
   * fit is told why and tries again. For a handler or a program, the task is given up at once.
   */
  resultSchema?: Record<string, unknown> | undefined;
  /** After this many failed attempts, the task is given up. Default: 3. */
  maxAttempts?: number | undefined;
  /** How long one attempt by a bot may take. Its `signal` then aborts, and the attempt counts as failed. Default: no limit. */
  timeLimitMs?: number | undefined;
  /** Claims take a higher priority first, and equal ones by id. Default: 0. */
  priority?: number | undefined;
  /** No claim takes it before this time, in milliseconds since the epoch. */
  startAfter?: number | undefined;
  /**
   * With `before`, it starts only once it is approved. With `after`, it runs and its result waits for approval. While
   * it waits, it has `awaitsApproval`, and nothing behind it starts. A lead's `onApproval` decides, or you do with
   * `approve` and `reject`. Default: neither.
   */
  approval?: 'before' | 'after' | undefined;
  /**
   * How often an owner may die or let its lease run out before the task is given up, so that a task which kills its
   * workers cannot starve the others. A crash is no failed attempt. Default: 3.
   */
  maxCrashes?: number | undefined;
}

/** What `update` changes. What is left out stays as it is. */
export interface TaskPatch {
  /** A new title. */
  subject?: string | undefined;
  /** A new description. */
  description?: string | undefined;
  /** `null` removes it. */
  activeForm?: string | null | undefined;
  /** Set as given, whoever owns the task. Completing a blocked task needs `force`. */
  status?: TaskStatus | undefined;
  /** `null` removes it. No message is sent: `assign` does that. */
  owner?: string | null | undefined;
  /** Merged into what is there. `null` deletes a key. */
  metadata?: Record<string, unknown> | undefined;
  /** How many failures make claims skip it. */
  maxAttempts?: number | undefined;
  /** How many crashes make claims skip it. It counts from the next crash on. */
  maxCrashes?: number | undefined;
  /** Claims take a higher priority first. */
  priority?: number | undefined;
  /** No claim takes it before this time, in milliseconds since the epoch. `null` removes it. */
  startAfter?: number | null | undefined;
  /** How long one attempt by a bot may take. `null` removes it. */
  timeLimitMs?: number | null | undefined;
  /** When it needs approval. `null` removes the need. It cannot change once the task has a result. */
  approval?: 'before' | 'after' | null | undefined;
  /** Tasks that must now be completed first. */
  addBlockedBy?: readonly string[] | undefined;
  /** Tasks that this one no longer waits for. */
  removeBlockedBy?: readonly string[] | undefined;
  /** Tasks that must now wait for this one. */
  addBlocks?: readonly string[] | undefined;
  /** Tasks that no longer wait for this one. */
  removeBlocks?: readonly string[] | undefined;
}

/** Which tasks `list` gives. */
export interface TaskFilter extends WaitOptions {
  /** Only tasks with this status. */
  status?: TaskStatus | undefined;
  /** Only this member's tasks. */
  owner?: string | undefined;
  /** `true` to get Claude Code's bookkeeping tasks too. */
  internal?: boolean | undefined;
}

/** What every claim takes. */
export interface ClaimOptions extends WaitOptions {
  /**
   * After this long without `renew`, anyone may claim the task, which counts a crash. With no lease, the claim lasts
   * until it is released.
   */
  leaseMs?: number | undefined;
}

/** What `claimNext` and `take` take. */
export interface ClaimNextOptions extends ClaimOptions {
  /** Which tasks to consider. It must not be async. */
  filter?: ((task: Task) => boolean) | undefined;
}

/** Who changes a task. */
export interface OwnerOptions extends WaitOptions {
  /** The call fails with `CLAIM_LOST` unless the task is still this member's. With no owner, nothing is checked. */
  owner?: string | undefined;
  /**
   * The `claimId` that the claim returned. The call fails with `CLAIM_LOST` once the task has been claimed again, even
   * under the same name.
   */
  claimId?: string | undefined;
}

/** What `fail` takes. */
export interface FailOptions extends OwnerOptions {
  /** What went wrong. Its message is stored. */
  error: unknown;
  /** `false` gives the task up at once. Default: `true`, unless `error` is a `PermanentError`. */
  retry?: boolean | undefined;
  /** No claim takes the task for this long. Default: no pause. */
  retryDelayMs?: number | undefined;
}

/** What `complete`, `update` and `delete` take. */
export interface ForceOptions extends WaitOptions {
  /** `true` completes a task that is blocked, or deletes an unfinished one that others wait for. Those may then start. */
  force?: boolean | undefined;
}

/** What `cancel` takes. */
export interface CancelOptions extends WaitOptions {
  /** Why. It is stored on each task that is cancelled. */
  reason?: string | undefined;
}

const text = z.string().regex(/\S/, 'must not be empty');
const refs = z.array(z.union([z.string(), z.int().transform(String)], 'expected an id')).optional();
const limit = z.int().positive().optional();
const approval = z.enum(['before', 'after']);
const priority = z.number().optional();
// The upper limit is that of `Date`.
const time = z
  .number('expected milliseconds since 1970, or for a new task a date such as 2030-01-31 09:00')
  .nonnegative()
  .max(8.64e15)
  .refine((ms) => !isInSeconds(ms), 'looks like seconds, but must be milliseconds since 1970');
const metadata = z
  .custom<Record<string, unknown>>(isObject, 'expected an object')
  .refine((given) => !(SDK_KEY in given), `the key ${SDK_KEY} is the SDK's own`)
  .optional();

const newTaskFields = {
  subject: text,
  description: z.string().optional(),
  activeForm: z.string().optional(),
  blockedBy: refs,
  blocks: refs,
  type: text.optional(),
  input: z.unknown().optional(),
  resultSchema: z.custom<Record<string, unknown>>(isObject, 'expected a JSON Schema').optional(),
  metadata,
  maxAttempts: limit,
  timeLimitMs: z.number().positive().optional(),
  priority,
  startAfter: time.optional(),
  approval: approval.optional(),
  maxCrashes: limit,
};
// Strict, since a misspelt `blockedBy` would let a task start early.
export const newTaskSchema = z.preprocess(taskAsMeant, z.strictObject(newTaskFields));
export const keyedTasksSchema = z.array(
  z.preprocess(taskAsMeant, z.strictObject({ key: z.string().min(1), ...newTaskFields })),
);
export const patchSchema = z.strictObject({
  subject: text.optional(),
  description: z.string().optional(),
  activeForm: z.string().nullish(),
  status: taskStatusSchema.optional(),
  owner: z.string().nullish(),
  metadata,
  maxAttempts: limit,
  maxCrashes: limit,
  priority,
  startAfter: time.nullish(),
  approval: approval.nullish(),
  timeLimitMs: z.number().positive().nullish(),
  addBlockedBy: refs,
  removeBlockedBy: refs,
  addBlocks: refs,
  removeBlocks: refs,
});

const optionsSchema = z.object({
  owner: text.optional(),
  by: text.optional(),
  status: taskStatusSchema.optional(),
  internal: z.boolean().optional(),
  leaseMs: z.number().positive().optional(),
  filter: z.function().optional(),
  claimId: text.optional(),
  crashed: z.boolean().optional(),
  force: z.boolean().optional(),
  redoUnknown: z.boolean().optional(),
  retry: z.boolean().optional(),
  retryDelayMs: z.number().nonnegative().max(1e15).optional(),
  reason: z.string().optional(),
});

export function checkOptions(options: unknown): void {
  checkInput(optionsSchema, options, 'options');
}

/** The same fields, with `metadata` as JSON will hold it. */
export function withOwnMetadata<T extends { metadata?: Record<string, unknown> | undefined }>(
  fields: T,
  maxDepth: number,
): T {
  return { ...fields, metadata: copyJson(fields.metadata, 'metadata', maxDepth) };
}

/** A new task as it is stored: with copies of its JSON, and with its input in its description. */
export function asStored<T extends NewTask>(spec: T, maxDepth: number): T {
  const input = copyJson(spec.input, 'input', maxDepth);
  const resultSchema = copyJson(spec.resultSchema, 'resultSchema', maxDepth);
  if (resultSchema) compileResultSchema(resultSchema);
  const description =
    input === undefined ? spec.description : [spec.description, inputLine(input)].filter(Boolean).join('\n\n');
  return { ...withOwnMetadata(spec, maxDepth), description, input, resultSchema };
}

export const inputLine = (input: unknown) => `Input: ${JSON.stringify(input)}`;

export function isId(id: string): boolean {
  return id.length <= 180 && isFileName(id);
}

export function checkId(id: unknown): string {
  const text = Number.isSafeInteger(id) ? String(id) : id;
  if (typeof text === 'string' && isId(text)) return text;
  throw new TeamsError('INVALID_INPUT', `${quote(id)} is not a task's id. Ids look like "1", and a key is no id.`);
}
