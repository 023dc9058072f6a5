import { TeamLead } from 'agent-teams-sdk';
import { createFakeTeam, scriptedRuntime } from 'agent-teams-sdk/testing';

const fake = await createFakeTeam({ bots: ['team-lead'] });
const lead = new TeamLead({ store: fake.store, team: fake.team, onPermission: () => false });
await lead.start();
const runtime = scriptedRuntime({
  async onTurn(turn, { requestPermission }) {
    const { approved } = await requestPermission({ toolName: 'Bash', input: { command: 'npm publish' } });
    return approved ? 'Published' : 'Not allowed';
  },
});
await lead.spawn({ name: 'alice', runtime });
console.log(await lead.ask('alice', 'Publish the package.')); // Not allowed
await lead.close();
await fake.close();
