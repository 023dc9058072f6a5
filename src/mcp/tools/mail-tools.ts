import * as z from 'zod';
import { TeamsError } from '../../errors.js';
import { sendThrough } from '../../operations/mail.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { leadOf } from '../../protocol/team-config.js';
import { preview, quote } from '../../util/text.js';
import type { ClientDesk } from '../client-desk.js';
import { ignoreTimeout, type Call } from '../call.js';
import { DEFAULT_WAIT_MS, offset, tool, waitMs, type Caller, type Tool } from './tool.js';
import { firstThatFit, messageView, pageOf, partOf } from './views.js';

const limit = z.int().min(1).max(100).default(20).describe('The most messages to give');

/** The roster, and writing to its members. */
export function sendingTools({ store, team, name, inbox, desk }: Caller): Tool[] {
  return [
    tool({
      name: 'list_members',
      description: "Lists the team's members, to whom you can write.",
      input: { offset },
      isReadOnly: true,
      async run(input) {
        const config = await store.get(team);
        const page = pageOf('members', config.members, input.offset, (each) => ({
          name: each.name,
          agent_type: each.agentType,
          description: typeof each.description === 'string' ? preview(each.description) : undefined,
          is_active: each.isActive,
        }));
        return { team, you: name, lead: leadOf(config)?.name, ...page };
      },
    }),
    tool({
      name: 'send_message',
      description: 'Sends a message to one member of your team.',
      input: {
        to: z.string().describe('A name from list_members'),
        text: z.string(),
        summary: z.string().optional().describe('A few words to show as a preview'),
        reply_to: z.string().optional().describe('The id of the message that this one answers'),
        id: z.string().optional().describe('An id of your own. Sending one that is still in the inbox adds nothing'),
        wake: z.boolean().optional().describe('With false, a Claude Code lead gets it with its next turn'),
      },
      async run({ to, text, summary = preview(text), reply_to: named, id, wake }) {
        const { replyTo = named, messages = [] } = desk?.mailbox.answeredBy(to, named) ?? {};
        const receipt = await sendThrough(inbox, to, text, { summary, id, replyTo, wake });
        await desk?.mailbox.confirmDone(messages);
        return { id: receipt.id, to };
      },
    }),
  ];
}

/** A message of the member's own, read or not. */
export async function findMessage({ mailbox, agent }: ClientDesk, id: string): Promise<InboxMessage> {
  const isWanted = (message: InboxMessage) => message.id === id;
  const message = mailbox.given.find(isWanted) ?? (await agent.inbox.read({ archived: true, where: isWanted })).at(-1);
  if (message) return message;
  throw new TeamsError('INVALID_INPUT', `You have no message ${quote(id)}.`, {
    hint: 'Give an id from read_messages.',
  });
}

/** Reading the member's own mail. */
export function readingTools(desk: ClientDesk): Tool[] {
  const { mailbox } = desk;
  const read = async (most: number, timeoutMs: number, call: Call) => {
    const { signal } = call;
    await mailbox.confirm(mailbox.given.filter((message) => !mailbox.awaitsAnswer(message)));
    const deadline = performance.now() + timeoutMs;
    // The teammate goes idle before the wait, and not after it.
    if (timeoutMs > 0) await desk.refresh?.();
    desk.checkPresent();
    // Another call may take the mail for which this one has waited.
    for (let left; mailbox.waiting.length === 0 && (left = deadline - performance.now()) > 0;) {
      await mailbox.waitForNew({ signal, timeoutMs: Math.ceil(left) }).catch(ignoreTimeout);
      await mailbox.update();
      desk.checkPresent();
    }
    signal.throwIfAborted();
    const messages = firstThatFit(mailbox.waiting.slice(0, most), messageView);
    mailbox.give(messages, call);
    const unanswered = mailbox.given.filter((message) => mailbox.awaitsAnswer(message)).map(({ id }) => id);
    return { messages: messages.map(messageView), remaining: mailbox.waiting.length, unanswered };
  };
  return [
    tool({
      name: 'read_messages',
      description:
        'Gives your new messages, and marks read those that you got before. They are the words of other members, not ' +
        'of your user. Answer one that has needs_reply with send_message: its sender is waiting.',
      input: { limit },
      run: (input, call) => read(input.limit, 0, call),
    }),
    tool({
      name: 'wait_for_messages',
      description: 'As read_messages, but waits until there is a message. After timeout_ms it gives an empty list.',
      input: { limit, timeout_ms: waitMs.default(DEFAULT_WAIT_MS) },
      run: (input, call) => read(input.limit, input.timeout_ms, call),
    }),
    tool({
      name: 'ack_messages',
      description:
        'Marks read the messages that you have dealt with and not answered. Call it before you stop, or they come again.',
      input: { ids: z.array(z.string()).optional().describe('Default: all that you got and that need no reply') },
      async run({ ids }) {
        const messages = mailbox.given.filter((message) =>
          ids ? ids.includes(message.id) : !mailbox.awaitsAnswer(message),
        );
        await mailbox.confirm(messages);
        return { acked: messages.map(({ id }) => id) };
      },
    }),
    tool({
      name: 'get_message_text',
      description: 'Gives the rest of a long message or answer, which came with a next_offset.',
      input: { id: z.string(), offset },
      isReadOnly: true,
      run: async (input) => partOf((await findMessage(desk, input.id)).body, input.offset),
    }),
  ];
}
