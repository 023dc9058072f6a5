// A bot that checks the syntax of the file that a task names: node examples/bot.js ROOT TEAM
// ROOT is the folder that holds teams/ and tasks/. For your own Claude Code that is ~/.claude.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Teammate, TeamStore } from 'agent-teams-sdk';

const [root, team] = process.argv.slice(2);
if (!team) throw new Error('Usage: node examples/bot.js ROOT TEAM');

await new Teammate({
  store: new TeamStore({ root }),
  team,
  name: 'syntax-bot',
  claim: (task) => task.subject.startsWith('Check '),
  async onTask({ subject }, { signal }) {
    const file = subject.replace(/^Check /, '');
    await promisify(execFile)(process.execPath, ['--check', '--', file], { signal });
    return `${file} parses`;
  },
  onMessage: (message, { reply }) => reply('Create a task called "Check FILE" and I will take it.'),
}).run();
