import { TeamLead, TeamStore } from 'agent-teams-sdk';

const lead = new TeamLead({
  store: new TeamStore(),
  team: 'review',
  onPermission: ({ tool_name, input }) => tool_name === 'Bash' && input.command === 'npm test',
});
await lead.start();
try {
  const alice = await lead.spawn({ name: 'alice' });
  console.log(`Watch her with: ${alice.attach}`);
  console.log(await lead.ask('alice', 'Run npm test, and tell me what fails.'));
  await lead.requestShutdown('alice', { timeoutMs: 60_000 });
} finally {
  await lead.close();
}
