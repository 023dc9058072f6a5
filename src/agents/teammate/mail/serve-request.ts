import { isTeamsError, messageOf } from '../../../errors.js';
import type { InboxClient } from '../../../inbox/inbox-client.js';
import { isWithdrawn } from '../../../inbox/request/withdrawals.js';
import type { InboxMessage } from '../../../protocol/envelope.js';
import { toPayload, typedReplyId, type TypedCall, type TypedReply } from '../../../protocol/messages/typed-message.js';
import { isUnavailableError } from '../../../tasks/unavailable-error.js';
import { quote, shorten } from '../../../util/text.js';
import { ignoreAnswered } from '../../shared/handle-message.js';
import { retryUntilClosed } from '../../shared/retry-write.js';
import type { TeammateContext } from '../teammate-context.js';

type Outcome = Omit<TypedReply, 'type'>;

/** Sends a request's one reply, and says whether the request is dealt with. */
export async function sendReply(
  context: TeammateContext,
  inbox: InboxClient,
  request: InboxMessage,
  { value, error }: Outcome,
): Promise<boolean> {
  const { agent } = context;
  const { id, from } = request;
  const payload = toPayload({ type: 'sdk_reply', value, error: error && shorten(error) });
  const send = () => inbox.send(from, payload, { id: typedReplyId(id), replyTo: id }).catch(ignoreAnswered);
  try {
    await retryUntilClosed(agent, `reply to ${from}`, send);
  } catch (cause) {
    if (agent.signal.aborted) return false;
    if (error === undefined && isTeamsError(cause, 'TOO_LARGE'))
      return sendReply(context, inbox, request, { error: `its reply could not be sent. ${cause.message}` });
    agent.warn('REPLY_NOT_SENT', `could not reply to request ${id}: ${messageOf(cause)}`, { cause, member: from });
  }
  return true;
}

/** Runs a request's handler once, since its caller waits and can decide to try again. It throws only an `UnavailableError`. */
export async function serveRequest(
  context: TeammateContext,
  inbox: InboxClient,
  { message, call: { name, value } }: { message: InboxMessage; call: TypedCall },
  signal: AbortSignal,
): Promise<boolean> {
  const { handlers } = context.settings;
  const handler = handlers.find((each) => each.name === name);
  let outcome: Outcome;
  try {
    if (await isWithdrawn(context.agent.files, context.agent.team, message.id)) return true;
    signal.throwIfAborted();
    const known = handlers.map((each) => quote(each.name)).join(', ') || 'none';
    outcome = handler
      ? { value: await handler.run(value, { from: message.from, message, signal }) }
      : { error: `the bot has no handler for it. Its handlers: ${known}.` };
    context.outage.noteSuccess();
  } catch (error) {
    if (isUnavailableError(error) && !signal.aborted) throw error;
    outcome = { error: messageOf(error) };
  }
  if (context.agent.signal.aborted && (signal.aborted || outcome.error !== undefined)) return false;
  // A handler can also return when its signal aborts, with its work undone.
  if (signal.aborted) outcome = { error: `the bot was interrupted: ${messageOf(signal.reason)}` };
  return sendReply(context, inbox, message, outcome);
}
