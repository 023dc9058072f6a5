import { chmodSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TaskQueue, TeamStore } from '../../../src/index.js';
import { inputsOf } from '../../../src/operations/task-board.js';
import { scratchFolder } from '../../support/scratch.js';

const BUILD = { key: 'build', subject: 'Build' };
const SHIP = { key: 'ship', subject: 'Ship', blockedBy: ['build'] };

async function world() {
  const root = scratchFolder();
  const warnings = [];
  const store = new TeamStore({ root, fsync: false, onWarning: ({ code }) => warnings.push(code) });
  await store.create('crew');
  const list = join(root, 'tasks', 'crew');
  return {
    store,
    warnings,
    list,
    record: join(root, 'agent-teams-sdk', 'ensured', 'crew'),
    tasks: new TaskQueue({ store, team: 'crew' }),
    /** What Claude Code does to a finished list. */
    wipe() {
      const names = readdirSync(list).filter((name) => name.endsWith('.json'));
      writeFileSync(join(list, '.highwatermark'), String(Math.max(...names.map((name) => parseInt(name)))));
      for (const name of names) rmSync(join(list, name));
    },
    /** What Claude Code does at its exit. */
    exit() {
      for (const top of ['tasks', 'teams']) rmSync(join(root, top, 'crew'), { recursive: true });
    },
    completeElsewhere(id) {
      const path = join(list, `${id}.json`);
      writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), status: 'completed' }));
    },
  };
}

test('a second call creates nothing, and the keys of createMany never match', async () => {
  const { tasks } = await world();
  await tasks.createMany([BUILD]);
  const first = await tasks.ensure([BUILD, SHIP]);
  expect(first).toMatchObject({ build: { id: '2', blocks: ['3'] }, ship: { id: '3', blockedBy: ['2'] } });
  expect(await tasks.ensure([BUILD, SHIP])).toEqual(first);
  expect(await tasks.list()).toHaveLength(3);
});

test('a graph that has grown gains its new tasks and edges', async () => {
  const { tasks } = await world();
  await tasks.ensure([BUILD, { key: 'ship', subject: 'Ship' }]);
  const grown = await tasks.ensure([
    BUILD,
    SHIP,
    { key: '1', subject: 'Lint', blockedBy: ['build'], blocks: ['ship'] },
  ]);
  expect(grown).toMatchObject({ ship: { blockedBy: ['1', '3'] }, 1: { id: '3', blockedBy: ['1'] } });
  expect((await tasks.ensure([{ key: 'tell', subject: 'Tell', blockedBy: ['ship'] }])).tell.blockedBy).toEqual(['2']);
});

test('ensure, waitFor and inputs give a result after the wipe', async () => {
  const { tasks, store, wipe } = await world();
  await tasks.ensure([BUILD]);
  await tasks.complete('1', { result: { size: 3 } });
  wipe();
  const { build, ship } = await tasks.ensure([BUILD, SHIP]);
  expect(build).toMatchObject({ id: '1', status: 'completed', result: { size: 3 } });
  expect(await tasks.waitFor('1')).toMatchObject({ outcome: 'completed', task: { result: { size: 3 } } });
  expect(await tasks.claimNext('bot')).toMatchObject({ id: ship.id });
  expect(await inputsOf(store, 'crew', ship)).toEqual({ build: { size: 3 } });
});

test.each([
  ['a wait', (tasks) => tasks.waitFor('1')],
  ['ensure', (tasks) => tasks.ensure([BUILD])],
  ["the list's last completion", (tasks) => tasks.complete('2')],
])("another program's completion is recorded by %s", async (_, look) => {
  const { tasks, wipe, completeElsewhere } = await world();
  await tasks.ensure([BUILD, SHIP]);
  completeElsewhere('1');
  await look(tasks);
  wipe();
  expect((await tasks.ensure([BUILD])).build.status).toBe('completed');
});

test('a task that went unseen is reported as unknown, and is done again only on request', async () => {
  const { tasks, wipe, warnings } = await world();
  await tasks.ensure([BUILD]);
  wipe();
  expect((await tasks.ensure([BUILD])).build).toMatchObject({ id: '1', status: 'pending', outcomeUnknown: true });
  expect(warnings).toEqual(['OUTCOME_UNKNOWN']);
  expect(await tasks.waitFor('1')).toEqual({ id: '1', outcome: 'removed' });
  await expect(tasks.ensure([BUILD, SHIP])).rejects.toThrow('may or may not have been completed');
  expect(await tasks.list()).toEqual([]);
  expect((await tasks.ensure([BUILD, SHIP], { redoUnknown: true })).ship.blockedBy).toEqual(['2']);
});

test('a task that was reopened and deleted does not pass for completed, and is created again', async () => {
  const { tasks } = await world();
  await tasks.ensure([BUILD, SHIP]);
  await tasks.complete('1', { result: 'old' });
  await tasks.update('1', { status: 'pending' });
  await tasks.delete('1', { force: true });
  expect((await tasks.waitFor('1')).outcome).toBe('removed');
  expect(await tasks.ensure([BUILD, SHIP])).toMatchObject({
    build: { id: '3', status: 'pending' },
    ship: { blockedBy: ['3'] },
  });
});

test("results and cancels outlive Claude Code's exit, and never take the id of a task in the next list", async () => {
  const { tasks, store, exit } = await world();
  await tasks.ensure([BUILD, SHIP]);
  await tasks.complete('1', { result: 'built' });
  await tasks.cancel('2');
  exit();
  await store.create('crew');
  await tasks.create({ subject: 'Other' });
  const { build, ship } = await tasks.ensure([BUILD, SHIP], { redoUnknown: true });
  expect((await tasks.waitForAll([build.id, ship.id])).map(({ outcome }) => outcome)).toEqual([
    'completed',
    'cancelled',
  ]);
  expect(build.result).toBe('built');
  expect(await tasks.list()).toMatchObject([{ id: '1', subject: 'Other' }]);
});

test.each([false, true])('store.delete removes the record (after an exit: %s)', async (hasExited) => {
  const { tasks, store, exit } = await world();
  await tasks.ensure([BUILD]);
  await tasks.complete('1');
  if (hasExited) exit();
  await store.delete('crew', { force: hasExited });
  await store.create('crew');
  expect((await tasks.ensure([BUILD])).build).toMatchObject({ id: '1', status: 'pending' });
});

test.skipIf(process.platform === 'win32')('the record is as private as the list', async () => {
  const { tasks, list, record } = await world();
  chmodSync(list, 0o700);
  await tasks.ensure([BUILD]);
  await tasks.complete('1', { result: 'secret' });
  const paths = [record, ...readdirSync(record).map((name) => join(record, name))];
  expect(paths.map((path) => statSync(path).mode & 0o077)).toEqual([0, 0, 0]);
});

test('a record of a later version is refused, and nothing is created twice', async () => {
  const { tasks, record } = await world();
  await tasks.ensure([BUILD]);
  writeFileSync(join(record, 'keys.json'), '{"v":2}');
  await expect(tasks.ensure([BUILD])).rejects.toMatchObject({ code: 'CORRUPT_FILE' });
  expect(await tasks.list()).toHaveLength(1);
});
