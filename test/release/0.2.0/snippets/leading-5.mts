import { TeamLead } from 'agent-teams-sdk';
import { createFakeTeam } from 'agent-teams-sdk/testing';

const fake = await createFakeTeam({ members: ['alice'], bots: ['team-lead'] });
fake.member('alice').start({ onMessage: () => 'pong' });
const lead = new TeamLead({ store: fake.store, team: fake.team });
await lead.start();
console.log(await lead.ask('alice', 'ping')); // pong
await lead.close();
await fake.close();
