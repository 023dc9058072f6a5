import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'tsup';
import { builtIn } from '../../../tsup.config.js';
import { expect, onTestFinished, test } from 'vitest';
import { identify } from '../../../src/platform/processes/known-process.js';
import { processTreeOf } from '../../../src/platform/processes/process-tree.js';
import { RuntimeChild } from '../../../src/runtimes/child/runtime-child.js';
import { scratchFolder } from '../../support/scratch.js';
import { aliveOf, PATIENT, stubbornFamily } from './support.js';

const STAY = 'setTimeout(() => {}, 120000);';
const never = new Promise(() => undefined);
const { signal } = new AbortController();

async function start(source, options = {}) {
  const child = await RuntimeChild.start({ command: process.execPath, args: ['-e', source], env: {}, ...options });
  onTestFinished(() => child.end());
  return child;
}

test('ending a child ends all that it started, and no other process', async () => {
  const family = stubbornFamily();
  const [child, other] = [await start(family.source), await start(STAY)];
  const processes = await family.started();
  await child.end();
  expect(aliveOf(processes)).toEqual([]);
  expect([child.hasEnded, other.hasEnded]).toEqual([true, false]);
});

test("ending a turn's processes spares the program and what ran before the turn", async () => {
  const [before, during] = [stubbornFamily(), stubbornFamily()];
  const child = await start(`${before.source} process.stdin.once('data', () => { ${during.others} });`);
  const spared = await before.started();
  const endTurn = await child.noteProcesses();
  child.write('go\n');
  const ended = await during.started(3);
  await endTurn();
  expect(aliveOf(ended)).toEqual([]);
  expect(aliveOf(spared)).toEqual(spared);
});

test('a killed host takes its children and its guard with it, also as one minified bundle', async () => {
  const family = stubbornFamily();
  const folder = scratchFolder();
  const options = { command: process.execPath, args: ['-e', family.source], env: {} };
  const entry = join(folder, 'host.js');
  const from = JSON.stringify(resolve('src/runtimes/child/runtime-child.ts'));
  writeFileSync(entry, `import { RuntimeChild } from ${from}; void RuntimeChild.start(${JSON.stringify(options)});`);
  const bundling = { config: false, silent: true, minify: true, keepNames: true, noExternal: [/./] };
  await build({ ...bundling, define: builtIn.define, entry: [entry], format: 'cjs', outDir: folder });
  const host = spawn(process.execPath, ['host.cjs'], { cwd: folder, stdio: 'ignore' });
  onTestFinished(() => void host.kill('SIGKILL'));
  const processes = await family.started();
  const tree = await processTreeOf(await identify(host.pid));
  host.kill('SIGKILL');
  await expect.poll(() => aliveOf([...processes, ...tree]), PATIENT).toEqual([]);
});

test('lines arrive whole, however their bytes are cut and whatever is printed between them', async () => {
  const values = [];
  const source = `const bytes = Buffer.from('{"a":"é"}\\r\\n\\nA banner\\n{ debug: 1 }\\n{"b":2}');
    process.stdout.write(bytes.subarray(0, 7)); setTimeout(() => process.stdout.write(bytes.subarray(7)), 50);`;
  const child = await start(source, { onJson: (value) => values.push(value) });
  expect(await child.failure).toBeUndefined();
  expect(values).toEqual([{ a: 'é' }, { b: 2 }]);
});

test.each([
  ['dies', 'process.exitCode = 3', 'exited with code 3'],
  ['exits', '', 'exited before it answered'],
  ['prints only words', `console.log('Welcome!')`, 'exited before it answered, after it printed "Welcome!"'],
  ['prints an endless line', `process.stdout.write('x'.repeat(4e7)); ${STAY}`, 'printed a line of more than 32 MiB'],
])('a program that %s at its start is named, with its stderr', async (_, source, problem) => {
  const child = await start(`console.error('\\x1b[31mPlease sign in\\x07'); ${source}`, { onJson: () => undefined });
  await expect(child.whileStarting(never, { signal })).rejects.toMatchObject({
    code: 'SPAWN_FAILED',
    message: `${JSON.stringify(process.execPath)} ${problem}. Its stderr ends with:\nPlease sign in`,
  });
});

test('a program that hangs at its start is ended, and only the end of a long stderr is quoted', async () => {
  const child = await start(`console.error('x'.repeat(1e6) + 'last words'); ${STAY}`);
  const identity = await identify(child.pid);
  await expect.poll(() => child.error('TIMEOUT', 'hangs').message, PATIENT).toContain('last words');
  const error = await child.whileStarting(never, { signal, timeoutMs: 10 }).catch((thrown) => thrown);
  expect(error.message).toMatch(
    /did not answer within 0.01 s of its start. Its stderr ends with:\n…x{1490}last words$/,
  );
  expect(aliveOf([identity])).toEqual([]);
});

test('a program that cannot start is named, with the cause', async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'plain'), '');
  writeFileSync(join(cwd, 'script'), '#!/no/such/interpreter\n', { mode: 0o755 });
  for (const [options, message] of [
    [{ command: 'no-such-agent' }, '"no-such-agent": it is not on PATH'],
    [{ command: 'python3 work.py' }, 'No shell is used'],
    [{ command: './plain', cwd }, 'it is not executable'],
    [{ command: './script', cwd }, '"./script": the interpreter that it names is missing'],
    [{ cwd: join(cwd, 'gone') }, 'is not a folder'],
  ]) {
    await expect(start('', options)).rejects.toMatchObject({
      code: 'SPAWN_FAILED',
      message: expect.stringContaining(message),
    });
  }
});
