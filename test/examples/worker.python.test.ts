import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { InboxClient, TaskQueue, TeamStore } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';

test('the Python worker does the tasks in order, and reports results and failures', async () => {
  const [root, cwd] = [scratchFolder(), scratchFolder()];
  const source = readFileSync('examples/worker.py', 'utf8');
  writeFileSync(join(cwd, 'worker.py'), source);
  writeFileSync(join(cwd, 'né.txt'), 'a\nb\nc\n');
  const store = new TeamStore({ root });
  execFileSync(process.execPath, [resolve('dist/cli/bin.js'), '--root', root, 'team', 'create', 'review'], { cwd });
  const tasks = new TaskQueue({ store, team: 'review' });
  await tasks.createMany([
    { key: 'a', subject: 'Count second', description: 'missing.txt', blockedBy: ['b'], maxAttempts: 1 },
    { key: 'b', subject: 'Count first', description: 'né.txt' },
  ]);

  // The command line is the one that the example itself gives.
  const [, line] = /agent-teams (run .*)/.exec(source);
  const words = line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ''));
  const run = spawn(process.execPath, [resolve('dist/cli/bin.js'), '--root', root, ...words], { cwd });
  onTestFinished(() => void run.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) run[name].on('data', (bytes) => (output[name] += bytes));

  await expect
    .poll(() => tasks.list())
    .toMatchObject([
      { failed: true, failure: { by: 'py-worker', error: expect.stringMatching(/FileNotFoundError.*missing\.txt/) } },
      { status: 'completed', owner: 'py-worker', result: { lines: 3 } },
    ]);
  const user = new InboxClient({ store, team: 'review', name: 'user' });
  await user.send('py-worker', 'What do you do?');
  await expect.poll(() => user.read()).toMatchObject([{ body: expect.stringContaining('"Count ..."') }]);

  run.kill('SIGINT');
  expect(await once(run, 'close')).toEqual([0, null]);
  expect(output).toEqual({
    stdout: 'py-worker has left review (closed).\n',
    stderr: expect.stringMatching(
      /^py-worker has joined .*\nTask 2: done.\nTraceback[^]*\nTask 1: failed. [^]*\nA message from user: done.\n$/,
    ),
  });
});
