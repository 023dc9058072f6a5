// What the tools show of messages and tasks. A model pays for every character, so each answer has a bound, and says
// what it has cut.
import { isConversation } from '../../agents/shared/handle-message.js';
import { statesAmong } from '../../operations/task-states.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { noticeOf } from '../../protocol/messages/lead-notice.js';
import type { Task } from '../../protocol/task-file.js';
import type { TaskStage } from '../../protocol/task-readiness.js';
import type { JsonObject } from '../../util/objects.js';
import { asText, cutText, preview } from '../../util/text.js';
import { needsReply } from '../mailbox.js';
import { inSnakeCase } from '../snake-case.js';
import type { Caller } from './tool.js';

const LONGEST_TEXT = 16_000;
const LONGEST_LIST = 40_000;
const LONGEST_LABEL = 200;
const MOST_IDS = 50;

export const fieldText = (value: unknown) => asText(value ?? null);

/** One part of a text. `next_offset` is there if more follows. */
export function partOf(text: string, offset: number): JsonObject {
  const part = cutText(text.slice(offset), LONGEST_TEXT);
  const end = offset + part.length;
  return { text: part, next_offset: end < text.length ? end : undefined };
}

/** As many of the first items as fit in one answer, and at least one. */
export function firstThatFit<T>(items: T[], view: (item: T) => JsonObject): T[] {
  let length = 0;
  const over = items.findIndex((item) => (length += JSON.stringify(view(item)).length) > LONGEST_LIST);
  return over === -1 ? items : items.slice(0, Math.max(over, 1));
}

/** One page of a list, under `key`. */
export function pageOf<T>(key: string, items: T[], offset: number, view: (item: T) => JsonObject): JsonObject {
  const page = firstThatFit(items.slice(offset), view);
  const end = offset + page.length;
  return { [key]: page.map(view), total: items.length, next_offset: end < items.length ? end : undefined };
}

export function messageView(message: InboxMessage): JsonObject {
  const { id, from, timestamp, replyTo, payload, body } = message;
  const notice = noticeOf(message);
  const isParsed = (notice !== undefined || !isConversation(message)) && body.length <= LONGEST_TEXT;
  return {
    id,
    from: cutText(from, LONGEST_LABEL),
    timestamp: cutText(timestamp, LONGEST_LABEL),
    type: notice?.type ?? payload.type,
    reply_to: replyTo,
    needs_reply: needsReply(message) || undefined,
    ...(isParsed ? { payload: notice ?? payload } : partOf(body, 0)),
  };
}

/** The ids of the first tasks under `key`, and how many more there are. */
export function idsView(key: string, tasks: Task[]): JsonObject {
  const remaining = tasks.length > MOST_IDS ? tasks.length - MOST_IDS : undefined;
  return { [key]: tasks.slice(0, MOST_IDS).map(({ id }) => id), remaining };
}

type StagedTask = Task & { state: TaskStage | undefined };

export function taskSummary(task: StagedTask): JsonObject {
  const { id, subject, status, state, owner, attempts, failed } = task;
  const blockers = task.blockedBy.slice(0, MOST_IDS);
  return { id, subject: preview(subject), status, state, owner, attempts, failed, blocked_by: blockers };
}

/** The answer of a tool that has changed one task. */
export async function changedTask({ store, team }: Caller, task: Task): Promise<JsonObject> {
  const withState = await statesAmong(store, team, [task]);
  return { task: taskSummary(withState(task)) };
}

export const TASK_FIELDS = [
  'subject',
  'description',
  'type',
  'input',
  'result_schema',
  'inputs',
  'result',
  'error',
  'cancel_reason',
  'denials',
  'metadata',
] as const;

/** The parts of a task that can be of any length. */
export function longFieldsOf(task: Task, inputs?: JsonObject): Record<(typeof TASK_FIELDS)[number], unknown> {
  const { subject, description, result, failure, cancelled, denials, metadata } = task;
  return {
    subject,
    description,
    type: task.type,
    input: task.input,
    result_schema: task.resultSchema,
    inputs,
    result,
    // An earlier attempt's error would make a completed task look as if it had failed.
    error: task.status === 'completed' ? undefined : failure?.error,
    cancel_reason: cancelled?.reason,
    denials: denials?.map(inSnakeCase),
    metadata,
  };
}

function controlsOf({ approval, priority, maxAttempts, timeLimitMs, startAfter, failure }: Task): JsonObject {
  return {
    approval,
    priority,
    max_attempts: maxAttempts,
    time_limit_ms: timeLimitMs,
    start_after: startAfter,
    retry_at: failure?.retryAt,
  };
}

/** A text that is too long is cut, and other JSON is left out. `truncated` names both. */
export function taskView(task: StagedTask, inputs?: JsonObject): JsonObject {
  const fields = longFieldsOf(task, inputs);
  const truncated = TASK_FIELDS.filter((name) => fieldText(fields[name]).length > LONGEST_TEXT);
  for (const name of truncated) {
    const value = fields[name];
    fields[name] = typeof value === 'string' ? cutText(value, LONGEST_TEXT) : undefined;
  }
  return {
    ...taskSummary(task),
    ...controlsOf(task),
    ...fields,
    branch: task.branch,
    usage: task.usage && inSnakeCase(task.usage),
    truncated: truncated.length > 0 ? truncated : undefined,
  };
}
