import { expect, onTestFinished, test, vi } from 'vitest';
import { reviewTeam } from '../support.js';

async function teamWithTask() {
  const world = await reviewTeam();
  await world.tasks.create({ subject: 'Build' });
  return world;
}

test.each([[[' ']], [[',']], [['1', '1', '']]])('task wait %j does not pass for a success', async (ids) => {
  const { json, tasks } = await teamWithTask();
  await tasks.complete('1');
  expect(await json(['task', 'wait', ...ids])).toMatchObject({ exit: 2, message: expect.stringContaining('ID') });
});

test.each([
  ['EPIPE', 0],
  ['ENOSPC', 1],
])('task claim --wait frees a task of which its caller cannot hear (%s)', async (failWith, code) => {
  const { run, tasks } = await teamWithTask();
  expect((await run('task claim --as bob --wait', { failWith })).code).toBe(code);
  const { status, owner, attempts } = await tasks.get('1');
  expect([status, owner, attempts]).toEqual(['pending', undefined, 0]);
});

test.each(['done', 'fail', 'release', 'renew'])('task %s of a cancelled task advises no --force', async (verb) => {
  const { json, tasks } = await teamWithTask();
  await tasks.cancel('1');
  expect(await json(`task ${verb} 1`)).toMatchObject({
    code: 'CLAIM_LOST',
    message: 'Task 1 was cancelled. To undo that, use "task retry".',
  });
});

test.each(['2026-02-30', '2026-01-01 or so'])('history --since %s is wrong usage', async (since) => {
  const { json, store } = await reviewTeam();
  await store.keepHistory('review');
  expect(await json(['history', '--since', since])).toMatchObject({ exit: 2 });
});

test('history --since takes a day in local time, which is how it prints times', async () => {
  vi.stubEnv('TZ', 'Asia/Tokyo');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { run, put, store } = await reviewTeam();
  const opening = { kind: 'config', at: Date.parse('2020-03-04T01:00:00+09:00'), file: await store.get('review') };
  put('agent-teams-sdk/history/review/000001.jsonl', `{"v":1,"team":"review"}\n${JSON.stringify(opening)}\n`);
  expect((await run('history --since 2020-03-04')).stdout).toContain('2020-03-04 01:00:00');
  expect((await run('history --since 2020-03-05')).stdout).toBe('');
});
