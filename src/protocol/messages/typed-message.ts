import * as z from 'zod';
import type { Payload, UnknownPayload } from './message-types.js';

// A user's own name for a message is never its `type`, so it cannot clash with a type that Claude Code has or adds.
const callSchema = z.object({
  type: z.enum(['sdk_message', 'sdk_request']),
  name: z.string(),
  value: z.unknown().optional(),
});
const replySchema = z.object({
  type: z.literal('sdk_reply'),
  value: z.unknown().optional(),
  error: z.string().optional(),
});

/** A message of a user's own type: one way, or a request whose sender waits for a reply. */
export type TypedCall = z.infer<typeof callSchema>;
export type TypedReply = z.infer<typeof replySchema>;

export function toPayload(value: TypedCall | TypedReply): UnknownPayload {
  return { type: 'unknown', value };
}

export function typedCallOf(payload: Payload): TypedCall | undefined {
  return payload.type === 'unknown' ? callSchema.safeParse(payload.value).data : undefined;
}

export const isTypedRequest = ({ payload }: { payload: Payload }) => typedCallOf(payload)?.type === 'sdk_request';

export function typedReplyOf(payload: Payload): TypedReply | undefined {
  return payload.type === 'unknown' ? replySchema.safeParse(payload.value).data : undefined;
}

const REPLY_ID_PREFIX = 'sdk-reply-';

/** The id of a request's one reply. A reader finds the reply by it without parsing, and a repeated reply adds nothing. */
export function typedReplyId(requestId: string): string {
  return REPLY_ID_PREFIX + requestId;
}

export function isTypedReplyId(id: string): boolean {
  return id.startsWith(REPLY_ID_PREFIX);
}
