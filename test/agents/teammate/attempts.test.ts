import { expect, test } from 'vitest';
import { aborted, createTeam } from '../support/team.js';

test("a handler gets its blockers' results by key, or by id where there is no key or it repeats", async () => {
  const { tasks, startBot } = await createTeam();
  await tasks.create({ subject: 'plain' });
  await tasks.createMany([{ key: 'twin', subject: 'first twin' }]);
  const { last } = await tasks.createMany([
    { key: 'twin', subject: 'second twin' },
    { key: 'build', subject: 'build' },
    { key: 'last', subject: 'last', blockedBy: ['1', '2', 'twin', 'build'] },
  ]);
  await startBot({ claim: () => true, onTask: ({ key, subject }, { inputs }) => (key === 'last' ? inputs : subject) });
  expect((await tasks.waitFor(last.id)).task.result).toEqual({
    1: 'plain',
    2: 'first twin',
    3: 'second twin',
    build: 'build',
  });
});

test('an attempt that passes its time limit is aborted, counts as failed, and is tried again', async () => {
  const { tasks, startBot } = await createTeam();
  await tasks.create({ subject: 'hangs', timeLimitMs: 200, maxAttempts: 2 });
  const seen = [];
  await startBot({
    claim: () => true,
    onTask: async (_, { signal, attempt }) => seen.push([attempt, (await aborted(signal)).code]),
  });
  const { outcome, task } = await tasks.waitFor('1');
  expect([outcome, task.failure.error]).toEqual(['failed', 'Task 1 ran for longer than its limit of 200 ms.']);
  expect(seen).toEqual([
    [1, 'TIMEOUT'],
    [2, 'TIMEOUT'],
  ]);
});
