import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

const session = readFileSync('test/release/0.1.0/commands.txt', 'utf8')
  .split('\n')
  .filter((line) => line !== '' && !line.startsWith('#'))
  .map((line) => line.split(' => '));

async function run(bin, args) {
  const child = spawn(process.execPath, [bin, ...args], { stdio: ['ignore', 'pipe', 'pipe'] });
  onTestFinished(() => void child.kill());
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (output[name] += chunk));
  // `watch` runs until it is interrupted.
  child.stderr.on('data', () => /^\{"watching".*\n/m.test(output.stderr) && child.kill('SIGINT'));
  const [code] = await once(child, 'close');
  return { code, ...output };
}

async function replaySession(bin) {
  const root = scratchFolder();
  for (const [line, expected] of session) {
    const { code, stdout, stderr } = await run(bin, ['--root', root, '--json', ...line.split(' ')]);
    expect(code, `${line}: ${stderr}`).toBe(0);
    if (expected)
      expect({ printed: JSON.parse(stdout || stderr) }, line).toMatchObject({ printed: JSON.parse(expected) });
  }
}

it('every command and flag of 0.1.0 still does what it did', () => replaySession('dist/cli/bin.js'));

it('the replay fails on a build that has dropped a flag', async () => {
  const copy = scratchFolder();
  for (const name of ['package.json', 'dist']) cpSync(name, join(copy, name), { recursive: true });
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'), 'junction');
  for (const name of readdirSync('dist', { recursive: true }).filter((each) => /\.c?js$/.test(each))) {
    const file = join(copy, 'dist', name);
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('agent-type', 'agent-kind'));
  }
  await expect(replaySession(join(copy, 'dist/cli/bin.js'))).rejects.toThrow(/Unknown option.*--agent-type/);
});
