import { expect, test } from 'vitest';
import { eventually } from '../agents/support/team.js';
import { crewWorld } from '../support/worlds.js';
import { serve } from './in-process.js';

const HOUR = 3_600_000;

async function servedWorld() {
  const world = await crewWorld('memory');
  return { world, tasks: world.tasks(), lead: await serve(world, 'team-lead'), worker: await serve(world, 'alice') };
}

test('a blocked task that its lead has set in progress can be neither claimed nor completed', async () => {
  const { worker, tasks } = await servedWorld();
  await tasks.create({ subject: 'Back up' });
  await tasks.create({ subject: 'Drop', blockedBy: ['1'] });
  await tasks.update('2', { status: 'in_progress', owner: 'alice' });
  expect((await worker('claim_task', { id: 2 })).error.code).toBe('TASK_BLOCKED');
  const { error } = await worker('complete_task', { id: 2 });
  expect(error.code).toBe('TASK_BLOCKED');
  expect(JSON.stringify(error)).not.toContain('force');
});

test('claims go by priority, and then by id', async () => {
  const { lead, worker } = await servedWorld();
  for (const priority of [-1, undefined, 2.5, 2.5]) await lead('create_task', { subject: 'Work', priority });
  const claimed = [];
  for (let task; (task = (await worker('claim_task')).task);) claimed.push(task.id);
  expect(claimed).toEqual(['3', '4', '2', '1']);
});

test('a task is not claimed before its start_after, and a waiting claim gets it once that has passed', async () => {
  const { lead, worker, tasks } = await servedWorld();
  await lead('create_task', { subject: 'Later', start_after: Date.now() + HOUR });
  expect(await worker('claim_task')).toEqual({ task: null });
  expect((await worker('claim_task', { id: 1 })).error.code).toBe('TASK_BLOCKED');
  expect((await worker('list_tasks')).tasks).toMatchObject([{ state: 'scheduled' }]);
  const startAfter = Date.now() + 200;
  await lead('create_task', { subject: 'Soon', start_after: startAfter });
  expect((await worker('claim_task', { timeout_ms: HOUR })).task.id).toBe('2');
  expect((await tasks.get('2')).startedAt).toBeGreaterThanOrEqual(startAfter);
});

test('a client sees the controls of a task, such as the time limit that it has to keep', async () => {
  const { lead, worker } = await servedWorld();
  const controls = { priority: 3, start_after: 5, time_limit_ms: HOUR, max_attempts: 7 };
  await lead('create_task', { subject: 'Work', ...controls });
  expect((await lead('get_task', { id: 1 })).task).toMatchObject(controls);
  expect((await worker('claim_task')).task).toMatchObject(controls);
});

test('a failed task is free at once, until it has used its max_attempts', async () => {
  const { lead, worker } = await servedWorld();
  await lead('create_task', { subject: 'Flaky', max_attempts: 2 });
  for (const attempts of [1, 2]) {
    await worker('claim_task');
    const { task } = await worker('fail_task', { id: 1, error: 'Broke' });
    expect(task).toMatchObject({ status: 'pending', attempts, failed: attempts === 2 });
  }
  expect(await worker('claim_task')).toEqual({ task: null });
});

test('retry: false gives a task up at its first failure', async () => {
  const { lead, worker } = await servedWorld();
  await lead('create_task', { subject: 'Hopeless' });
  await worker('claim_task');
  await worker('fail_task', { id: 1, error: 'No such file', retry: false });
  expect(await lead('claim_task')).toEqual({ task: null });
  expect((await lead('get_task', { id: 1 })).task).toMatchObject({
    state: 'failed',
    attempts: 1,
    error: 'No such file',
  });
});

test('every claimer keeps the pause of retry_delay_ms, and can see when it ends', async () => {
  const { lead, worker, tasks } = await servedWorld();
  await lead('create_task', { subject: 'Flaky' });
  await worker('claim_task');
  await worker('fail_task', { id: 1, error: 'Busy', retry_delay_ms: HOUR });
  expect([await worker('claim_task'), await lead('claim_task')]).toEqual([{ task: null }, { task: null }]);
  const retry_at = Date.parse((await tasks.get('1')).failure.at) + HOUR;
  expect((await lead('get_task', { id: 1 })).task).toMatchObject({ state: 'scheduled', retry_at });
});

test('cancel_task names the first 50 of many tasks, and counts the rest', async () => {
  const { lead, tasks } = await servedWorld();
  const waiting = Array.from({ length: 52 }, (_, n) => ({ key: `part ${n}`, subject: 'Work', blockedBy: ['plan'] }));
  await tasks.createMany([{ key: 'plan', subject: 'Plan' }, ...waiting]);
  const cancelled = Array.from({ length: 50 }, (_, n) => String(n + 1));
  expect(await lead('cancel_task', { id: 1 })).toEqual({ cancelled, remaining: 3 });
  expect((await tasks.list()).filter((task) => task.cancelled)).toHaveLength(53);
});

