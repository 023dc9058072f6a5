import * as z from 'zod';
import type { InboxMessage } from '../../protocol/envelope.js';
import { PAYLOAD_TYPES } from '../../protocol/messages/message-schema.js';
import type { Payload, PayloadOf } from '../../protocol/messages/message-types.js';
import { requestIdOf } from '../../protocol/messages/parse-message.js';
import { checkAnswer, checkInput } from '../../util/check-input.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';

/** Which messages a call is about. A message must match everything that is given. */
export interface MessageFilter<Type extends Payload['type'] = Payload['type']> extends WaitOptions {
  /** The payload's type, or any of several. */
  type?: Type | readonly Type[] | undefined;
  /** The sender. */
  from?: string | undefined;
  /** The payload's `requestId` or `request_id`. */
  requestId?: string | undefined;
  /** A test of your own. */
  where?: ((message: InboxMessage<PayloadOf<Type>>) => boolean) | undefined;
}

/** What `read` takes. */
export interface ReadOptions<Type extends Payload['type'] = Payload['type']> extends MessageFilter<Type> {
  /** `true` for unread messages only. */
  unread?: boolean | undefined;
  /** Only so many of the newest that match. */
  last?: number | undefined;
  /** `true` to get the archived messages too, ahead of the others. */
  archived?: boolean | undefined;
}

const filterSchema = z.object({
  type: z.preprocess((type) => (typeof type === 'string' ? [type] : type), z.array(z.enum(PAYLOAD_TYPES)).optional()),
  from: z.string().optional(),
  requestId: z.string().optional(),
  where: z.function().optional(),
  unread: z.boolean().optional(),
  last: z.int().nonnegative().optional(),
  archived: z.boolean().optional(),
});

export const FILTER_KEYS = ['type', 'from', 'requestId', 'where'];
export const READ_KEYS = [...FILTER_KEYS, 'unread', 'last', 'archived'];

export type Matcher<Type extends Payload['type']> = (message: InboxMessage) => message is InboxMessage<PayloadOf<Type>>;

export function matcherOf<Type extends Payload['type']>(filter: ReadOptions<Type>): Matcher<Type> {
  const { type, from, requestId } = checkInput(filterSchema, filter, 'filter');
  const { where } = filter;
  return (message): message is InboxMessage<PayloadOf<Type>> =>
    (type?.includes(message.payload.type) ?? true) &&
    (from === undefined || message.from === from) &&
    (requestId === undefined || requestIdOf(message.payload) === requestId) &&
    (!where || checkAnswer(where(message as InboxMessage<PayloadOf<Type>>), 'where'));
}

export function describeFilter({ type, from, requestId }: Omit<MessageFilter, 'where'>): string {
  const kind = type === undefined ? '' : ` of type ${[type].flat().join(' or ')}`;
  return `a message${kind}${from ? ` from ${quote(from)}` : ''}${requestId ? ` about ${quote(requestId)}` : ''}`;
}
