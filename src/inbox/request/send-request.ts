import { randomUUID } from 'node:crypto';
import { messageOf, TeamsError } from '../../errors.js';
import { memberKind } from '../../protocol/member-kind.js';
import { findMember } from '../../protocol/members.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import { toPayload, typedReplyOf } from '../../protocol/messages/typed-message.js';
import { USER } from '../../protocol/names.js';
import { leadOf } from '../../protocol/team-config.js';
import type { ClientHooks } from '../../teams/client-hooks.js';
import { unlessAborted } from '../../util/async/deadline.js';
import { quote } from '../../util/text.js';
import type { MemberInbox } from '../receive/member-inbox.js';
import { replyTitle, toCheckedJson, valueTitle, type MessageDefinition } from './define-message.js';
import type { ReplyWaiter } from './reply-waiter.js';
import { validate } from './standard-schema.js';
import { withdraw } from './withdrawals.js';

interface Caller {
  inbox: MemberInbox;
  replies: ReplyWaiter;
  withRepair: ClientHooks['withRepair'];
  send: (payload: Payload, id: string) => Promise<unknown>;
}

/**
 * Refuses a request whose reply could not be written, or could not be read, and returns the team's folder. The send
 * checks that `to` is a member.
 */
async function checkCanReply({ files, team, name }: MemberInbox, to: string, signal: AbortSignal): Promise<string> {
  const { config, damage, home } = await files.configs.locate(team, { signal });
  if (damage) throw damage;
  if (name !== USER && !findMember(config, name)) {
    const message = `${quote(name)} is not on the roster of ${quote(team)}, so no reply could be sent to it.`;
    throw new TeamsError('MEMBER_NOT_FOUND', message, { member: name, hint: 'Add it with store.addMember().' });
  }
  if (memberKind(config, name) === 'claude-code') {
    const message = `Claude Code takes the messages of ${quote(name)}, so it would take the reply too.`;
    throw new TeamsError('INVALID_INPUT', message, { member: name, hint: 'Send the request as another member.' });
  }
  if (['claude-code', 'user'].includes(memberKind(config, to)) || (config && leadOf(config)?.name === to)) {
    const message = `${quote(to)} cannot reply to a typed request: Claude Code, a lead and the user have no handlers.`;
    throw new TeamsError('INVALID_INPUT', message, { member: to, hint: 'Send it a plain message.' });
  }
  return home;
}

export async function sendRequest<Reply>(
  { inbox, replies, withRepair, send }: Caller,
  to: string,
  {
    name,
    schema,
    reply: replySchema,
  }: Pick<MessageDefinition<unknown, unknown, unknown, Reply>, 'name' | 'schema' | 'reply'>,
  input: unknown,
  signal: AbortSignal,
): Promise<Reply> {
  const value = await unlessAborted(toCheckedJson(schema, input, valueTitle(name)), signal);
  const home = await withRepair(() => checkCanReply(inbox, to, signal));
  const id = randomUUID();
  const request = toPayload({ type: 'sdk_request', name, value });
  const failure = (why: string, cause?: unknown) =>
    new TeamsError('REQUEST_FAILED', `The ${quote(name)} request to ${quote(to)} failed: ${why}`, {
      member: to,
      cause,
    });
  try {
    const reply = typedReplyOf((await replies.exchange(id, to, () => send(request, id), signal)).payload);
    if (!reply) throw failure('its reply is not in the format of a reply.');
    if (reply.error !== undefined) throw failure(reply.error);
    // With no schema, `Reply` is `undefined`.
    if (!replySchema) return undefined as Reply;
    const checked = validate(replySchema, reply.value, replyTitle(name)).catch((cause: unknown) => {
      throw failure(messageOf(cause), cause);
    });
    return await unlessAborted(checked, signal);
  } catch (error) {
    // The request is withdrawn even after a reply, since a bot that is killed before its ack would find it again.
    await withdraw(inbox.files, home, id, error);
    throw error;
  }
}
