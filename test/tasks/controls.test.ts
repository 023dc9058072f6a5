import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { stateOfTask } from '../../src/protocol/task-readiness.js';
import { PermanentError } from '../../src/tasks/permanent-error.js';
import { removeMember } from '../../src/teams/remove-member.js';
import { internalsOf } from '../../src/teams/store-internals.js';
import { crewWorld, ids, KINDS, withCode } from '../support/worlds.js';
import { GIVEN_UP, heldBy, listOf, task } from './support.js';

async function worldWith(kind, specs, options) {
  const world = await crewWorld(kind, options);
  const queue = world.tasks();
  await queue.createMany(specs.map((spec, index) => ({ key: `k${index + 1}`, subject: 'work', ...spec })));
  const file = (id) => world.json(`tasks/crew/${id}.json`);
  /** Changes a file as another program would, which keeps the keys that it does not know. */
  const edit = (id, fields, state = {}) => {
    const old = file(id);
    const metadata = { agentTeamsSdk: { ...old.metadata.agentTeamsSdk, ...state } };
    world.write(`tasks/crew/${id}.json`, { ...old, ...fields, metadata });
  };
  const expire = (id) => edit(id, {}, { lease: { ...file(id).metadata.agentTeamsSdk.lease, expiresAt: 1 } });
  return { ...world, queue, file, edit, expire };
}

const isFreeToClaudeCode = ({ status, owner }) => status === 'pending' && !owner;

const CHAIN = [{}, { blockedBy: ['k1'] }, { blockedBy: ['k2', 'k1'] }, {}];

