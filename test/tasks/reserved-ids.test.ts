import { spawnSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { doctor, TaskQueue } from '../../src/index.js';
import { memoryStorage } from '../../src/storage/memory-storage.js';
import { storeOn } from '../../src/teams/store-internals.js';
import { crewWorld, ids, withCode } from '../support/worlds.js';

const RECORD = 'tasks/crew/.reserved-2';

/** Task 1 exists, and another store creates `count` more. It is held up before it writes the task `heldAt`. */
async function heldCreateMany(count = 40, heldAt = 41) {
  const world = await crewWorld('memory');
  const tasks = world.tasks();
  await tasks.create({ subject: 'first' });
  let resume, fail, onHeld;
  const gate = new Promise((...settle) => ([resume, fail] = settle));
  const held = new Promise((resolve) => (onHeld = resolve));
  const step = (operation, path) => {
    if (operation !== 'write' || !path.includes(`/${heldAt}.json`)) return undefined;
    onHeld();
    return gate;
  };
  const store = storeOn((given) => memoryStorage({ fs: world.fs, step }, given), { root: world.root });
  const specs = Array.from({ length: count }, (_, index) => ({ key: `k${index}`, subject: 'many' }));
  const creating = new TaskQueue({ store, team: 'crew' }).createMany(specs);
  onTestFinished(async () => {
    resume();
    await creating.catch(() => undefined);
  });
  await held;
  return { world, tasks, creating, resume, fail };
}

test.each([
  ['create', (tasks, options) => tasks.create({ subject: 'after', blockedBy: ['41'] }, options)],
  ['update', (tasks, options) => tasks.update('1', { addBlockedBy: ['41'] }, options)],
])('an edge from %s to a reserved id holds, and is written only once its blocker has a file', async (_, addEdge) => {
  const { world, tasks, creating, resume } = await heldCreateMany();
  const adding = addEdge(tasks);
  await expect(addEdge(tasks, { timeoutMs: 100 })).rejects.toEqual(withCode('TIMEOUT', /task 41/));
  expect((await tasks.list()).flatMap(({ blockedBy }) => blockedBy)).toEqual([]);
  resume();
  const [{ id, blockedBy }] = await Promise.all([adding, creating]);
  expect(blockedBy).toEqual(['41']);
  expect((await tasks.get('41')).blocks).toEqual([id]);
  expect(ids(await tasks.ready())).not.toContain(id);
  expect(world.exists(RECORD)).toBe(false);
});

test.each([40, 2])('waitFor waits for a reserved id, in a createMany of %i', async (count) => {
  const { tasks, creating, resume } = await heldCreateMany(count, count + 1);
  const id = String(count + 1);
  const waiting = tasks.waitFor(id);
  await expect(tasks.waitFor(id, { timeoutMs: 100 })).rejects.toEqual(withCode('TIMEOUT'));
  resume();
  await creating;
  await tasks.complete(id);
  expect((await waiting).outcome).toBe('completed');
});

test('a task that was written and deleted counts as removed while its createMany still runs', async () => {
  const { tasks } = await heldCreateMany();
  await tasks.delete('2');
  expect((await tasks.waitFor('2')).outcome).toBe('removed');
  expect((await tasks.create({ subject: 'after', blockedBy: ['2'] })).blockedBy).toEqual([]);
});

const edited = (world, change) => world.write(RECORD, change(world.json(RECORD)));

test.each([
  ['fails', ({ fail, creating }) => (fail(new Error('disk full')), expect(creating).rejects.toThrow('disk full'))],
  [
    'dies',
    ({ world }) => {
      const { pid } = spawnSync(process.execPath, ['-e', '']);
      edited(world, (record) => ({ ...record, process: { ...record.process, pid } }));
    },
  ],
  ['stalls', ({ world }) => edited(world, (record) => ({ ...record, renewedAt: record.renewedAt - 31_000 }))],
])(
  'when a createMany %s half-way, whoever needs its missing tasks is told',
  async (_, stop) => {
    const run = await heldCreateMany();
    const { world, tasks } = run;
    const needs = () => [tasks.waitFor('41'), tasks.create({ subject: 'after', blockedBy: ['41'] })];
    const told = { status: 'rejected', reason: withCode('TASK_NOT_FOUND', /Task 41 was not created/) };
    const early = Promise.allSettled(needs());
    await expect(tasks.waitFor('41', { timeoutMs: 50 })).rejects.toEqual(withCode('TIMEOUT'));
    await stop(run);
    expect(await early).toEqual([told, told]);
    expect(await Promise.allSettled(needs())).toEqual([told, told]);
    expect(await doctor({ store: world.store })).toContainEqual(
      expect.objectContaining({ code: 'LEFTOVER', problem: expect.stringContaining('34 to 41') }),
    );
  },
  20_000,
);
