import { InboxClient } from 'agent-teams-sdk';
import { createFakeTeam } from 'agent-teams-sdk/testing';

const fake = await createFakeTeam({ connected: true, bots: ['lint'] });
await new InboxClient({ store: fake.store, team: fake.team, name: 'lint' }).send('team-lead', '3 warnings');
await fake.lead.deliver();
console.log(fake.handOvers?.[0]?.shown[0]); // Mail from lint: 3 warnings
await fake.close();
