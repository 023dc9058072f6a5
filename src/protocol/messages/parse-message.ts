import { TeamsError } from '../../errors.js';
import { checkInput, copyJson } from '../../util/check-input.js';
import { fromJson, isObject, withoutEmpty } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import { structuredMessageSchema } from './message-schema.js';
import type { Payload, StructuredMessage, UnknownPayload } from './message-types.js';

type Structured = UnknownPayload['value'];

export const isStructured = (value: unknown): value is Structured => isObject(value) && typeof value.type === 'string';

/** The requests whose sender waits for its lead's yes or no. */
export const DECIDED_REQUEST_TYPES = [
  'plan_approval_request',
  'permission_request',
  'sandbox_permission_request',
] as const;

function parseStructured(text: string): Structured | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  // `trim` also removes a BOM and Unicode spaces, so that no other reader finds JSON in what is taken for text here.
  const value = fromJson(text.trim());
  return isStructured(value) ? value : undefined;
}

/** The `type` that a structured message claims, whether or not its body fits. It needs no schema. */
export function claimedTypeOf(text: string): string | undefined {
  return parseStructured(text)?.type;
}

/**
 * Says what a message's `text` means. It never throws: whatever is not a JSON object with a `type` is `text`, and a
 * new type, or a known one with a broken body, is `unknown`.
 *
 * @example
 * ```ts
 * const payload = parseMessage(entry.text);
 * if (payload.type === 'shutdown_request') console.log(payload.requestId);
 * ```
 */
export function parseMessage(text: string): Payload {
  const value = typeof text === 'string' ? parseStructured(text) : undefined;
  if (!value) return { type: 'text', text };
  const body = withoutEmpty(value);
  if (body.type === 'permission_response' && isObject(body.response)) body.response = withoutEmpty(body.response);
  return structuredMessageSchema.safeParse(body).success
    ? (body as unknown as StructuredMessage)
    : { type: 'unknown', value };
}

/**
 * The `text` that carries a string or a payload. A string that would parse as a structured message is wrapped, so that
 * a user's text is never taken for a request.
 */
export function encodeMessage(message: unknown, maxDepth: number): string {
  if (typeof message === 'string') {
    return claimedTypeOf(message) === undefined ? message : JSON.stringify({ type: 'message', content: message });
  }
  if (!isObject(message)) {
    throw new TeamsError('INVALID_INPUT', `A message must be a string or a payload, not ${quote(message)}.`);
  }
  if (message.type === 'text' && typeof message.text === 'string') return encodeMessage(message.text, maxDepth);
  if (message.type === 'unknown' && isObject(message.value)) {
    return JSON.stringify(copyJson(message.value, 'message', maxDepth));
  }
  const body = withoutEmpty(copyJson(message, 'message', maxDepth));
  checkInput(structuredMessageSchema, body, `message (send a type of your own as { type: 'unknown', value })`);
  return JSON.stringify(body);
}

/** The id that a request and its answer share, whether the field is called `requestId` or `request_id`. */
export function requestIdOf(payload: Payload): string | undefined {
  const fields: object = payload.type === 'unknown' ? payload.value : payload;
  const id = ('requestId' in fields ? fields.requestId : undefined) ?? ('request_id' in fields && fields.request_id);
  return typeof id === 'string' ? id : undefined;
}
