import { InboxClient } from '../../inbox/inbox-client.js';
import { archiveMail, openInbox, payloadFrom, readMail, sendThrough, waitForMail } from '../../operations/mail.js';
import { summaryOf } from '../../operations/pick-team.js';
import { PAYLOAD_TYPES } from '../../protocol/messages/message-schema.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import { counted } from '../../util/text.js';
import { UsageError } from '../args.js';
import type { Command, Context } from '../command.js';
import { localTime, messageLines } from '../render/show-message.js';
import { bold, dim, styled } from '../render/styled-text.js';
import { teamOf } from '../team-choice.js';

async function messageFrom({ args, input }: Context, given: string): Promise<string | Payload> {
  if (!args.has('payload')) return input.text(given);
  const payload = payloadFrom(await input.json(given, '--payload'));
  if (!payload) throw new UsageError('--payload needs an object with a "type".');
  return payload;
}

export const send: Command = {
  name: 'send',
  operands: ['TO', 'TEXT'],
  options: ['summary', 'id', 'reply-to', 'no-wake', 'payload'],
  summary: 'Send a message; a TEXT of - reads stdin',
  details: 'TO is a member, or user. Sending an --id that is still in the inbox adds nothing.',
  examples: [
    'agent-teams send alice "Please look at the failing test"',
    'git diff | agent-teams send alice - --summary "The diff"',
    'agent-teams send --as bot -- team-lead "-1 from me"',
  ],
  async run(context, to, text) {
    const { args, store, me, out } = context;
    const team = await teamOf(context);
    const message = await messageFrom(context, text);
    const client = new InboxClient({ store, team, name: me });
    const receipt = await sendThrough(client, to, message, {
      summary: args.get('summary'),
      id: args.get('id'),
      replyTo: args.get('reply-to'),
      wake: !args.has('no-wake'),
    });
    // Closing checks once more that the message was not overwritten.
    await client.close();
    await out.print(receipt, () => [[`Sent to ${to} in ${team}.`]]);
  },
};

export const inbox: Command = {
  name: 'inbox',
  operands: ['[NAME]'],
  options: ['ack', 'unread', 'from', 'type', 'id', 'last', 'archived', 'wait', 'timeout'],
  summary: 'Show an inbox; only --ack consumes it',
  details: 'NAME defaults to --as. A message that you ack is never delivered to the member whose inbox it is.',
  examples: ['agent-teams inbox team-lead --last 5', 'agent-teams inbox bot --ack --json'],
  async run(context, name = context.me) {
    const { args, store, out } = context;
    args.refuseBoth('ack', 'archived');
    args.refuseBoth('wait', 'archived');
    const timeoutMs = args.waitLimit();
    const unread = args.has('unread') || args.has('ack');
    const filter = {
      unread,
      archived: args.has('archived'),
      from: args.get('from'),
      type: args.has('type') ? (args.choices('type', PAYLOAD_TYPES) as Payload['type'][]) : undefined,
      last: args.count('last'),
      ids: args.all('id'),
    };
    const team = await summaryOf(store, await teamOf(context, { isReading: !args.has('ack') }));
    const client = openInbox(store, team, name);
    const messages = await (args.has('wait')
      ? waitForMail(client, { ...filter, timeoutMs })
      : readMail(client, filter));
    const isShown = await out.print(messages, (width) =>
      messages.flatMap((message) => {
        const { timestamp, from, read } = message;
        const color = team.config?.members.find((member) => member.name === from)?.color ?? message.color;
        const head = [dim(localTime(timestamp)), read ? dim(' read   ') : bold(' unread '), styled(color, from)];
        return messageLines(head, message, width);
      }),
    );
    if (messages.length === 0) out.remark(`No ${unread ? 'unread ' : ''}messages for ${name} in ${team.name}.`);
    // The messages are marked after they are printed, so that one which could not be printed stays unread.
    if (!args.has('ack') || !isShown || messages.length === 0) return;
    await client.ack(messages);
    out.remark(`Marked ${counted(messages.length, 'message')} read.`);
  },
};

export const archive: Command = {
  name: 'archive',
  operands: ['[NAME]'],
  summary: 'Move read messages out of one inbox, or of all',
  details: '"inbox --archived" still shows them. An inbox of Claude Code is left alone while it has unread mail.',
  examples: ['agent-teams archive', 'agent-teams archive team-lead'],
  async run(context, only?: string) {
    const { store, out } = context;
    const team = await summaryOf(store, await teamOf(context));
    const moved = await archiveMail(store, team, only);
    const lines = [...moved].flatMap(([name, count]) =>
      count ? [[`Archived ${counted(count, 'message')} of ${name}.`]] : [],
    );
    await out.print(Object.fromEntries(moved), () => (lines.length > 0 ? lines : [['Nothing was archived.']]));
  },
};
