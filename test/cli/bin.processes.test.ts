import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import { reviewTeam } from './support.js';

const bin = resolve('dist/cli/bin.js');
const run = (args, input) => spawnSync(process.execPath, [bin, ...args], { input, encoding: 'utf8', maxBuffer: 1e8 });

async function watching(root) {
  const child = spawn(process.execPath, [bin, 'watch', '--root', root]);
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child.stderr, 'data');
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  return { child, ended: once(child, 'close').then(([code]) => ({ code, stderr })) };
}

test('it runs through a link, as npm installs it, and knows its version', () => {
  const link = join(scratchFolder(), 'agent-teams');
  symlinkSync(bin, link);
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(spawnSync(link, ['--version'], { encoding: 'utf8' }).stdout).toBe(`${version}\n`);
});

test('a text far larger than a pipe goes in and comes out whole, and the exit codes are 0, 1 and 2', async () => {
  const { root } = await reviewTeam();
  const text = 'é'.repeat(400_000);
  expect(run(['send', 'alice', '-', '--root', root], text).status).toBe(0);
  expect(JSON.parse(run(['inbox', 'alice', '--json', '--root', root]).stdout)[0].body).toBe(text);
  expect(run(['inbox', 'eve', '--root', root]).status).toBe(1);
  expect(run(['inbocks', '--root', root]).status).toBe(2);
});

test('a closed pipe ends watch quietly', async () => {
  const { root, inboxOf } = await reviewTeam();
  const { child, ended } = await watching(root);
  await once(child.stdout.destroy(), 'close');
  await inboxOf('bob').send('alice', 'hi');
  expect(await ended).toEqual({ code: 0, stderr: '' });
});

test.each(['SIGINT', 'SIGTERM'])('%s ends watch quietly', async (signal) => {
  const { child, ended } = await watching((await reviewTeam()).root);
  child.stdout.resume();
  child.kill(signal);
  expect(await ended).toEqual({ code: 0, stderr: '' });
});

test('a signal ends any other command by an exit, which lets it release its locks', async () => {
  const { root } = await reviewTeam();
  const child = spawn(process.execPath, [bin, 'send', 'alice', '-', '--root', root]);
  onTestFinished(() => void child.kill('SIGKILL'));
  // More than a pipe holds, so the write ends only once the command is reading.
  await new Promise((resolve) => child.stdin.write('x'.repeat(1_000_000), resolve));
  child.kill('SIGTERM');
  expect(await once(child, 'close')).toEqual([143, null]);
});
