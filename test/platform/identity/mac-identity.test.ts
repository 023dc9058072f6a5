// No Mac runs these tests: its programs and its host name are injected, and the processes are real.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../support/scratch.js';

const mac = vi.hoisted(() => ({ name: '', uuid: '', start: '', calls: 0 }));
vi.mock('node:os', async (original) => ({ ...(await original()), hostname: () => mac.name }));
vi.mock('node:fs', async (original) => {
  const fs = await original();
  const withoutProc = (read) => (path, options) => read(String(path).startsWith('/proc/') ? '' : path, options);
  return { ...fs, readFileSync: withoutProc(fs.readFileSync), readlinkSync: withoutProc(fs.readlinkSync) };
});
vi.mock('node:child_process', async (original) => ({
  ...(await original()),
  execFileSync(program) {
    mac.calls++;
    if (!mac.uuid) throw new Error('Operation not permitted');
    return program === '/bin/ps' ? `${mac.start}    \n` : `  {\n    "IOPlatformUUID" = "${mac.uuid}"\n  }\n`;
  },
}));

const { platform } = process;
beforeEach(() => {
  Object.assign(mac, { name: 'home.local', uuid: 'AAAA-1111', start: 'Mon Mar  2 10:00:00 2026', calls: 0 });
  Object.defineProperty(process, 'platform', { value: 'darwin' });
});
afterEach(() => void Object.defineProperty(process, 'platform', { value: platform }));

/** The modules as a newly started program has them. */
async function newProgram() {
  vi.resetModules();
  return {
    ...(await import('../../../src/platform/identity/process-identity.js')),
    ...(await import('../../../src/platform/processes/end-processes.js')),
    ...(await import('../../../src/platform/processes/known-process.js')),
  };
}

async function recordedChild() {
  const child = spawn('sleep', ['600'], { stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, identity: (await newProgram()).identityOfProcess(child.pid) };
}

test('a crash is seen after the host name has changed', async () => {
  const { child, identity } = await recordedChild();
  mac.name = 'office.example';
  const { livenessOf } = await newProgram();
  expect(livenessOf(identity)).toBe('alive');
  child.kill('SIGKILL');
  await once(child, 'exit');
  expect(livenessOf(identity)).toBe('dead');
});

test('a process can be ended after the host name has changed', async () => {
  const { child, identity } = await recordedChild();
  mac.name = 'office.example';
  await (await newProgram()).endProcesses([identity]);
  expect(child.signalCode).toBe('SIGTERM');
});

test('another Mac of the same name is not taken for this one, and the hardware id is not recorded', async () => {
  const { identity } = await recordedChild();
  expect(JSON.stringify(identity)).not.toContain(mac.uuid);
  mac.uuid = 'BBBB-2222';
  expect((await newProgram()).livenessOf(identity)).toBe('unknown');
});

test('a reused id is dead, and is not identified even while an earlier answer is kept', async () => {
  const { identity } = await recordedChild();
  const { livenessOf, isIdentified } = await newProgram();
  expect(livenessOf(identity)).toBe('alive');
  mac.start = 'Mon Mar  2 11:00:00 2026';
  expect(await isIdentified(identity)).toBe(false);
  expect((await newProgram()).livenessOf(identity)).toBe('dead');
});

test('a record with only a host name holds if it was made while this machine had that name', async () => {
  const { livenessOf } = await newProgram();
  const record = { pid: process.pid, pidSpace: 'home.local', claimedAt: Date.now() };
  expect(livenessOf(record)).toBe('alive');
  mac.name = 'office.example';
  expect(livenessOf(record)).toBe('alive');
  expect(livenessOf({ ...record, claimedAt: Date.now() + 60_000 })).toBe('unknown');
  expect(livenessOf({ ...record, pidSpace: 'elsewhere' })).toBe('unknown');
});

test('where the programs are forbidden, a live process is neither called dead nor identified', async () => {
  const { identity } = await recordedChild();
  mac.uuid = '';
  const { livenessOf, isIdentified } = await newProgram();
  expect(livenessOf(identity)).toBe('alive');
  expect(await isIdentified(identity)).toBe(false);
});

test('a program asks for its own identity only once', async () => {
  const { livenessOf, thisProcess } = await newProgram();
  for (let round = 0; round < 5; round++) expect(livenessOf(thisProcess())).toBe('alive');
  expect(mac.calls).toBe(2);
});

test('a record with no start time is dead once a younger process has its id', async () => {
  const record = (time) => ({ pid: process.pid, pidSpace: 'home.local', claimedAt: Date.parse(`2026-03-02T${time}Z`) });
  const { livenessOf, isIdentified } = await newProgram();
  expect(livenessOf(record('09:58:00'))).toBe('dead');
  // The clock may have been corrected.
  expect(livenessOf(record('09:59:30'))).toBe('alive');
  expect(livenessOf(record('10:00:01'))).toBe('alive');
  expect(await isIdentified(record('10:00:01'))).toBe(false);
});

test('creating several tasks runs no program', async () => {
  vi.resetModules();
  const { TaskQueue, TeamStore } = await import('../../../src/index.js');
  const tasks = new TaskQueue({ store: new TeamStore({ root: scratchFolder() }), team: 'list' });
  await tasks.createMany(['a', 'b'].map((key) => ({ key, subject: key })));
  expect(await tasks.list()).toHaveLength(2);
  expect(mac.calls).toBe(0);
  await tasks.close();
});
