import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { TaskQueue, TeamStore } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';

test('the Python worker does the tasks in order, and reports results and failures', async () => {
  const [root, cwd] = [scratchFolder(), scratchFolder()];
  const link = `#!/bin/sh\nexec "${process.execPath}" "${resolve('dist/cli/bin.js')}" "$@"\n`;
  writeFileSync(join(cwd, 'agent-teams'), link, { mode: 0o755 });
  writeFileSync(join(cwd, 'né.txt'), 'a\nb\nc\n');
  const store = new TeamStore({ root });
  await store.create('review');
  const tasks = new TaskQueue({ store, team: 'review' });
  await tasks.createMany([
    { key: 'a', subject: 'Second', description: 'missing.txt', blockedBy: ['b'], maxAttempts: 1 },
    { key: 'b', subject: 'First', description: 'né.txt' },
  ]);

  const env = { ...process.env, PATH: cwd + delimiter + process.env.PATH };
  const run = spawnSync('python3', [resolve('examples/worker.py'), '--root', root], { cwd, env, encoding: 'utf8' });

  expect(run).toMatchObject({ status: 0, stderr: '', stdout: 'done 2\nfailed 1\n' });
  expect(await tasks.list()).toMatchObject([
    { failed: true, failure: { by: 'py-worker', error: expect.stringContaining('missing.txt') } },
    { status: 'completed', owner: 'py-worker', result: { lines: 3 } },
  ]);
});
