import { TeamStore } from 'agent-teams-sdk';

const store = new TeamStore();
const team = await store.find({ cwd: process.cwd() }); // the Claude Code session in this folder
if (team) await store.addMember(team.name, { name: 'bot' });
