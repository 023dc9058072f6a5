import { expect, test } from 'vitest';
import { TeamsError } from '../../src/index.js';
import { crewWorld } from '../support/worlds.js';

/** Task 1 is alice's, task 2 waits for it, and task 3 is damaged. */
async function setUp() {
  const world = await crewWorld('memory');
  const queue = world.tasks();
  await queue.createMany([
    { key: 'a', subject: 'a' },
    { key: 'b', subject: 'b', blockedBy: ['a'] },
  ]);
  await queue.claim('1', 'alice');
  world.write('tasks/crew/3.json', '{');
  return { ...world, queue };
}

const subjectOf = ({ code, team, taskId, member }) => [code, team, taskId, member];

test.each(
  [
    ['create', (q) => q.create({ subject: '' }), 'INVALID_INPUT'],
    ['create with an unknown blocker', (q) => q.create({ subject: 'x', blockedBy: ['9'] }), 'TASK_NOT_FOUND', '9'],
    ['createMany', (q) => q.createMany([{ key: 'a', subject: 'a', blockedBy: ['a'] }]), 'TASK_CYCLE'],
    ['get', (q) => q.get(9), 'TASK_NOT_FOUND', '9'],
    ['list', (q) => q.list({ status: 'odd' }), 'INVALID_INPUT'],
    ['ready', (q) => q.close().then(() => q.ready()), 'CLOSED'],
    ['update', (q) => q.update('1', { odd: 1 }), 'INVALID_INPUT', '1'],
    ['update with a damaged blocker', (q) => q.update('1', { addBlockedBy: ['3'] }), 'CORRUPT_FILE', '3'],
    ['assign', (q) => q.assign('2', 'carol'), 'MEMBER_NOT_FOUND', '2', 'carol'],
    ['claim', (q) => q.claim('2', 'bob'), 'TASK_BLOCKED', '2', 'bob'],
    ['claimNext', (q) => q.claimNext('bob', { leaseMs: -1 }), 'INVALID_INPUT', undefined, 'bob'],
    ['complete', (q) => q.complete('1', { owner: 'alice', result: 1n }), 'INVALID_INPUT', '1', 'alice'],
    ['fail', (q) => q.fail('1', { owner: 'bob', error: 'x' }), 'CLAIM_LOST', '1', 'bob'],
    ['renew', (q) => q.renew('1', { owner: 'bob' }), 'CLAIM_LOST', '1', 'bob'],
    ['release', (q) => q.release('1', null), 'INVALID_INPUT', '1'],
    ['retry', (q) => q.retry('3'), 'CORRUPT_FILE', '3'],
    ['delete', (q) => q.delete('9'), 'TASK_NOT_FOUND', '9'],
    ['waitFor', (q) => q.waitFor('1', { timeoutMs: 1 }), 'TIMEOUT', '1'],
    ['waitForAll', (q) => q.waitForAll(['1', '9']), 'TASK_NOT_FOUND', '9'],
  ].map(([name, call, code, taskId, member]) => ({ name, call, expected: [code, 'crew', taskId, member] })),
)('an error of $name names its team, task and member', async ({ call, expected }) => {
  const { queue } = await setUp();
  expect(await call(queue).catch(subjectOf)).toEqual(expected);
});

test('a warning names its team, and its task if it has one', async () => {
  const { queue, warnings, write } = await setUp();
  await queue.list();
  write('tasks/crew/.highwatermark', 'many');
  await queue.create({ subject: 'c' });
  expect(warnings.map(subjectOf)).toEqual([
    ['INVALID_TASK', 'crew', '3', undefined],
    ['FILE_REPAIRED', 'crew', undefined, undefined],
  ]);
});

test("the reason of the caller's signal is passed on unchanged", async () => {
  const { queue } = await setUp();
  const reason = new TeamsError('CLOSED', 'Stopped.');
  await expect(queue.get('1', { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
  expect(reason.taskId).toBeUndefined();
});
