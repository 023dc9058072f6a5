import { inspect, types } from 'node:util';
import * as z from 'zod';
import { callback } from '../agents/shared/decision.js';
import type { Payload, PayloadOf } from '../protocol/messages/message-types.js';
import { requestIdOf } from '../protocol/messages/parse-message.js';
import { toFileName } from '../protocol/names.js';
import { taskStatusSchema, type Task, type TaskStatus } from '../protocol/task-file.js';
import { checkAnswer, checkInput } from '../util/check-input.js';
import { quote } from '../util/text.js';
import type { ArrivedMessage } from './arrival-log.js';

/** How long one of the kit's waits may take. */
export interface FakeWaitOptions {
  /** The default is the fake team's `timeoutMs`. Fake timers do not affect it. */
  timeoutMs?: number | undefined;
  /** Ends the wait, which rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

/** Picks messages. Every field that is given must match. */
export interface ArrivalFilter<Type extends Payload['type'] = Payload['type']> {
  /** Whose inbox it reached. */
  to?: string | undefined;
  /** The sender. */
  from?: string | undefined;
  /** The payload's type; `text` for plain text. */
  type?: Type | undefined;
  /** The whole text that the sender wrote, or a pattern to find in it. */
  body?: string | RegExp | undefined;
  /** The id of a request, or of the request that it answers. */
  requestId?: string | undefined;
  /** Any other test. */
  where?: ((message: ArrivedMessage<PayloadOf<Type>>) => boolean) | undefined;
}

/** Picks a state of a task. Every field that is given must match. */
export interface TaskStateFilter {
  /** The task's id. */
  id?: string | undefined;
  /** The whole title, or a pattern to find in it. */
  subject?: string | RegExp | undefined;
  /** The status. */
  status?: TaskStatus | undefined;
  /** The owner. */
  owner?: string | undefined;
  /** Any other test. */
  where?: ((task: Task) => boolean) | undefined;
}

const SHOWN = 20;
const name = z.string().optional();
// `instanceof` would fail under Jest, where a test's RegExp comes from another realm.
const pattern = z.union([z.string(), z.custom(types.isRegExp)], 'expected a string or a RegExp').optional();
// The filters are strict, since a misspelt field would match everything, and the test could not fail.
const messageFilter = z.strictObject({
  to: name,
  from: name,
  type: name,
  body: pattern,
  requestId: name,
  where: callback,
});
const taskFilter = z.strictObject({
  id: name,
  subject: pattern,
  status: taskStatusSchema.optional(),
  owner: name,
  where: callback,
});

function matchesField(wanted: string | RegExp | undefined, actual: string | undefined): boolean {
  if (wanted === undefined || typeof wanted === 'string') return wanted === undefined || wanted === actual;
  // `search` is used because `test` remembers its position in a pattern with the `g` flag.
  return actual !== undefined && actual.search(wanted) >= 0;
}

export function messageMatcher<Type extends Payload['type']>(filter: ArrivalFilter<Type>) {
  checkInput(messageFilter, filter, 'message filter');
  type Match = ArrivedMessage<PayloadOf<Type>>;
  return (message: ArrivedMessage): message is Match =>
    matchesField(filter.to && toFileName(filter.to), message.to) &&
    matchesField(filter.from, message.from) &&
    matchesField(filter.type, message.payload.type) &&
    matchesField(filter.body, message.body) &&
    matchesField(filter.requestId, requestIdOf(message.payload)) &&
    (!filter.where || checkAnswer(filter.where(message as Match), 'where'));
}

export function taskMatcher(filter: TaskStateFilter): (task: Task) => boolean {
  checkInput(taskFilter, filter, 'task filter');
  return (task) =>
    matchesField(filter.id, task.id) &&
    matchesField(filter.subject, task.subject) &&
    matchesField(filter.status, task.status) &&
    matchesField(filter.owner, task.owner) &&
    (!filter.where || checkAnswer(filter.where(task), 'where'));
}

export function describeFilter(filter: object): string {
  return inspect({ ...filter }, { breakLength: Infinity });
}

function listing(title: string, lines: string[]): string {
  if (lines.length === 0) return `${title}: none.`;
  const skipped = lines.length > SHOWN ? [`… ${lines.length - SHOWN} earlier`] : [];
  return [`${title}:`, ...skipped, ...lines.slice(-SHOWN)].join('\n  ');
}

/** The JSON of a structured message would be cut before its telling fields, so those are shown in its place. */
function contentOf({ payload, body }: ArrivedMessage): string {
  if (payload.type === 'text' || payload.type === 'unknown') return quote(body);
  return Object.entries(payload)
    .filter(([key]) => !['type', 'from', 'timestamp'].includes(key))
    .map(([key, value]) => `${key}: ${quote(value)}`)
    .join(', ');
}

export function describeMessages(title: string, messages: readonly ArrivedMessage[]): string {
  return listing(
    title,
    messages.map((message) => `${message.from} → ${message.to} (${message.payload.type}): ${contentOf(message)}`),
  );
}

export function describeTasks(tasks: readonly Task[]): string {
  const lines = tasks.map(({ id, subject, status, owner }) =>
    `#${id} ${quote(subject)} ${status} ${owner ?? ''}`.trim(),
  );
  return listing('States that tasks have had', [...new Set(lines)]);
}
