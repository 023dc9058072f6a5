import { createHash } from 'node:crypto';
import * as z from 'zod';
import { isObject, type JsonObject } from '../util/objects.js';
import type { Payload } from './messages/message-types.js';
import { parseMessage } from './messages/parse-message.js';

/** One entry of an inbox file, as Claude Code accepts it. */
export interface Envelope {
  /** Who the sender says it is. */
  from: string;
  /** Plain text, or a structured message as JSON. */
  text: string;
  /** A short preview. */
  summary?: string | undefined;
  /** ISO 8601, by the sender's clock. */
  timestamp: string;
  /** The sender's colour. */
  color?: string | undefined;
  /** The envelope's version. */
  msgV?: number;
  /** The entry's id, as Claude Code 2.1.358 writes it. */
  msg_id?: string;
  /** The id under the name that other tools use. */
  messageId?: string;
  /** The id of the message that this one answers. The SDK writes it, and Claude Code ignores it. */
  replyTo?: string | undefined;
  /** `false` if the entry is not to wake a connected session. The SDK writes it, and Claude Code ignores it. */
  wake?: false | undefined;
  /** `message`, whatever `text` holds. */
  type?: string;
  /** Whether it was acked, or taken by Claude Code 2.1.47. */
  read?: boolean;
}

/** A message as the SDK hands it out. */
export interface InboxMessage<P extends Payload = Payload> {
  /** The entry's own id, or else one made from its content and its rank among identical entries. */
  id: string;
  /** Who the sender says it is. Nothing checks that. */
  from: string;
  /** The text as it stands in the file. */
  text: string;
  /** What the sender wrote: `text`, or the content of a wrapped message. */
  body: string;
  /** ISO 8601, by the sender's clock; empty if the entry has none. */
  timestamp: string;
  /** Whether it was acked, or taken by Claude Code 2.1.47. */
  read: boolean;
  /** A short preview. */
  summary?: string | undefined;
  /** The sender's colour. */
  color?: string | undefined;
  /** The id of the message that this one answers, if the sender names it. Claude Code never does. */
  replyTo?: string | undefined;
  /** `false` if the message was sent with `wake: false`. */
  wake?: false | undefined;
  /** What `text` means. */
  payload: P;
  /** The entry as it stands in the file, with fields that the SDK does not know. */
  raw: Record<string, unknown>;
}

const optionalText = z.string().optional();

export const inboxEntrySchema = z.looseObject({
  from: z.string(),
  text: z.string(),
  timestamp: z.string(),
  summary: optionalText,
  color: optionalText,
  msgV: z.number().optional(),
  msg_id: optionalText,
  messageId: optionalText,
  replyTo: optionalText,
  wake: z.literal(false).optional(),
  type: optionalText,
  read: z.boolean().optional(),
} satisfies Record<keyof Envelope, z.ZodType>);

const readableSchema = inboxEntrySchema.pick({ from: true, text: true });
const CHECKED_BY_CLAUDE_CODE = ['from', 'text', 'timestamp', 'color', 'summary'] as const;

export type ReadableEntry = JsonObject & { from: string; text: string };

/** Whether an entry has enough to be a message. */
export function isReadable(entry: unknown): entry is ReadableEntry {
  return readableSchema.validate(entry);
}

/** Why Claude Code 2.1.358 would erase this entry undelivered, if it would. */
export function entryProblem(entry: unknown): string | undefined {
  if (!isObject(entry)) return 'is not an object';
  const key = CHECKED_BY_CLAUDE_CODE.find((each) => !inboxEntrySchema.shape[each].validate(entry[each]));
  if (key === undefined) return undefined;
  return key === 'color' || key === 'summary' ? `has a "${key}" that is not a string` : `has no string "${key}"`;
}

const asId = (id: unknown) => (typeof id === 'string' && id !== '' ? id : undefined);

export function ownIdOf({ msg_id, messageId }: JsonObject): string | undefined {
  return asId(msg_id) ?? asId(messageId);
}

const textOf = (value: unknown) => (typeof value === 'string' ? value : undefined);

export function timestampOf(entry: JsonObject): string {
  return textOf(entry.timestamp) ?? '';
}

/** Stands in for an id. It leaves out `read` and the layout, which change while the message stays the same. */
export function contentHashOf(entry: ReadableEntry): string {
  const content = JSON.stringify([entry.from, entry.text, timestampOf(entry), textOf(entry.summary)]);
  return createHash('sha256').update(content).digest('hex').slice(0, 20);
}

export function toMessage(id: string, raw: ReadableEntry): InboxMessage {
  const { from, text, summary, color, replyTo } = raw;
  const payload = parseMessage(text);
  return {
    id,
    from,
    text,
    body: payload.type === 'message' || payload.type === 'broadcast' ? payload.content : text,
    timestamp: timestampOf(raw),
    read: raw.read === true,
    ...(typeof summary === 'string' && { summary }),
    ...(typeof color === 'string' && { color }),
    ...(typeof replyTo === 'string' && { replyTo }),
    ...(raw.wake === false && { wake: false }),
    payload,
    raw,
  };
}

export function toEnvelope(
  { id, from, text, summary, replyTo, wake }: { id: string } & Omit<Envelope, 'timestamp'>,
  timestamp: string,
  color: string | undefined,
): Envelope {
  return {
    from,
    text,
    summary,
    timestamp,
    color,
    msgV: 1,
    msg_id: id,
    messageId: id,
    replyTo,
    wake,
    type: 'message',
    read: false,
  };
}
