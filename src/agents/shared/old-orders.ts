import type { InboxClient } from '../../inbox/inbox-client.js';
import { predates } from '../../protocol/members.js';
import type { Member } from '../../protocol/team-config.js';

/** An inbox stays when its member leaves. A request to shut down that an earlier holder of the name never read is void. */
export async function dropOldOrders(inbox: InboxClient, member: Member): Promise<void> {
  const requests = await inbox.read({ unread: true, type: 'shutdown_request' });
  await inbox.ack(requests.filter((request) => predates(request, member)));
}
