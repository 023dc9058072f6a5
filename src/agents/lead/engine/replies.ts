import type { InboxMessage } from '../../../protocol/envelope.js';
import type { Payload } from '../../../protocol/messages/message-types.js';
import { requestIdOf } from '../../../protocol/messages/parse-message.js';
import { REPORT_ID_PREFIX } from '../../../protocol/messages/report-id.js';
import { quote, shorten } from '../../../util/text.js';
import { isConversation } from '../../shared/handle-message.js';

const LONGEST_REASON = 5000;

/** How a teammate answered a request to shut down. */
export interface ShutdownOutcome {
  /** If this is true, the teammate is off the roster and its tasks are free. */
  approved: boolean;
  /** Why the teammate refused, or a note that it left without answering. */
  reason?: string;
}

/** A turn of a teammate, or a bot's handling of one message, that did not run to its end. */
interface Failure {
  kind: 'failed' | 'interrupted';
  reason: string | undefined;
}

/** Whether a message names this question or request. */
export const isReplyTo = ({ replyTo, payload }: InboxMessage, id: string) =>
  replyTo === id || requestIdOf(payload) === id;

/** Whether a message holds a teammate's own words, and is neither a notice nor a bot's report. */
export const isSpeech = (message: InboxMessage) => isConversation(message) && !message.id.startsWith(REPORT_ID_PREFIX);

/** The failure that an idle notice tells of, or a bot's report on a message. */
export function failureOf({ id, payload, replyTo, body }: InboxMessage): Failure | undefined {
  if (payload.type !== 'idle_notification')
    return id.startsWith(REPORT_ID_PREFIX) && replyTo !== undefined ? { kind: 'failed', reason: body } : undefined;
  const { idleReason: kind, failureReason: reason } = payload;
  return kind === 'failed' || kind === 'interrupted' ? { kind, reason } : undefined;
}

export function describeFailure(name: string, { kind, reason }: Failure): string {
  const what = `turn of ${quote(name)} ${kind === 'failed' ? 'failed' : 'was interrupted'}`;
  // The reason is another program's text, and may be printed to a terminal.
  return reason ? `${what}: ${shorten(reason, LONGEST_REASON).replace(/\p{Cc}+/gu, ' ')}` : `${what}.`;
}

/** The answer that a payload gives to a request to shut down. Other payloads give `undefined`. */
export function shutdownAnswerOf(payload: Payload): ShutdownOutcome | undefined {
  if (payload.type === 'shutdown_approved') return { approved: true };
  if (payload.type === 'shutdown_rejected') return { approved: false, reason: payload.reason };
  if (payload.type === 'shutdown_response')
    return { approved: payload.approve, reason: payload.reason ?? payload.content };
  return undefined;
}