test('cancel_task takes all that waits, keeps its reason, and is for the lead alone', async () => {
  const { lead, worker } = await servedWorld();
  for (const blocked_by of [[], [1], [2], []]) await lead('create_task', { subject: 'Work', blocked_by });
  expect((await worker('cancel_task', { id: 1 })).refusal).toContain('cancel_task');
  expect(await lead('cancel_task', { id: 1, reason: 'Plans changed' })).toEqual({ cancelled: ['1', '2', '3'] });
  const states = (await worker('list_tasks')).tasks.map(({ state }) => state);
  expect(states).toEqual(['cancelled', 'cancelled', 'cancelled', 'ready']);
  expect((await worker('get_task', { id: 3 })).task.cancel_reason).toBe('Plans changed');
  expect((await worker('claim_task')).task.id).toBe('4');
  await worker('complete_task', { id: 4 });
  expect((await lead('cancel_task', { id: 4 })).error.code).toBe('TASK_TAKEN');
  expect((await lead('cancel_task', { id: 9 })).error.code).toBe('TASK_NOT_FOUND');
});

test.each([
  ['complete_task', {}],
  ['fail_task', { error: 'Broke' }],
  ['release_task', {}],
])('%s of a task that was cancelled meanwhile says so, and changes nothing', async (tool, more) => {
  const { world, lead, worker, tasks } = await servedWorld();
  await lead('create_task', { subject: 'Work' });
  await worker('claim_task');
  await lead('cancel_task', { id: 1, reason: 'Plans changed' });
  const before = await tasks.get('1');
  expect((await worker(tool, { id: 1, ...more })).error).toEqual({
    code: 'CLAIM_LOST',
    message: 'Task 1 was cancelled: "Plans changed". Stop working on it.',
  });
  expect(await tasks.get('1')).toEqual(before);
  await eventually(async () => expect((await world.store.get('crew')).members[1].isActive).toBe(false));
});

test("a client cannot end a successor's claim under its own name", async () => {
  const { lead, worker, tasks } = await servedWorld();
  await lead('create_task', { subject: 'Work' });
  await worker('claim_task');
  const { claimId } = await tasks.claim('1', 'alice');
  expect((await worker('complete_task', { id: 1 })).error.code).toBe('CLAIM_LOST');
  expect(await tasks.get('1')).toMatchObject({ status: 'in_progress', claimId });
});

test('a claim that the server has ended stays lost, also once a successor of the same name has the task', async () => {
  const { lead, worker, tasks } = await servedWorld();
  await lead('create_task', { subject: 'Slow', time_limit_ms: 1 });
  await worker('claim_task');
  await eventually(async () => expect((await tasks.get('1')).attempts).toBe(1));
  await tasks.update('1', { timeLimitMs: null });
  await tasks.claim('1', 'alice');
  expect((await worker('complete_task', { id: 1, result: 'late' })).error.code).toBe('CLAIM_LOST');
  await worker('claim_task', { id: 1 });
  expect((await worker('complete_task', { id: 1 })).task.status).toBe('completed');
});

test('a held task whose file is damaged does not stop other claims', async () => {
  const { world, lead, worker } = await servedWorld();
  for (const subject of ['Build', 'Ship']) await lead('create_task', { subject });
  await worker('claim_task');
  world.write('tasks/crew/1.json', '{');
  expect((await worker('claim_task')).task.id).toBe('2');
});

test("a claim gives the blockers' results as inputs", async () => {
  const { lead, worker } = await servedWorld();
  await lead('create_task', { subject: 'Build' });
  await lead('create_task', { subject: 'Ship', blocked_by: ['1'] });
  await worker('claim_task');
  await worker('complete_task', { id: 1, result: { size: 3 } });
  expect((await worker('claim_task')).task).toMatchObject({ id: '2', inputs: { 1: { size: 3 } } });
});

test.each([
  [{ priority: 'high' }, 'priority'],
  [{ max_attempts: 0 }, 'max_attempts'],
  [{ time_limit_ms: -1 }, 'time_limit_ms'],
  [{ start_after: '2030-01-01' }, 'start_after'],
  [{ start_after: 9e15 }, /start_?after/i],
  [{ startAfter: 1 }, 'startAfter'],
])('create_task with %j names the cause, and adds nothing', async (input, cause) => {
  const world = await crewWorld('memory');
  const answer = await (await serve(world, 'alice', { isHosted: true }))('create_task', { subject: 'Work', ...input });
  expect(answer.refusal ?? answer.error.message).toMatch(cause);
  expect(await world.tasks().list()).toEqual([]);
});
