import { describe, expect, it } from 'vitest';
import { crewWorld, ids, KINDS, taskFile, withCode } from '../support/worlds.js';

describe.each(KINDS)('working on tasks on %s', (kind) => {
  /** Task 2 waits for task 1, and task 3 for task 2. */
  async function chain(more = {}) {
    const world = await crewWorld(kind);
    const queue = world.tasks();
    await queue.createMany([
      { key: 'a', subject: 'a', ...more },
      { key: 'b', subject: 'b', blockedBy: ['a'] },
      { key: 'c', subject: 'c', blockedBy: ['b'] },
    ]);
    const change = (id, edit) => world.write(`tasks/crew/${id}.json`, edit(world.json(`tasks/crew/${id}.json`)));
    const expire = (id) => change(id, (file) => ((file.metadata.agentTeamsSdk.lease.expiresAt = 1), file));
    return { ...world, queue, change, expire };
  }

  it('claims in dependency order, and keeps the result', async () => {
    const { queue } = await chain();
    await expect(queue.claim('2', 'bob')).rejects.toEqual(withCode('TASK_BLOCKED', /waits for task 1/));
    expect(await queue.claimNext('alice')).toMatchObject({ id: '1', status: 'in_progress', owner: 'alice' });
    await expect(queue.claim('1', 'bob')).rejects.toEqual(withCode('TASK_TAKEN', /"alice"/));
    expect([await queue.claimNext('bob'), (await queue.claim('1', 'alice')).owner]).toEqual([undefined, 'alice']);
    await expect(queue.complete('1', { owner: 'bob' })).rejects.toEqual(withCode('CLAIM_LOST'));
    await queue.complete('1', { owner: 'alice', result: { lines: [null] } });
    expect((await queue.complete('1', { owner: 'alice' })).result).toEqual({ lines: [null] });
    expect(await queue.claimNext('bob')).toMatchObject({ id: '2', blockedBy: ['1'] });
    expect(ids(await queue.list({ status: 'in_progress', owner: 'bob' }))).toEqual(['2']);
  });

  it.each(['.lock.lock', '1.json.lock'])('claims only with %s', async (lock) => {
    const { queue, mkdir, list } = await chain();
    mkdir(`tasks/crew/${lock}`);
    await expect(queue.claim('1', 'bob', { timeoutMs: 20 })).rejects.toEqual(withCode('LOCK_TIMEOUT'));
    await expect(queue.claimNext('bob', { timeoutMs: 20 })).rejects.toEqual(withCode('LOCK_TIMEOUT'));
    expect(list('tasks/crew').filter((name) => /.\.lock$/.test(name))).toEqual([lock]);
  });

  it.each([
    ['is locked', ({ mkdir }) => mkdir('tasks/crew/1.json.lock'), []],
    ["has a file in its lock's place", ({ write }) => write('tasks/crew/1.json.lock', ''), ['INVALID_TASK']],
    [
      'is from a later version',
      ({ change }) => change('1', (file) => ({ ...file, metadata: { agentTeamsSdk: { v: 2 } } })),
      ['INVALID_TASK'],
    ],
  ])('passes over a task that %s', async (_, spoil, warnings) => {
    const world = await chain();
    await world.queue.create({ subject: 'free' });
    spoil(world);
    expect([(await world.queue.claimNext('bob')).id, world.warned()]).toEqual(['4', warnings]);
  });

  it('refuses a misspelt option, which would be an override or a claim for ever', async () => {
    const { queue } = await chain();
    await expect(queue.claimNext('bob', { lease: 100 })).rejects.toEqual(withCode('INVALID_INPUT', /leaseMs/));
    await expect(queue.complete('1', { by: 'bob' })).rejects.toEqual(withCode('INVALID_INPUT', /owner/));
    expect((await queue.fail('1', { error: { code: 42 } })).failure.error).toBe('{ code: 42 }');
  });

  it('assigns with a message, and keeps the task for its owner', async () => {
    const { queue, inbox } = await chain();
    await expect(queue.assign('1', 'alcie')).rejects.toEqual(withCode('MEMBER_NOT_FOUND'));
    expect(await queue.assign('1', 'alice', { by: 'bob' })).toMatchObject({ owner: 'alice', status: 'pending' });
    expect(await inbox('alice').read()).toMatchObject([
      { from: 'bob', payload: { type: 'task_assignment', taskId: '1' } },
    ]);
    expect([await queue.ready(), await queue.claimNext('bob')]).toEqual([[], undefined]);
    expect((await queue.claimNext('alice')).id).toBe('1');
  });

  it('takes only what the filter accepts', async () => {
    const { queue } = await chain();
    await queue.create({ subject: 'lint' });
    expect((await queue.claimNext('bob', { filter: ({ subject }) => subject === 'lint' })).id).toBe('4');
    await expect(queue.claimNext('bob', { filter: async () => false })).rejects.toEqual(withCode('INVALID_INPUT'));
  });

  it('takes a task away only once its lease has run out', async () => {
    const { queue, expire } = await chain();
    await queue.claim('1', 'alice', { leaseMs: 600_000 });
    expire('1');
    expect((await queue.renew('1', { owner: 'alice' })).lease.expiresAt).toBeGreaterThan(Date.now() + 300_000);
    expect(await queue.claimNext('bob')).toBeUndefined();
    expire('1');
    expect(await queue.claimNext('bob')).toEqual(expect.not.objectContaining({ lease: expect.anything() }));
    for (const call of ['renew', 'release', 'complete', 'fail']) {
      await expect(queue[call]('1', { owner: 'alice' })).rejects.toEqual(withCode('CLAIM_LOST', /"bob"/));
    }
  });

  it('counts a lease only while its holder is the owner', async () => {
    const { queue, expire, change } = await chain();
    await queue.claim('1', 'alice', { leaseMs: 1000 });
    expire('1');
    change('1', (file) => ({ ...file, owner: 'team-lead' }));
    expect([(await queue.get('1')).lease, await queue.claimNext('bob')]).toEqual([undefined, undefined]);
  });

  it('gives up after maxAttempts, until a retry', async () => {
    const { queue } = await chain({ maxAttempts: 2 });
    await queue.release((await queue.claimNext('bob')).id, { owner: 'bob' });
    await queue.fail((await queue.claimNext('bob')).id, { owner: 'bob', error: 'first' });
    const task = await queue.fail((await queue.claimNext('bob')).id, { error: new Error('second') });
    expect(task).toMatchObject({
      status: 'pending',
      attempts: 2,
      failed: true,
      failure: { error: 'second', by: 'bob' },
    });
    expect([await queue.ready(), await queue.claimNext('bob')]).toEqual([[], undefined]);
    await expect(queue.claim('1', 'bob')).rejects.toEqual(withCode('TASK_BLOCKED', /Retry/));
    expect((await queue.waitForAll(['3', '1'])).map(({ outcome }) => outcome)).toEqual(['blocked', 'failed']);
    await queue.retry('1');
    expect((await queue.claimNext('bob')).attempts).toBe(0);
  });

  it('reads blockers afresh, and finds a task that another process reopened', async () => {
    const { queue, change, write } = await chain();
    for (let id = 4; id < 200; id++) write(`tasks/crew/${id}.json`, taskFile(String(id), { status: 'completed' }));
    await queue.complete('1');
    expect(await queue.claimNext('bob', { filter: () => false })).toBeUndefined();
    change('1', (file) => ({ ...file, status: 'pending' }));
    expect((await queue.claimNext('bob')).id).toBe('1');
  });

  it('leaves the state of a later version alone', async () => {
    const { queue, change, json } = await chain();
    change('1', (file) => ({ ...file, metadata: { agentTeamsSdk: { v: 2, other: 1 } } }));
    await expect(queue.claim('1', 'bob', { leaseMs: 1 })).rejects.toEqual(withCode('CORRUPT_FILE', /Upgrade/));
    await queue.update('1', { subject: 'new' });
    expect(json('tasks/crew/1.json').metadata).toEqual({ agentTeamsSdk: { v: 2, other: 1 } });
  });

  it('waits for each task, and remembers one that is removed', async () => {
    const { queue, newStore, tasks } = await chain();
    const waiting = queue.waitForAll(['2', '1']);
    await expect(queue.waitFor('3', { timeoutMs: 20 })).rejects.toEqual(withCode('TIMEOUT', /task 3/));
    const other = tasks({ store: newStore() });
    await other.complete('1', { result: 0 });
    await other.delete('2', { force: true });
    expect(await waiting).toMatchObject([
      { outcome: 'removed', task: { subject: 'b' } },
      { outcome: 'completed', task: { result: 0 } },
    ]);
    expect(await queue.waitFor('2')).toEqual({ id: '2', outcome: 'removed' });
    await expect(queue.waitFor('9')).rejects.toEqual(withCode('TASK_NOT_FOUND'));
  });
});

