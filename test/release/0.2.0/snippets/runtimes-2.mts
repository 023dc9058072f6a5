import { Teammate, TeamStore } from 'agent-teams-sdk';
import { command } from 'agent-teams-sdk/runtimes';

const runtime = command({ command: 'python3', args: ['worker.py'], output: 'json' });
await new Teammate({ store: new TeamStore(), team: 'review', name: 'counter', claim: () => true, runtime }).run();
