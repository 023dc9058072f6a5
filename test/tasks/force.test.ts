import { expect, test } from 'vitest';
import { crewWorld, withCode } from '../support/worlds.js';

async function chain() {
  const world = await crewWorld('memory');
  const tasks = world.tasks();
  await tasks.create({ subject: 'backup' });
  await tasks.create({ subject: 'drop', blockedBy: ['1'] });
  const ready = async () => (await tasks.ready()).map(({ id }) => id);
  return { world, tasks, ready };
}

test.each([
  ['complete', (tasks, options) => tasks.complete('2', options)],
  ['update', (tasks, options) => tasks.update('2', { status: 'completed' }, options)],
  ['update with an edge', (tasks, options) => tasks.update('2', { status: 'completed', addBlocks: ['3'] }, options)],
])('%s finishes a blocked task only with force', async (_, finish) => {
  const { world, tasks, ready } = await chain();
  await tasks.create({ subject: 'report', blockedBy: ['2'] });
  await expect(finish(tasks, {})).rejects.toEqual(withCode('TASK_BLOCKED', /Task 2 waits for task 1\..*force/));
  expect(await ready()).toEqual(['1']);
  await finish(tasks, { force: true });
  expect([await ready(), world.warnings]).toEqual([['1', '3'], []]);
});

test('a blocked task that was only set to in_progress can be neither claimed nor completed', async () => {
  const { tasks } = await chain();
  await tasks.update('2', { status: 'in_progress', owner: 'bob' });
  await expect(tasks.claim('2', 'bob')).rejects.toEqual(withCode('TASK_BLOCKED'));
  await expect(tasks.complete('2', { owner: 'bob' })).rejects.toEqual(withCode('TASK_BLOCKED'));
});

test('a blocker that was added after the claim does not cost the work', async () => {
  const { tasks } = await chain();
  await tasks.create({ subject: 'late' });
  await tasks.claim('1', 'bob');
  await tasks.update('1', { addBlockedBy: ['3'] });
  expect(await tasks.complete('1', { owner: 'bob', result: 7 })).toMatchObject({ status: 'completed', result: 7 });
});

test('one update may remove the edge and complete the task', async () => {
  const { tasks } = await chain();
  expect((await tasks.update('2', { status: 'completed', removeBlockedBy: ['1'] })).status).toBe('completed');
});

test.each([
  ['pending', () => undefined],
  ['failed', ({ tasks }) => tasks.fail('1', { error: 'disk full', retry: false })],
  ['unreadable', ({ world }) => world.write('tasks/crew/1.json', '{')],
  ['unaware of what it blocks', ({ world }) => world.write('tasks/crew/1.json', '{"subject":"backup"}')],
])('a blocker that is %s is deleted only with force', async (_, prepare) => {
  const { world, tasks, ready } = await chain();
  await prepare({ world, tasks });
  await expect(tasks.delete('1')).rejects.toEqual(withCode('TASK_BLOCKED', /would unblock task 2\..*force/));
  expect(await ready()).not.toContain('2');
  await tasks.delete('1', { force: true });
  expect(await tasks.ready()).toMatchObject([{ id: '2', blockedBy: [] }]);
});

test('work in the order of the edges needs no force', async () => {
  const { tasks } = await chain();
  await tasks.create({ subject: 'spare', blockedBy: ['2'] });
  await tasks.delete('3');
  await tasks.complete('1');
  await tasks.delete('1');
  await tasks.complete('2');
  expect(await tasks.list()).toMatchObject([{ id: '2', status: 'completed' }]);
});
