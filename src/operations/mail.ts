import { TeamsError } from '../errors.js';
import { InboxClient, type SendOptions } from '../inbox/inbox-client.js';
import type { ReadOptions } from '../inbox/receive/message-filter.js';
import type { Receipt } from '../inbox/send/receipt.js';
import type { InboxMessage } from '../protocol/envelope.js';
import { PAYLOAD_TYPES } from '../protocol/messages/message-schema.js';
import type { Payload } from '../protocol/messages/message-types.js';
import { isStructured } from '../protocol/messages/parse-message.js';
import { findMember, suggestMembers } from '../protocol/members.js';
import { toFileName, USER } from '../protocol/names.js';
import type { TeamSummary } from '../teams/find-teams.js';
import type { TeamStore } from '../teams/team-store.js';
import { quote } from '../util/text.js';

/** The names of a team's inboxes: one for each member, and then every other inbox that exists. */
function inboxNames({ config, inboxes }: TeamSummary): string[] {
  const members = new Map(config?.members.map(({ name }) => [toFileName(name), name]));
  return [...members.values(), ...inboxes.filter((name) => !members.has(name))];
}

/** A client for an inbox that the team is known to have. The inbox of a mistyped name would simply seem empty. */
export function openInbox(store: TeamStore, team: TeamSummary, name: string): InboxClient {
  const names = inboxNames(team);
  if (name === USER || names.includes(name) || team.inboxes.includes(toFileName(name))) {
    return new InboxClient({ store, team: team.name, name });
  }
  const members = names.map((each) => findMember(team.config, each) ?? { name: each });
  const details = { hint: suggestMembers(name, members), team: team.name, member: name };
  throw new TeamsError('MEMBER_NOT_FOUND', `Team ${quote(team.name)} has no member or inbox ${quote(name)}.`, details);
}

/** A user's JSON as a payload to send, or `undefined` if it is not an object with a `type`. */
export function payloadFrom(value: unknown): Payload | undefined {
  if (!isStructured(value)) return undefined;
  // The send itself checks the fields of a type that the SDK knows.
  return PAYLOAD_TYPES.includes(value.type) ? (value as unknown as Payload) : { type: 'unknown', value };
}

/** Sends what a user or a model has given. */
export async function sendThrough(
  client: InboxClient,
  to: string,
  message: string | Payload,
  options?: SendOptions,
): Promise<Receipt> {
  const { team } = client;
  // Most often an empty text means that the program which was to produce it has failed.
  if (typeof message === 'string' && message.trim() === '') {
    throw new TeamsError('INVALID_INPUT', 'The message is empty, so nothing was sent.', { team, member: to });
  }
  return client.send(to, message, options);
}

type MailFilter = Omit<ReadOptions, 'where'> & { ids?: readonly string[] };

const withIdIn =
  (ids: readonly string[]) =>
  ({ id }: InboxMessage) =>
    ids.length === 0 || ids.includes(id);

/** Reads an inbox and marks nothing read. With `ids`, it gives only the messages that have one of them. */
export function readMail(client: InboxClient, { ids = [], ...filter }: MailFilter): Promise<InboxMessage[]> {
  return client.read({ ...filter, where: withIdIn(ids) });
}

/** Waits for an unread message that matches, and then gives all that do. It marks nothing read. */
export async function waitForMail(client: InboxClient, { timeoutMs, ...filter }: MailFilter): Promise<InboxMessage[]> {
  const { from, type, ids = [] } = filter;
  const deadline = performance.now() + (timeoutMs ?? Infinity);
  // Another reader may ack the message between the wait and the read.
  for (let left = timeoutMs; ; left &&= Math.max(1, Math.ceil(deadline - performance.now()))) {
    await client.waitFor({ from, type, where: withIdIn(ids) }, { timeoutMs: left });
    const messages = await readMail(client, { ...filter, unread: true });
    if (messages.length > 0) return messages;
  }
}

/** Archives the read messages of one inbox, or with no name, of all. It gives the number moved for each inbox. */
export async function archiveMail(store: TeamStore, team: TeamSummary, name?: string): Promise<Map<string, number>> {
  const moved = new Map<string, number>();
  for (const each of name === undefined ? inboxNames(team) : [name]) {
    moved.set(each, await openInbox(store, team, each).archive());
  }
  return moved;
}
