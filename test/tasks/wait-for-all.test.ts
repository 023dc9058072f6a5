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