it('looks at no more files for a claim beside many finished tasks than beside few', async () => {
  const looksPerClaim = async (finished) => {
    let looks = 0;
    const { tasks, write } = await crewWorld('memory', { step: () => void looks++ });
    for (let id = 1; id <= finished + 101; id++) {
      write(`tasks/crew/${id}.json`, taskFile(String(id), { status: id > finished ? 'pending' : 'completed' }));
    }
    const queue = tasks();
    await queue.complete((await queue.claimNext('bob')).id);
    looks = 0;
    for (let claims = 0; claims < 100; claims++) await queue.complete((await queue.claimNext('bob')).id);
    return looks / 100;
  };
  expect(await looksPerClaim(3000)).toBeLessThan(1.25 * (await looksPerClaim(300)));
});

it('passes over a task that it may not read', async () => {
  const step = (operation, path) => {
    if (operation === 'read' && path.endsWith('/1.json')) throw Object.assign(new Error('denied'), { code: 'EACCES' });
  };
  const { tasks, write, warned } = await crewWorld('memory', { step });
  for (const id of ['1', '2']) write(`tasks/crew/${id}.json`, taskFile(id));
  expect([ids(await tasks().list()), (await tasks().claimNext('bob')).id, warned()]).toEqual([
    ['2'],
    '2',
    ['INVALID_TASK'],
  ]);
});