describe.each(KINDS)('task controls on %s', (kind) => {
  it('claims by priority and then by id, also for tasks that another process adds or changes', async () => {
    const { queue, tasks, newStore } = await worldWith(kind, [{}, { priority: -1 }, { priority: 5 }, {}, {}]);
    const other = tasks({ store: newStore() });
    expect(ids(await queue.ready())).toEqual(['3', '1', '4', '5', '2']);
    const order = [await queue.claimNext('alice')];
    await other.create({ subject: 'urgent', priority: 9 });
    await other.update('5', { priority: 1 });
    for (let next; (next = await queue.claimNext('alice'));) order.push(next);
    expect(ids(order)).toEqual(['3', '6', '5', '1', '4', '2']);
  });

  it('starts no task before its time', async () => {
    const { queue } = await worldWith(kind, [{ startAfter: Date.now() + 3_600_000 }]);
    expect([await queue.claimNext('alice'), await queue.ready()]).toEqual([undefined, []]);
    await expect(queue.claim('1', 'alice')).rejects.toEqual(withCode('TASK_BLOCKED', /may not start before/));
    await queue.update('1', { startAfter: null });
    expect((await queue.claimNext('alice')).id).toBe('1');
  });

  it('pauses only after a failure that asks for it, and not once the clock was set back', async () => {
    const { queue, edit } = await worldWith(kind, [{}]);
    await queue.fail('1', { error: 'no pause' });
    expect((await queue.claimNext('alice')).id).toBe('1');
    const { failure } = await queue.fail('1', { error: 'pause', retryDelayMs: 3_600_000 });
    expect(await queue.claimNext('bob')).toBeUndefined();
    edit('1', {}, { failure: { ...failure, at: new Date(Date.now() + 600_000).toISOString() } });
    expect((await queue.claimNext('bob')).id).toBe('1');
  });

  it.each([{ error: new PermanentError('gone') }, { error: 'gone', retry: false }])(
    'gives up at once on %o, and stores the true count',
    async (options) => {
      const { queue, file } = await worldWith(kind, [{ maxAttempts: 5 }]);
      expect(await queue.fail('1', options)).toMatchObject({ failed: true, attempts: 1, failure: { error: 'gone' } });
      expect(await queue.update('1', { maxAttempts: 9 })).toMatchObject({ failed: true, attempts: 1 });
      expect(file('1').metadata.agentTeamsSdk).toMatchObject({ attempts: 1, givenUp: true });
      expect(await queue.claimNext('bob')).toBeUndefined();
    },
  );

  it('gives up a task that keeps losing its owner, moves on, and forgets that at a retry', async () => {
    const { queue, expire, edit } = await worldWith(kind, [{}, {}]);
    for (const crashes of [0, 1, 2]) {
      expect(await queue.claimNext('alice', { leaseMs: 60_000 })).toMatchObject({ id: '1', crashes });
      expire('1');
    }
    expect((await queue.claimNext('alice')).id).toBe('2');
    expect(await queue.get('1')).toMatchObject({ failed: true, attempts: 0, crashes: 3 });
    expect(await queue.retry('1')).toMatchObject({ failed: false, crashes: 0 });
    // This is what 0.1.0 stored when it retried a task that 0.2.0 had given up.
    edit('1', {}, { attemptsMade: 0, crashes: 3 });
    expect(await queue.get('1')).toMatchObject({ failed: false, crashes: 0 });
  });

  it('counts a crash for an owner that says it died, and for a dead member', async () => {
    const { queue, store } = await worldWith(kind, [{ maxCrashes: 2 }, {}, {}]);
    await queue.claim('1', 'alice');
    expect((await queue.claim('1', 'alice')).crashes).toBe(0);
    expect((await queue.claim('1', 'alice', { crashed: true })).crashes).toBe(1);
    await expect(queue.claim('1', 'alice', { crashed: true })).rejects.toEqual(withCode('TASK_BLOCKED', /2 times/));
    await queue.claim('2', 'alice');
    await queue.update('3', { owner: 'alice' });
    await removeMember(internalsOf(store), 'crew', (await store.get('crew')).members[1], { crashed: true });
    expect((await queue.list()).map(({ crashes }) => crashes)).toEqual([2, 1, 0]);
  });

  it("lets no claim touch its successor's, even under the same name", async () => {
    const { queue } = await worldWith(kind, [{}]);
    const stale = { owner: 'alice', claimId: (await queue.claim('1', 'alice')).claimId };
    const { claimId } = await queue.claim('1', 'alice', { leaseMs: 60_000 });
    const calls = { complete: {}, fail: { error: 'x' }, renew: {}, release: {}, setProgress: { progress: 1 } };
    for (const [call, more] of Object.entries(calls)) {
      await expect(queue[call]('1', { ...stale, ...more })).rejects.toEqual(withCode('CLAIM_LOST'));
    }
    await queue.renew('1', { claimId, leaseMs: 90_000 });
    await queue.setProgress('1', { claimId, progress: { done: 2 } });
    await queue.complete('1', { claimId, result: 1 });
    const done = await queue.complete('1', { claimId, result: 1 });
    expect(done.progress).toEqual({ done: 2 });
    expect([done.createdAt <= done.startedAt, done.startedAt <= done.finishedAt]).toEqual([true, true]);
  });

  it.each([
    ['Claude Code reassigns the task', { owner: 'bob' }, {}],
    ['Claude Code frees the task', { status: 'pending', owner: undefined }, {}],
    ['another writer claims it under the same name', {}, { lease: { owner: 'alice', expiresAt: 9e12, durationMs: 5 } }],
    ['another writer fails it and claims it again', {}, { attempts: 1 }],
  ])('ends a claim when %s', async (_, fields, state) => {
    const { queue, edit } = await worldWith(kind, [{}]);
    const { claimId } = await queue.claim('1', 'alice', { leaseMs: 60_000 });
    edit('1', fields, state);
    await queue.update('1', { subject: 'renamed' });
    await expect(queue.complete('1', { claimId })).rejects.toEqual(withCode('CLAIM_LOST'));
  });

  it('cancels a task with all that waits for it, so that no one starts them', async () => {
    const { queue, file } = await worldWith(kind, CHAIN);
    await queue.claim('1', 'alice');
    const waiting = queue.waitForAll(['1', '2', '3']);
    expect(await queue.cancel('1', { reason: 'not needed' })).toMatchObject(
      ['1', '2', '3'].map((id) => ({ id, cancelled: { reason: 'not needed' } })),
    );
    expect((await waiting).map(({ outcome }) => outcome)).toEqual(['cancelled', 'cancelled', 'cancelled']);
    const files = ['1', '2', '3'].map(file);
    expect(files.some(isFreeToClaudeCode)).toBe(false);
    await expect(queue.complete('1', { owner: 'alice' })).rejects.toEqual(withCode('CLAIM_LOST', /not needed/));
    await expect(queue.assign('2', 'bob')).rejects.toEqual(withCode('TASK_BLOCKED', /cancelled/));
    const late = await queue.create({ subject: 'late' });
    await queue.update(late.id, { addBlockedBy: ['3'] });
    expect([(await queue.waitFor(late.id)).outcome, ids(await queue.ready())]).toEqual(['blocked', ['4']]);
    await queue.retry('1');
    expect([ids(await queue.ready()), isFreeToClaudeCode(file('1'))]).toEqual([['1', '4'], true]);
  });

  it('keeps a cancel when an agent that has not heard of it goes on', async () => {
    const { queue, edit } = await worldWith(kind, CHAIN);
    await queue.cancel('1');
    edit('1', { status: 'in_progress' });
    expect((await queue.waitFor('1')).outcome).toBe('cancelled');
    edit('1', { status: 'completed' });
    expect(ids(await queue.ready())).toEqual(['4']);
    await expect(queue.cancel('1')).rejects.toEqual(withCode('TASK_TAKEN', /completed/));
  });

  it.each(['1', '2', '3'])('leaves nothing open behind a cancelled task when it stops at task %s', async (id) => {
    const { queue, mkdir, remove } = await worldWith(kind, CHAIN);
    mkdir(`tasks/crew/${id}.json.lock`);
    await expect(queue.cancel('1', { timeoutMs: 500 })).rejects.toEqual(withCode('LOCK_TIMEOUT'));
    remove(`tasks/crew/${id}.json.lock`);
    const cancelled = (await queue.list()).filter((each) => each.cancelled);
    expect(ids(cancelled)).toEqual(['2', '3'].filter((each) => each > id));
    expect(ids(await queue.cancel('1'))).toEqual(['1', '2', '3']);
  });

  it('takes a task as soon as its blocker is done, and ends with a timeout or a close', async () => {
    const { queue } = await worldWith(kind, CHAIN.slice(0, 2));
    await queue.claim('1', 'alice');
    await expect(queue.take('bob', { timeoutMs: 20 })).rejects.toEqual(withCode('TIMEOUT'));
    const taking = queue.take('bob');
    await queue.complete('1');
    expect(await taking).toMatchObject({ id: '2', owner: 'bob' });
    const ended = expect(queue.take('bob')).rejects.toEqual(withCode('CLOSED'));
    await queue.close();
    await ended;
  });
});

