import { spawn } from 'node:child_process';
import { launchCommand, TeamStore } from 'agent-teams-sdk';

const store = new TeamStore();
await store.create('review');
const { command, args, env, cwd } = launchCommand({ store, team: 'review', name: 'team-lead' });
spawn(command, args, { env, cwd, stdio: 'inherit' });
