import { TeamStore } from 'agent-teams-sdk';

const { members, tasks } = await new TeamStore().snapshot('review');
for (const { name, health, reason } of members) console.log(name, health, reason ?? '');
for (const { id, state, concern } of tasks) console.log(id, state, concern ?? '');
