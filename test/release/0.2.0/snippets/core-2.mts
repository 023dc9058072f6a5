import { build, InboxClient, TeamStore } from 'agent-teams-sdk';

const inbox = new InboxClient({ store: new TeamStore(), team: 'review', name: 'bot' });
await inbox.send('team-lead', 'Ready', { summary: 'bot is up' });

for await (const message of inbox.messages()) {
  const { payload, from, body } = message;
  if (payload.type === 'shutdown_request') {
    await inbox.send(from, build.shutdownApproved({ requestId: payload.requestId, from: 'bot' }));
  } else if (payload.type === 'text') {
    await inbox.send(from, `You said: ${body}`, { replyTo: message.id });
  }
  await inbox.ack(message);
  if (payload.type === 'shutdown_request') break;
}
