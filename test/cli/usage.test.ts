import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/all-commands.js';
import { emptyRoot } from './support.js';

test.each([
  ['stauts', 'Did you mean "status"?'],
  ['task', 'Name a command: list, show'],
  ['task clam', 'Did you mean "claim"?'],
  ['send alice', 'Missing TEXT'],
  ['send alice two words', '"words" is one too many'],
  ['send alice -hello', 'goes after "--"'],
  ['send alice hi --ack', '"send" has no option --ack'],
  ['send alice hi --summary -x', '--summary=TEXT'],
  ['status --toString', 'Unknown option "--toString"'],
  ['status --team', '--team needs TEAM'],
  ['status --team=', '--team needs TEAM'],
  ['team delete review --force=no', '--force takes no value'],
  ['team delete', 'Name the team'],
  ['team join bot --team review', 'A member goes in --as'],
  ['task claim --lease 60', 'with its unit'],
  ['task claim --lease 0s', 'with its unit'],
  [['task', 'claim', ''], 'Missing ID'],
  ['task list --status done', 'pending, in_progress, completed'],
  ['task done 1 --result a --result-json 1', 'not both'],
  ['inbox --last 1.5', 'whole number'],
  ['inbox --ack --archived', 'not both'],
])('%s is wrong usage, and does nothing', async (argv, hint) => {
  const { root, run, json } = emptyRoot();
  expect(await run(argv)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(hint) });
  expect(await json(argv)).toEqual({ exit: 2, code: 'USAGE', message: expect.stringContaining(hint) });
  expect(readdirSync(root)).toEqual([]);
});

test('an option with no value does not swallow the --json after it', async () => {
  expect(JSON.parse((await emptyRoot().run('status --team --json')).stderr)).toMatchObject({ code: 'USAGE' });
});

test.each(COMMANDS)('$name has help and a place in the manual, and its examples are right usage', async (command) => {
  const { run, start } = emptyRoot();
  const { code, stdout } = await run(`${command.name} -h`);
  expect(code).toBe(0);
  expect((await run('help')).stdout).toContain(command.summary);
  const manual = readFileSync('docs/command.md', 'utf8');
  for (const word of [`\`${command.name}`, ...(command.options ?? []).map((name) => `--${name}`)]) {
    expect(manual).toContain(word);
  }
  for (const example of command.examples) {
    expect(stdout).toContain(example);
    const line = example.replace(/^.*agent-teams | < .*$/g, '');
    const argv = line.match(/"[^"]*"|'[^']*'|\S+/g).map((word) => word.replace(/^["']|["']$/g, ''));
    const running = start(argv, { stdin: 'text' });
    if (command.name === 'watch') await running.stderr.shows('atching').then(running.interrupt);
    expect((await running.ended).code).not.toBe(2);
  }
});

test("a group's help lists only its commands", async () => {
  const { stdout } = await emptyRoot().run('team --help');
  expect(stdout).toContain('team join');
  expect(stdout).not.toContain('task claim');
});
