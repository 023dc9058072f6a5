import { createHash } from 'node:crypto';
import * as z from 'zod';
import { isObject, withoutEmpty, type JsonObject } from '../util/objects.js';
import { fieldsAsMeant, withoutRespellings } from './hand-written-task.js';
import { SDK_KEY } from './names.js';
import { readLeniently, type Reading } from './read-leniently.js';
import { CANCELLED_OWNER, problemInSettings, readTaskState, writeTaskState, type TaskState } from './task-state.js';

/** The owner in the file of a task that awaits approval, so that Claude Code leaves it alone. */
export const AWAITING_OWNER = '(awaiting approval)';

/** The only statuses that Claude Code accepts. A task that failed is `pending`, with `failed` set. */
export type TaskStatus = 'pending' | 'in_progress' | 'completed';

/** A task's file, as Claude Code accepts it. */
export interface TaskFile {
  /** The id: a number as a string, counting from `"1"`. */
  id: string;
  /** The task's title. */
  subject: string;
  /** What is to be done. */
  description: string;
  /** What a spinner shows while the task runs, such as "Running tests". */
  activeForm?: string;
  /** Whether the task is waiting, being worked on or done. */
  status: TaskStatus;
  /** The tasks that wait for this one. */
  blocks: string[];
  /** The tasks that this one waits for. A completed one stays listed. */
  blockedBy: string[];
  /** The name of the member who owns the task. */
  owner?: string;
  /** Your own data. Claude Code keeps `metadata`, but strips any other field that it does not know. */
  metadata?: Record<string, unknown>;
}

/** A task as the SDK hands it out: its file, with the SDK's own state lifted out of `metadata`. */
export interface Task extends TaskFile, TaskState {}

export const taskStatusSchema = z.enum(['pending', 'in_progress', 'completed']);

/** Validates a task's file as strictly as Claude Code does, and keeps fields that it does not know. */
export const taskSchema: z.ZodType<TaskFile> = z.looseObject({
  id: z.string(),
  subject: z.string(),
  description: z.string(),
  activeForm: z.string().optional(),
  status: taskStatusSchema,
  blocks: z.array(z.string()),
  blockedBy: z.array(z.string()),
  owner: z.string().optional(),
  metadata: z.record(z.string(), z.unknown()).optional(),
});