it.each([
  ['its start', (queue) => queue.update('1', { startAfter: Date.now() + 700 })],
  ['the end of its pause', (queue) => queue.fail('1', { error: 'x', retryDelayMs: 700 })],
  ['the end of its lease', (queue) => queue.claim('1', 'alice', { leaseMs: 700 })],
])('take sets a timer for a task until %s', async (_, hold) => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const { queue, store } = await worldWith('memory', [{}]);
  await hold(queue);
  const timer = vi.spyOn(internalsOf(store).storage.clock, 'timer');
  onTestFinished(() => timer.mockRestore());
  const taking = queue.take('bob');
  await expect.poll(() => timer.mock.calls.map(([ms]) => ms)).toContain(700);
  vi.setSystemTime(Date.now() + 700);
  expect((await taking).owner).toBe('bob');
});

it('tells the seven states apart', () => {
  const fields = {
    ready: {},
    blocked: { blockedBy: ['ready'] },
    scheduled: { startAfter: 11 },
    running: heldBy('alice'),
    completed: { status: 'completed' },
    failed: GIVEN_UP,
    cancelled: { failed: true, cancelled: { at: 1 } },
  };
  const list = listOf(...Object.entries(fields).map(([id, more]) => task(id, more)));
  expect([...list.values()].map((each) => stateOfTask(each, list, 10))).toEqual(Object.keys(fields));
});
