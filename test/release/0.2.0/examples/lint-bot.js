import { spawnSync } from 'node:child_process';
import { Teammate, TeamStore } from 'agent-teams-sdk';
const lint = (file = '') => spawnSync(process.execPath, ['-c', '--', file]).stderr.toString() || `${file} is clean`;
await new Teammate({
  store: new TeamStore(),
  name: 'lint-bot',
  description: "Checks a JavaScript file's syntax. Give it only the path, as a message or as a task's subject.",
  onMessage: ({ body }, { reply }) => reply(lint(body)),
  onTask: ({ subject }) => lint(subject),
}).run();
