import { InboxClient, TeamsError, type InboxMessage, type Payload, type TeamSummary } from '../../index.js';
import { PAYLOAD_TYPES } from '../../protocol/messages/message-schema.js';
import { toFileName, USER } from '../../protocol/names.js';
import { suggestNames } from '../../util/near-names.js';
import { isObject } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import { UsageError } from '../args.js';
import type { Command, Context } from '../command.js';
import { inboxNames, pickTeam, summaryOf } from '../pick-team.js';
import { localTime, messageLines } from '../render/show-message.js';
import { bold, counted, dim, styled } from '../render/styled-text.js';

/** Reading the inbox of a typo would look like having no mail. */
function checkInbox(team: TeamSummary, name: string): string {
  const names = inboxNames(team);
  if (name === USER || names.includes(name) || team.inboxes.includes(toFileName(name))) return name;
  const message = `Team ${quote(team.name)} has no member or inbox ${quote(name)}. ${suggestNames(name, names)}`;
  throw new TeamsError('MEMBER_NOT_FOUND', message);
}

async function messageFrom({ args, input }: Context, given: string): Promise<string | Payload> {
  if (!args.has('payload')) {
    const text = await input.text(given);
    // Most often the program before the pipe has failed.
    if (text.trim() === '') throw new TeamsError('INVALID_INPUT', 'The message is empty, so nothing was sent.');
    return text;
  }
  const value = await input.json(given, '--payload');
  if (!isObject(value) || typeof value.type !== 'string')
    throw new UsageError('--payload needs an object with a "type".');
  // `send` checks the fields of a type that it knows.
  return PAYLOAD_TYPES.includes(value.type) ? (value as unknown as Payload) : { type: 'unknown', value };
}

export const send: Command = {
  name: 'send',
  operands: ['TO', 'TEXT'],
  options: ['summary', 'id', 'payload'],
  summary: 'Send a message; a TEXT of - reads stdin',
  details: 'TO is a member, or user. Sending an --id that is still in the inbox adds nothing.',
  examples: [
    'agent-teams send alice "Please look at the failing test"',
    'git diff | agent-teams send alice - --summary "The diff"',
    'agent-teams send --as bot -- team-lead "-1 from me"',
  ],
  async run(context, to, text) {
    const { args, store, me, out } = context;
    const team = await pickTeam(context);
    const message = await messageFrom(context, text);
    const client = new InboxClient({ store, team, name: me });
    const receipt = await client.send(to, message, { summary: args.get('summary'), id: args.get('id') });
    // Closing checks once more that the message was not overwritten.
    await client.close();
    await out.print(receipt, () => [[`Sent to ${to} in ${team}.`]]);
  },
};

export const inbox: Command = {
  name: 'inbox',
  operands: ['[NAME]'],
  options: ['ack', 'unread', 'from', 'type', 'id', 'last', 'archived'],
  summary: 'Show an inbox; only --ack consumes it',
  details: 'NAME defaults to --as. A message that you ack is never delivered to the member whose inbox it is.',
  examples: ['agent-teams inbox team-lead --last 5', 'agent-teams inbox bot --ack --json'],
  async run(context, name = context.me) {
    const { args, store, out } = context;
    args.refuseBoth('ack', 'archived');
    const ids = args.all('id');
    const unread = args.has('unread') || args.has('ack');
    const filter = {
      unread,
      archived: args.has('archived'),
      from: args.get('from'),
      type: args.has('type') ? (args.choices('type', PAYLOAD_TYPES) as Payload['type'][]) : undefined,
      last: args.count('last'),
      where: ({ id }: InboxMessage) => ids.length === 0 || ids.includes(id),
    };
    const team = await summaryOf(store, await pickTeam(context));
    const client = new InboxClient({ store, team: team.name, name: checkInbox(team, name) });
    const messages = await client.read(filter);
    const isShown = await out.print(messages, (width) =>
      messages.flatMap((message) => {
        const { timestamp, from, read } = message;
        const color = team.config?.members.find((member) => member.name === from)?.color ?? message.color;
        const head = [dim(localTime(timestamp)), read ? dim(' read   ') : bold(' unread '), styled(color, from)];
        return messageLines(head, message, width);
      }),
    );
    if (messages.length === 0) out.remark(`No ${unread ? 'unread ' : ''}messages for ${name} in ${team.name}.`);
    // Only now, so that a message which could not be printed stays unread.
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
  async run(context, ...only) {
    const { store, out } = context;
    const team = await summaryOf(store, await pickTeam(context));
    const moved: [string, number][] = [];
    for (const name of only.length > 0 ? only : inboxNames(team)) {
      moved.push([name, await new InboxClient({ store, team: team.name, name: checkInbox(team, name) }).archive()]);
    }
    const lines = moved.flatMap(([name, count]) =>
      count ? [[`Archived ${counted(count, 'message')} of ${name}.`]] : [],
    );
    await out.print(Object.fromEntries(moved), () => (lines.length > 0 ? lines : [['Nothing was archived.']]));
  },
};
