import { expect, test } from 'vitest';
import { runtimeOf } from '../agents/support/runtime.js';
import { latch } from '../agents/support/team.js';
import { ledWorld } from './support.js';

test("the next task is not one whose blocker's turn has yet to give its result", async () => {
  const { lead, connect } = await ledWorld();
  const { call } = await connect('helper');
  await lead.tasks.createMany([
    { key: 'first', subject: 'first' },
    { key: 'next', subject: 'next', blockedBy: ['first'] },
  ]);
  const [completed, end] = [latch(), latch()];
  const runtime = runtimeOf(async () => {
    await lead.tasks.update('1', { status: 'completed' });
    completed.open();
    await end;
    return 'last words';
  });
  await lead.spawn({ name: 'agent', runtime, claim: ({ key }) => key === 'first' });
  await completed;
  const early = await call('claim_task');
  end.open();
  expect(early).toEqual({ task: null });
  expect((await call('claim_task', { timeout_ms: 20_000 })).task.inputs).toEqual({ first: 'last words' });
});
