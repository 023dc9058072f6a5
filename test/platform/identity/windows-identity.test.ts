// No Windows runs these tests: its table of processes, its signals and its refusal to open a held file are injected.
import { EventEmitter } from 'node:events';
import { mkdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { scratchFolder } from '../../support/scratch.js';

const HOUR = 3_600_000;
const windows = vi.hoisted(() => ({
  rows: [],
  held: [],
  services: [],
  killed: [],
  listings: 0,
  isForbidden: false,
  list() {
    windows.listings++;
    if (windows.isForbidden) throw new Error('This program is blocked by group policy');
    const fileTime = (ms) => BigInt(ms + 11_644_473_600_000) * 10_000n;
    return windows.rows.map(([pid, parent, start]) => `${pid} ${parent} ${fileTime(start)}\r\n`).join('');
  },
}));
const failure = (code) => Object.assign(new Error(code), { code });

vi.mock('node:os', async (original) => ({ ...(await original()), uptime: () => 2 * 3600 }));
vi.mock('node:child_process', async (original) => ({ ...(await original()), execFileSync: windows.list }));
vi.mock('../../../src/platform/processes/run-program.js', () => ({
  runProgram: async () => ({ stdout: windows.list() }),
}));
vi.mock('node:fs', async (original) => {
  const fs = await original();
  const openSync = (path, ...rest) => {
    if (windows.held.some((name) => String(path).endsWith(name))) throw failure('EBUSY');
    return fs.openSync(path, ...rest);
  };
  return { ...fs, openSync };
});

function kill(pid, signal) {
  if (!windows.rows.some(([id]) => id === pid)) throw failure('ESRCH');
  if (windows.services.includes(pid)) throw failure('EPERM');
  if (signal === 0) return true;
  windows.killed.push(pid);
  windows.rows = windows.rows.filter(([id]) => id !== pid);
  return true;
}

const { platform } = process;
let now, sdk;
beforeEach(async () => {
  Object.assign(windows, { rows: [], held: [], services: [], killed: [], listings: 0, isForbidden: false });
  vi.resetModules();
  sdk = {
    ...(await import('../../../src/platform/identity/process-identity.js')),
    ...(await import('../../../src/platform/processes/process-tree.js')),
    ...(await import('../../../src/platform/processes/end-processes.js')),
    ...(await import('../../../src/platform/processes/known-process.js')),
  };
  now = Date.now();
  vi.spyOn(process, 'kill').mockImplementation(kill);
  Object.defineProperty(process, 'platform', { value: 'win32' });
});
afterEach(() => {
  Object.defineProperty(process, 'platform', { value: platform });
  vi.restoreAllMocks();
});

const older = (claimedAt) => ({ pid: 40, pidSpace: hostname(), claimedAt });
const recorded = (startTime) => ({ ...older(startTime + 500), startTime });
const endTree = async (root) => sdk.endProcesses(await sdk.processTreeOf(root));

test('a process that holds its sign of life is alive, and the system is not asked', () => {
  windows.rows = [[40, 1, now - HOUR]];
  windows.held = [`agent-teams-process-40-${now - HOUR}`];
  expect(sdk.livenessOf(recorded(now - HOUR))).toBe('alive');
  expect(windows.listings).toBe(0);
});

test("another user's process, whose sign of life is out of sight, is alive after one question", () => {
  windows.rows = [[40, 1, now - HOUR - 300]];
  for (let round = 0; round < 3; round++) expect(sdk.livenessOf(recorded(now - HOUR))).toBe('alive');
  expect(windows.listings).toBe(1);
});

test('a process whose id a younger one has is dead, and the younger one gets no signal', async () => {
  windows.rows = [[40, 1, now - HOUR + 1000]];
  expect(sdk.livenessOf(recorded(now - HOUR))).toBe('dead');
  await endTree(recorded(now - HOUR));
  await sdk.endProcesses([recorded(now - HOUR)]);
  expect(windows.killed).toEqual([]);
});

test('a holder that seems far older, as after the clock was set back, gets no signal', async () => {
  windows.rows = [[40, 1, now - 2 * HOUR]];
  await sdk.endProcesses([recorded(now - HOUR)]);
  expect(windows.killed).toEqual([]);
});

test('a record with no start time is checked once it is older than the boot, or a service has its id', () => {
  windows.rows = [[40, 1, now - 1000]];
  expect(sdk.livenessOf(older(now - HOUR))).toBe('alive');
  expect(windows.listings).toBe(0);
  expect(sdk.livenessOf(older(now - 3 * HOUR))).toBe('dead');
  windows.services = [40];
  expect(sdk.livenessOf(older(now - HOUR))).toBe('dead');
  expect(sdk.livenessOf(older(now - 500))).toBe('alive');
});

test('a record with no start time never leads to a signal', async () => {
  windows.rows = [[40, 1, now - HOUR]];
  await sdk.endProcesses([older(now - HOUR + 500)]);
  expect(windows.killed).toEqual([]);
});

test('a recorded process is ended with its descendants, including one that began after they were found', async () => {
  windows.rows = [
    [40, 1, now - HOUR],
    [44, 40, now - 2 * HOUR],
    [48, 40, now - 1000],
  ];
  const tree = await sdk.processTreeOf(recorded(now - HOUR));
  windows.rows.push([52, 48, now]);
  await sdk.endProcesses(tree);
  expect(windows.killed).toEqual([40, 48, 52]);
});

test('where PowerShell is forbidden, no live id is called dead, and only a child is ended', async () => {
  windows.isForbidden = true;
  windows.rows = [
    [40, 1, now],
    [60, 1, now],
    [64, 60, now],
  ];
  expect(sdk.livenessOf(recorded(now - HOUR))).toBe('alive');
  await endTree(recorded(now - HOUR));
  await endTree(await sdk.identifyChild(Object.assign(new EventEmitter(), { pid: 60 }), now));
  expect(windows.killed).toEqual([60]);
});

/** The id 60 was a child's from 5 s ago until now. Strangers had it before, and have it since. */
const afterExit = () => [
  [61, 60, now - HOUR],
  [62, 60, now - 3000],
  [63, 62, now - 2000],
  [60, 1, now + HOUR],
  [64, 60, now + HOUR],
];

test("what an exited child started is ended, and the children of its id's other holders are not", async () => {
  const child = Object.assign(new EventEmitter(), { pid: 60 });
  const root = await sdk.identifyChild(child, now - 5000);
  child.emit('exit');
  windows.rows = afterExit();
  await endTree(root);
  expect(windows.killed).toEqual([62, 63]);
});

test('a child is identified until it exits, and an id alone never is', async () => {
  windows.rows = [[60, 1, now + HOUR]];
  const child = Object.assign(new EventEmitter(), { pid: 60 });
  const known = await sdk.identifyChild(child, now);
  expect([await sdk.isIdentified(known), await sdk.isIdentified({ pid: 60 })]).toEqual([true, false]);
  child.emit('exit');
  expect(await sdk.isIdentified(known)).toBe(false);
});

test('the guard ends the same processes', async () => {
  windows.rows = afterExit();
  const family = { roots: [{ pid: 60, claimedAt: now - 4990 }], life: { from: now - 5000, until: now } };
  const stdin = Readable.from([`${JSON.stringify([family])}\n`]);
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(stdin);
  vi.spyOn(process, 'on').mockReturnValue(process);
  await import('../../../src/platform/processes/guard-program.js');
  await expect.poll(() => windows.killed).toEqual([62, 63]);
});

test('a device cannot name a new task list, and a list that has such a name still opens', async () => {
  const { TaskQueue, TeamStore } = await import('../../../src/index.js');
  const root = scratchFolder();
  const tasks = new TaskQueue({ store: new TeamStore({ root }), team: 'nul' });
  await expect(tasks.create({ subject: 'a' })).rejects.toMatchObject({ code: 'INVALID_NAME' });
  mkdirSync(join(root, 'tasks', 'nul'), { recursive: true });
  expect(await tasks.create({ subject: 'a' })).toMatchObject({ id: '1' });
  await tasks.close();
});
