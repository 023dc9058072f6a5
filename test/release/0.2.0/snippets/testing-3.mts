import { createFakeTeam } from 'agent-teams-sdk/testing';

const fake = await createFakeTeam({ members: ['alice'], tasks: ['Fix the build'] });
const alice = fake.member('alice');
fake.lead.start({ onPermission: (request) => request.tool_name !== 'Bash' });
alice.start({
  onTask: async () => `Bash: ${(await alice.requestPermission('Bash')).subtype}`,
  onShutdown: () => ({ approved: false, reason: 'Still busy' }),
});

const idle = await fake.waitForMessage({ type: 'idle_notification' });
console.log(idle.payload.result); // Bash: error
await fake.close();
