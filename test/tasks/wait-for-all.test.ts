import { expect, test } from 'vitest';
import { crewWorld } from '../support/worlds.js';

test.each([
  ['failed', (tasks) => tasks.fail('1', { error: 'no', retry: false }), (tasks) => tasks.retry('1')],
  ['cancelled', (tasks) => tasks.cancel('1'), (tasks) => Promise.all([tasks.retry('1'), tasks.retry('2')])],
  ['completed', (tasks) => tasks.complete('1'), (tasks) => tasks.update('1', { status: 'pending' })],
])('waitForAll follows a task that was %s and is taken up again', async (_, end, reopen) => {
  const tasks = (await crewWorld('memory')).tasks();
  await tasks.create({ subject: 'build' });
  await tasks.create({ subject: 'deploy', blockedBy: ['1'] });
  await tasks.create({ subject: 'slow' });
  await end(tasks);
  const waiting = tasks.waitForAll(['1', '2', '3']);
  // By the time that a later wait has given up, the first one has seen how task 1 ended.
  await expect(tasks.waitFor('3', { timeoutMs: 30 })).rejects.toThrow('Waited');
  await reopen(tasks);
  for (const id of ['3', '1', '2']) await tasks.complete(id, { result: `result ${id}` });
  expect((await waiting).map(({ outcome, task }) => [outcome, task?.result])).toEqual(
    ['1', '2', '3'].map((id) => ['completed', `result ${id}`]),
  );
});

test('a task that the wait saw completed stays completed once its file is gone', async () => {
  const world = await crewWorld('memory');
  const tasks = world.tasks();
  for (const subject of ['quick', 'slow']) await tasks.create({ subject });
  world.write('tasks/crew/1.json', '{"subject":"quick","status":"completed"}');
  const waiting = tasks.waitForAll(['1', '2']);
  await expect(tasks.waitFor('2', { timeoutMs: 30 })).rejects.toThrow('Waited');
  await tasks.delete('1');
  await tasks.complete('2');
  expect((await waiting).map(({ outcome }) => outcome)).toEqual(['completed', 'completed']);
});

test('a wait behind a blocker that the list has never had says so', async () => {
  const world = await crewWorld('memory');
  await world.tasks().create({ subject: 'drop' });
  world.write('tasks/crew/1.json', '{"subject":"drop","blockedBy":["7"]}');
  const waiting = world.tasks().waitFor('1');
  await expect.poll(() => world.warnings[0]?.message).toContain('task "7", which this list has never had');
  await world.tasks().cancel('1');
  expect((await waiting).outcome).toBe('cancelled');
});
