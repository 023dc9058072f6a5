import { Teammate, TeamStore } from 'agent-teams-sdk';

const store = new TeamStore();
const team = await store.find({ cwd: process.cwd() });
if (!team) throw new Error('No Claude Code session is running here.');
await new Teammate({ store, team: team.name, name: 'echo', onMessage: ({ body }, { reply }) => reply(body) }).run();
