import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Teammate, TeamStore } from 'agent-teams-sdk';

function lint(file = '') {
  const input = readFileSync(file);
  const check = (args = ['--', file]) => spawnSync(process.execPath, ['-c', ...args], { input, encoding: 'utf8' });
  // In a package with no "type", Node passes any file that has an `import`. So the text is checked too.
  const [asFile, asScript, asModule] = [check(), check(['--input-type=commonjs']), check(['--input-type=module'])];
  const { status, stderr } = asFile.status !== 0 || asScript.status === 0 ? asFile : asModule;
  return status === 0 ? `${file} is clean` : stderr.replace('[stdin]', () => file);
}

await new Teammate({
  store: new TeamStore(),
  name: 'lint-bot',
  description: "Checks a JavaScript file's syntax. Give it only the path, as a message or as a task's subject.",
  onMessage: ({ body }, { reply }) => reply(lint(body.trim())),
  onTask: ({ subject }) => lint(subject),
}).run();
