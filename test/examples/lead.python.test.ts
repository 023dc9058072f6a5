import { execFile, spawn } from 'node:child_process';
import { copyFileSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { TeamStore } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';

test('the Python lead takes its graph to the end, and a second run needs no worker', async () => {
  const [root, cwd] = [scratchFolder(), scratchFolder()];
  for (const name of ['lead.py', 'worker.py']) copyFileSync(join('examples', name), join(cwd, name));
  const textOf = (name) => readFileSync(join(cwd, name), 'utf8');
  // The command lines are those that the example itself gives.
  const [serve, work] = [...textOf('lead.py').matchAll(/agent-teams (.*)/g)].map(([, line]) => [
    resolve('dist/cli/bin.js'),
    ...['--root', root],
    ...line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', '')),
  ]);
  const lead = () => {
    const run = promisify(execFile)('python3', ['lead.py', process.execPath, ...serve], { cwd });
    onTestFinished(() => void run.child.kill());
    return run;
  };
  const first = lead();
  await expect.poll(() => new TeamStore({ root }).get('review')).toBeDefined();
  const worker = spawn(process.execPath, work, { cwd, stdio: 'ignore' });
  onTestFinished(() => void worker.kill('SIGKILL'));

  const lines = (name) => textOf(name).split('\n').length - 1;
  const stdout = `1 completed {'lines': ${lines('worker.py')}}\n2 completed {'lines': ${lines('lead.py')}}\n`;
  expect(await first).toEqual({ stdout, stderr: '' });
  worker.kill('SIGKILL');
  expect((await lead()).stdout).toBe(stdout);
});
