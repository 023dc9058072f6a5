import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

const session = readFileSync('test/release/0.2.0/commands.txt', 'utf8')
  .split('\n')
  .filter((line) => line !== '' && !line.startsWith('#'))
  .map((line) => line.split(' => '));

/** The keys of a command's JSON that are gone on purpose. The changelog has the upgrade step for each. */
const BREAKS = { 'status --team crew': ['ready'] };

async function run(args) {
  const child = spawn(process.execPath, ['dist/cli/bin.js', ...args], { stdio: ['ignore', 'pipe', 'pipe'] });
  onTestFinished(() => void child.kill());
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (output[name] += chunk));
  // `watch` runs until it is interrupted.
  child.stderr.on('data', () => /^\{"watching".*\n/m.test(output.stderr) && child.kill('SIGINT'));
  const [code] = await once(child, 'close');
  return { code, ...output };
}

it('the commands and flags of 0.2.0 still do what they did', async () => {
  const root = scratchFolder();
  for (const [line, expected] of session) {
    const { code, stdout, stderr } = await run(['--root', root, '--json', ...line.split(' ')]);
    expect(code, `${line}: ${stderr}`).toBe(0);
    if (!expected) continue;
    const printed = JSON.parse(expected);
    for (const key of BREAKS[line] ?? []) delete printed[key];
    expect({ printed: JSON.parse(stdout || stderr) }, line).toMatchObject({ printed });
  }
});
