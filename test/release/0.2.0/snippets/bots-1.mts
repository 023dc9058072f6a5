import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Teammate, TeamStore } from 'agent-teams-sdk';

await new Teammate({
  store: new TeamStore(),
  team: 'review',
  name: 'lint-bot',
  claim: (task) => task.subject.startsWith('Lint'),
  onTask: async (task, { signal }) => (await promisify(execFile)('npx', ['eslint', '.'], { signal })).stdout,
  onMessage: (message, { reply }) => reply('Give me a task that starts with "Lint".'),
}).run();
