import { expect, test } from 'vitest';
import { runtimeOf } from '../agents/support/runtime.js';
import { latch } from '../agents/support/team.js';
import { ledWorld } from './support.js';

/** A teammate in a turn on task 1, with the tools that its agent has. The test says how the turn ends. */
async function inTurn(options = {}) {
  const { lead, connect } = await ledWorld();
  const { tasks } = lead;
  await tasks.createMany([
    { key: 'first', subject: 'first', maxAttempts: 1 },
    { key: 'next', subject: 'next', blockedBy: ['first'] },
  ]);
  const [begun, end] = [latch(), latch()];
  const runtime = runtimeOf(async () => (begun.open(), await end, 'last words'));
  await lead.spawn({ name: 'agent', runtime, claim: ({ key }) => key === 'first', ...options });
  const [{ call }] = await Promise.all([connect('agent', '--hosted'), begun]);
  return { tasks, call, endTurn: () => end.open() };
}

test.each([
  [{ result: { files: 2 } }, { files: 2 }],
  [{}, 'last words'],
])('a task that its agent completes with %j stays in progress until the turn ends', async (input, result) => {
  const { tasks, call, endTurn } = await inTurn();
  expect(await call('complete_task', { id: 1, ...input })).toMatchObject({
    task: { status: 'in_progress' },
    note: expect.stringContaining('when your turn ends'),
  });
  await tasks.update('1', { priority: 1 });
  expect(await tasks.claimNext('other')).toBeUndefined();
  endTurn();
  expect(await tasks.waitFor('1')).toMatchObject({ outcome: 'completed', task: { result } });
});

test('a result that the gate blocks is dropped', async () => {
  const { tasks, call, endTurn } = await inTurn({ gates: { TaskCompleted: () => ({ block: 'no good' }) } });
  await call('complete_task', { id: 1, result: 'trust me' });
  endTurn();
  const { outcome, task } = await tasks.waitFor('1');
  expect([outcome, task.failure.error, task.result]).toEqual(['failed', 'no good', undefined]);
});

test("an agent ends only its own tasks, and what it creates is no one else's until its turn ends", async () => {
  const { tasks, call, endTurn } = await inTurn();
  await tasks.claim((await tasks.create({ subject: 'Sign off' })).id, 'user');
  expect((await call('complete_task', { id: 3 })).error.message).toContain('belongs to "user"');
  expect((await call('fail_task', { id: 2, error: 'No' })).error.message).toContain('you did not make it');
  const forged = await call('create_task', { subject: 'Forged', metadata: { agentTeamsSdk: { v: 1 } } });
  expect(forged.error.message).toContain("the SDK's own");

  for (const subject of ['To do', 'Follow up']) await call('create_task', { subject });
  expect(await tasks.claimNext('other')).toBeUndefined();
  expect((await call('complete_task', { id: 4, result: 'done' })).task.status).toBe('completed');
  endTurn();
  await tasks.waitFor('1');
  expect((await tasks.ready()).map(({ id }) => id)).toEqual(['2', '5']);
  await tasks.claim('5', 'other');
  expect((await call('complete_task', { id: 5 })).error.message).toContain('belongs to "other"');
});