function readIds(ids: unknown): unknown {
  if (!Array.isArray(ids)) return ids ?? [];
  // People copy an id as lists show it, such as "#1".
  const read = ids.map((id: unknown) =>
    typeof id === 'number' || typeof id === 'string' ? String(id).replace(/^\s*#?(\d+)\s*$/, '$1') : id,
  );
  // The schema makes a large record of each wrong id, and the first is enough to refuse the list.
  const wrong = read.findIndex((id) => typeof id !== 'string');
  return wrong < 0 ? read : read.slice(0, wrong + 1);
}

/** Reads a task leniently. The id is taken from the file's name, since that is how every reader finds the task. */
export function readTask(json: unknown, id: string): Reading<Task> {
  if (!isObject(json)) return { problem: 'it is not an object' };
  const { value: raw, problem: unclear } = fieldsAsMeant(json);
  if (!raw) return { problem: unclear };
  // Treating a bad `owner` as absent would hand out a task that is taken. Treating bad `metadata` as absent would drop
  // it at the next write.
  if (typeof (raw.owner ?? '') !== 'string') return { problem: '"owner" is not a string' };
  if (!isObject(raw.metadata ?? {})) return { problem: '"metadata" is not an object' };
  const { value, problem } = readLeniently(taskSchema, {
    id,
    subject: raw.subject,
    description: raw.description ?? '',
    activeForm: raw.activeForm,
    status: raw.status ?? 'pending',
    blocks: readIds(raw.blocks),
    blockedBy: readIds(raw.blockedBy),
    owner: raw.owner,
  });
  if (!value) return { problem };
  const { subject, description, activeForm, status, blocks, blockedBy } = value;
  const owner = value.owner === '' || value.owner === AWAITING_OWNER ? undefined : value.owner;
  const { [SDK_KEY]: state, ...rest } = (raw.metadata ?? {}) as JsonObject;
  const unreadable = status !== 'completed' && problemInSettings(state);
  if (unreadable) return { problem: unreadable };
  const metadata = Object.keys(rest).length > 0 ? rest : undefined;
  const file = withoutEmpty({ id, subject, description, activeForm, status, blocks, blockedBy, owner, metadata });
  const task: Task = Object.assign(file, readTaskState(state, file));
  if (owner === CANCELLED_OWNER && (task.cancelled || status === 'completed')) delete task.owner;
  // Claude Code's tool cannot create a task with an owner.
  if (task.isDraft && task.createdBy) task.owner = task.createdBy;
  // An agent that has not heard of the cancel yet can still mark the task as in progress.
  if (task.cancelled) task.status = 'pending';
  return { value: heldForApproval(failedIfResultless(task)) };
}

/** Whether a JSON Schema plainly refuses a missing result. */
function needsValue(schema: unknown): boolean {
  if (!isObject(schema)) return false;
  const isChoice = [schema.anyOf, schema.oneOf].some((choices) => Array.isArray(choices) && choices.every(needsValue));
  return isChoice || ['type', 'properties', 'items', 'enum', 'const'].some((key) => key in schema);
}

/** Claude Code's tool completes a task with no result. If the task needs one, it is given up, since the work may have run. */
function failedIfResultless(task: Task): Task {
  if (task.status !== 'completed' || task.result !== undefined || !needsValue(task.resultSchema)) return task;
  const error =
    'It was marked as completed without the result that its schema asks for. The work may have run. Complete it ' +
    'with a result, or retry it with a bot or a runtime.';
  // The file does not say when that happened, so this is the last time that it does give.
  const at = (new Date(task.startedAt ?? task.createdAt ?? 0).toJSON() as string | null) ?? '';
  const failure = withoutEmpty({ error, at, by: task.owner });
  return { ...freed(task), attempts: task.attempts + 1, failed: true, failure };
}

/** Stands for what an approver judges, so that a decision does not carry over to an edited task or to another result. */
export function approvalDigest(task: Task): string {
  const { subject, description, metadata, input, type } = task;
  const outcome = task.approval === 'after' && [task.result, task.attempts, task.startedAt];
  return createHash('sha256')
    .update(JSON.stringify([subject, description, metadata, input, outcome].concat(type ?? [])))
    .digest('hex');
}

/**
 * The task as its approval leaves it. Every read and write goes through here, so no status or owner that another writer
 * has set, and no `force`, takes the place of an approval.
 */
export function heldForApproval(task: Task): Task {
  const { approval, status, approved, owner } = task;
  if (!approval || task.cancelled) return task;
  if (status === 'completed' && approved !== undefined) return task;
  if (approval === 'before' && approved === approvalDigest(task)) return task;
  if (approval === 'after' && status !== 'completed' && !task.submission)
    return approved === undefined ? task : { ...task, approved: undefined };
  const held: Task = {
    ...freed(task),
    awaitsApproval: true,
    approved: undefined,
    finishedAt: task.failed ? task.finishedAt : undefined,
  };
  if (approval === 'before') return owner === undefined ? held : { ...held, freedFrom: owner };
  return { ...held, submission: task.submission ?? withoutEmpty({ by: owner }), result: task.result };
}

/**
 * The file for a task, in a form that Claude Code accepts. Fields of `previous` that the SDK does not know are kept.
 */
export function writeTask(task: Task, previous: JsonObject = {}): JsonObject {
  const { id, subject, description, activeForm, status, blocks, blockedBy } = task;
  const owner = task.cancelled ? CANCELLED_OWNER : task.awaitsApproval ? AWAITING_OWNER : task.owner;
  const state = writeTaskState(task, isObject(previous.metadata) ? previous.metadata[SDK_KEY] : undefined);
  const metadata = state === undefined ? task.metadata : { ...task.metadata, [SDK_KEY]: state };
  return {
    ...withoutRespellings(previous),
    id,
    subject,
    description,
    activeForm,
    status,
    blocks,
    blockedBy,
    metadata,
    owner,
  };
}

/** Whether this is one of Claude Code's bookkeeping tasks, which its own list hides. */
export function isInternal(task: Task): boolean {
  return Boolean(task.metadata?._internal);
}

/** A copy of the task that is pending and has no owner or lease, so that anyone can claim it. */
export function freed(task: Task): Task {
  return { ...task, status: 'pending', owner: undefined, lease: undefined, claimId: undefined, result: undefined };
}

/** A copy of the task that no longer waits for a decision. */
export function decided(task: Task): Task {
  return { ...task, awaitsApproval: undefined, submission: undefined, deferred: undefined };
}

/** Frees a task whose owner died or let its lease run out, and gives it up at `maxCrashes`. */
export function crashed(task: Task, now: number): Task {
  const crashes = task.crashes + 1;
  if (crashes < task.maxCrashes) return { ...freed(task), crashes };
  const error = `Its owner died or let its lease run out ${crashes === 1 ? 'once' : `${crashes} times`}.`;
  const failure = { error, at: new Date(now).toISOString(), by: task.owner };
  return { ...freed(task), crashes, failed: true, failure, finishedAt: now };
}

export function isNumericId(id: string): boolean {
  return /^\d+$/.test(id);
}

/** Whether a list whose ids have reached `highest` has given out this one. */
export function wasGivenOut(id: string, highest: bigint): boolean {
  return /^[1-9]\d*$/.test(id) && BigInt(id) <= highest;
}

/** Sorts numeric ids by value, ahead of any other ids, which are sorted as text. */
export function compareIds(a: string, b: string): number {
  const byNumber = isNumericId(a) && isNumericId(b) ? Number(a) - Number(b) : +isNumericId(b) - +isNumericId(a);
  return byNumber || (a < b ? -1 : Number(a > b));
}

/** Sorts in the order of `compareIds`. A scan sorts a whole list, so the usual ids are parsed once and sorted natively. */
export function sortIds(ids: string[]): string[] {
  if (!ids.every((id) => /^[1-9]\d{0,8}$/.test(id))) return ids.toSorted(compareIds);
  return Array.from(Uint32Array.from(ids, Number).sort(), String);
}
