import type { InboxClient } from '../../inbox/inbox-client.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { predates } from '../../protocol/members.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import type { Member } from '../../protocol/team-config.js';

/** The summary of each message in which a lead tells Claude Code of a change to its tasks, or of a verdict's reason. */
export const LEAD_NOTICE_SUMMARY = 'Notice from the lead';

const ORDERS: Payload['type'][] = [
  'shutdown_request',
  'task_assignment',
  'mode_set_request',
  'plan_approval_response',
  'permission_response',
  'sandbox_permission_response',
];

const isOrder = ({ payload, summary }: InboxMessage) =>
  ORDERS.includes(payload.type) || summary === LEAD_NOTICE_SUMMARY;

/**
 * An inbox stays when its member leaves, so this acks the orders that an earlier holder of the name never read. It
 * returns the rest of that holder's unread mail.
 */
export async function dropOldOrders(inbox: InboxClient, member: Member): Promise<InboxMessage[]> {
  const old = (await inbox.read({ unread: true })).filter((message) => predates(message, member));
  await inbox.ack(old.filter(isOrder));
  return old.filter((message) => !isOrder(message));
}
