import { TeamLead, TeamStore } from 'agent-teams-sdk';

const lead = new TeamLead({ store: new TeamStore(), team: 'review' });
await lead.start();
await lead.interrupt('alice', 'Stop: do not touch schema.sql.');
