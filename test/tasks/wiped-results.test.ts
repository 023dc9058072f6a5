import { chmodSync, existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inputsOf } from '../../src/operations/task-board.js';
import { crewWorld } from '../support/worlds.js';

const FILE = 'tasks/crew/1.json';
const RECORD = 'agent-teams-sdk/ensured/crew';

async function completedTask() {
  const world = await crewWorld('disk');
  const tasks = world.tasks();
  await tasks.create({ subject: 'Build' });
  await tasks.complete('1', { result: 'built' });
  const wipe = () => {
    world.write('tasks/crew/.highwatermark', 1);
    world.remove(FILE);
  };
  return { ...world, tasks, wipe };
}

test('a wait and inputs give a result after the wipe, while get and list go by the files', async () => {
  const { tasks, store, wipe } = await completedTask();
  wipe();
  expect(await tasks.waitFor('1')).toMatchObject({ outcome: 'completed', task: { result: 'built' } });
  await expect(tasks.get('1')).rejects.toMatchObject({ code: 'TASK_NOT_FOUND' });
  expect(await tasks.list()).toEqual([]);
  await tasks.create({ subject: 'Ship', blockedBy: ['1'] });
  expect(await inputsOf(store, 'crew', await tasks.claimNext('bot'))).toEqual({ 1: 'built' });
});

test('a later list of the same name does not inherit a result', async () => {
  const { tasks, path, write, wipe } = await completedTask();
  rmSync(path('tasks/crew'), { recursive: true });
  write(FILE, { id: '1', subject: 'Other' });
  wipe();
  expect(await tasks.waitFor('1')).toEqual({ id: '1', outcome: 'removed' });
});

test('a later task with the same id does not inherit a result', async () => {
  const { tasks, remove, wipe } = await completedTask();
  remove(FILE);
  expect((await tasks.create({ subject: 'Other' })).id).toBe('1');
  wipe();
  expect((await tasks.waitFor('1')).outcome).toBe('removed');
});

test('a task that was reopened is completed no more', async () => {
  const { tasks, wipe } = await completedTask();
  await tasks.update('1', { status: 'pending' });
  wipe();
  expect((await tasks.waitFor('1')).outcome).toBe('removed');
});

test("a dependent's inputs notice that another program has reopened a task", async () => {
  const { tasks, store, write, json, wipe } = await completedTask();
  const ship = await tasks.create({ subject: 'Ship', blockedBy: ['1'] });
  write(FILE, { ...json(FILE), status: 'pending' });
  await inputsOf(store, 'crew', ship);
  wipe();
  expect((await tasks.waitFor('1')).outcome).toBe('removed');
});

test.skipIf(process.platform === 'win32')('the record of a task that was made private is private', async () => {
  const { tasks, path } = await completedTask();
  chmodSync(path(FILE), 0o600);
  await tasks.complete('1', { result: 'secret' });
  expect(readdirSync(path(RECORD)).map((name) => statSync(join(path(RECORD), name)).mode & 0o077)).toEqual([0]);
});

test('a record that cannot be written is a warning, and the task is completed', async () => {
  const world = await crewWorld('disk');
  world.write('agent-teams-sdk', 'in the way');
  await world.tasks().create({ subject: 'Build' });
  expect((await world.tasks().complete('1')).status).toBe('completed');
  expect(world.warnings).toMatchObject([{ code: 'END_NOT_RECORDED' }]);
});

test('store.delete removes the results', async () => {
  const { store, path } = await completedTask();
  expect(existsSync(path(RECORD))).toBe(true);
  await store.delete('crew', { force: true });
  expect(existsSync(path(RECORD))).toBe(false);
});
