import { expect, test, vi } from 'vitest';
import { build } from '../../../src/index.js';
import { internalsOf } from '../../../src/teams/store-internals.js';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

const any = () => true;

test('takes only assigned tasks without `claim`, and stores what onTask returns', async () => {
  const { tasks, startBot, leadInbox, idle } = await createTeam();
  await startBot({ onTask: ({ subject }) => ({ did: subject }) });
  await tasks.create({ subject: 'free' });
  await tasks.create({ subject: 'mine' });
  await tasks.assign('2', 'bot', { by: 'team-lead' });
  await idle();

  expect(await tasks.list()).toMatchObject([{ status: 'pending' }, { status: 'completed', result: { did: 'mine' } }]);
  expect((await leadInbox.read())[0].payload.result).toBe('Completed task 2 (mine): {"did":"mine"}');
});

test('without `claim`, takes back an assigned task that it gave up, once that is retried', async () => {
  const { tasks, startBot } = await createTeam();
  const answers = [() => Promise.reject(new Error('No disk')), () => 'Shipped'];
  await startBot({ onTask: () => answers.shift()() });
  await tasks.create({ subject: 'Ship', maxAttempts: 1 });
  await tasks.assign('1', 'bot', { by: 'team-lead' });
  expect((await tasks.waitFor('1')).outcome).toBe('failed');
  await tasks.retry('1');
  expect(await tasks.waitFor('1', { timeoutMs: 60_000 })).toMatchObject({ task: { result: 'Shipped' } });
});

test('takes the free tasks that `claim` accepts, in the order of their dependencies', async () => {
  const { tasks, startBot, idle } = await createTeam();
  for (const subject of ['last', 'not mine', 'first']) await tasks.create({ subject });
  await tasks.update('1', { addBlockedBy: ['3'] });
  const order = [];
  await startBot({
    concurrency: 3,
    claim: ({ subject }) => subject !== 'not mine',
    onTask: ({ subject }) => order.push(subject),
  });
  await idle();
  expect(order).toEqual(['first', 'last']);
});

test('does not go idle in a chain, even if a task ends while the bot still looks for another', async () => {
  const { store, team, tasks, startBot, leadInbox, idle } = await createTeam();
  await tasks.create({ subject: 'first' });
  await tasks.create({ subject: 'last', blockedBy: ['1'] });
  const { index } = (await internalsOf(store).taskFolders.open(team, {})).list;
  const [find, hasEnded] = [index.find.bind(index), latch()];
  vi.spyOn(index, 'find').mockImplementation(async (...args) => (await find(...args)) ?? hasEnded);
  const onWorkEnd = () => setImmediate(() => hasEnded.open());
  await startBot({ concurrency: 2, claim: any, onTask: () => 'ok', onWorkEnd });
  await tasks.waitFor('2');
  await idle();
  expect((await leadInbox.read()).map(({ payload }) => payload.result)).toEqual([
    'Completed task 1 (first): ok\nCompleted task 2 (last): ok',
  ]);
});

test('works on no more tasks at once than its concurrency', async () => {
  const { tasks, startBot, idle } = await createTeam();
  for (const subject of 'abcde') await tasks.create({ subject });
  const release = latch();
  await startBot({ concurrency: 2, claim: any, onTask: () => release });

  expect(await tasks.list({ status: 'in_progress' })).toHaveLength(2);
  release.open();
  await idle();
  expect(await tasks.list({ status: 'completed' })).toHaveLength(5);
});

test('three bots do each task exactly once', async () => {
  const { tasks, startBot, warnings } = await createTeam();
  const done = [];
  await Promise.all(
    ['a', 'b', 'c'].map((name) => startBot({ name, concurrency: 2, claim: any, onTask: ({ id }) => done.push(id) })),
  );
  const graph = await tasks.createMany(Array.from({ length: 30 }, (_, n) => ({ key: `k${n}`, subject: `task ${n}` })));
  const ids = Object.values(graph).map(({ id }) => id);
  await tasks.waitForAll(ids);

  expect(done.sort()).toEqual(ids.sort());
  expect(warnings).toEqual([]);
});

test('tries an assigned task again after a pause, tells the lead each time, and stops at maxAttempts', async () => {
  const { tasks, startBot, leadInbox, idle } = await createTeam();
  const pauses = [];
  await startBot({
    retryDelayMs: 100,
    onTask({ failure }) {
      if (failure) pauses.push(Date.now() - Date.parse(failure.at));
      throw new Error('no disk');
    },
  });
  await tasks.create({ subject: 'doomed' });
  await tasks.assign('1', 'bot', { by: 'team-lead' });
  expect(await tasks.waitFor('1')).toMatchObject({ outcome: 'failed', task: { attempts: 3 } });
  await idle();

  expect(pauses[0]).toBeGreaterThanOrEqual(100);
  expect(pauses[1]).toBeGreaterThanOrEqual(200);
  expect((await leadInbox.read({ type: 'text' })).map(({ body }) => body)).toEqual([
    'Task 1 failed (doomed), attempt 1 of 3: no disk',
    'Task 1 failed (doomed), attempt 2 of 3: no disk',
    'Task 1 failed for good (doomed), attempt 3 of 3: no disk',
  ]);
});

test.each([
  ['a result that JSON cannot hold', { onTask: () => new Map() }, /JSON cannot hold/],
  [
    'a gate that blocks',
    { onTask: any, gates: { TaskCompleted: (task) => ({ block: `No: ${task.task_subject}` }) } },
    /^No: a$/,
  ],
  ['a gate that throws', { onTask: any, gates: { TaskCompleted: () => Promise.reject(new Error('oops')) } }, /oops/],
  ['a gate that returns false', { onTask: any, gates: { TaskCompleted: () => false } }, /gate blocked/],
])('%s fails the attempt', async (_, options, error) => {
  const { tasks, startBot } = await createTeam();
  await tasks.create({ subject: 'a', maxAttempts: 1 });
  await startBot({ claim: any, ...options });
  expect((await tasks.waitFor('1')).task.failure.error).toMatch(error);
});

test('trusts the task file over a replayed assignment', async () => {
  const { store, team, tasks, startBot, leadInbox, idle } = await createTeam();
  await store.addMember(team, { name: 'bob' });
  await tasks.create({ subject: 'theirs' });
  await tasks.update('1', { owner: 'bob' });
  const seen = [];
  await startBot({ onTask: ({ id }) => seen.push(id) });
  for (const taskId of ['1', '99']) {
    await leadInbox.send('bot', build.taskAssignment({ taskId, subject: 'old news', assignedBy: 'team-lead' }));
  }
  await idle();
  expect(seen).toEqual([]);
});

test.each([
  ['reassigned', (tasks) => tasks.update('1', { owner: 'team-lead' }), [{ owner: 'team-lead', attempts: 0 }]],
  ['deleted', (tasks) => tasks.delete('1'), []],
])('aborts work on a task that was %s, and records nothing', async (_, change, left) => {
  const { tasks, startBot, idle } = await createTeam();
  await tasks.create({ subject: 'a' });
  const stopped = latch();
  await startBot({ claim: any, onTask: (_, { signal }) => aborted(signal).then(stopped.open) });
  await change(tasks);

  expect(await stopped).toMatchObject({ code: 'CLAIM_LOST' });
  await idle();
  expect(await tasks.list()).toMatchObject(left);
  expect(await tasks.list({ status: 'completed' })).toEqual([]);
});

test('renews its lease while it works', async () => {
  const { tasks, startBot } = await createTeam();
  await tasks.create({ subject: 'long' });
  await startBot({ claim: any, leaseMs: 150, onTask: (_, { signal }) => aborted(signal) });
  const { expiresAt } = (await tasks.get('1')).lease;
  await eventually(async () => expect((await tasks.get('1')).lease.expiresAt).toBeGreaterThan(expiresAt + 300));
});

test("takes over when someone else's lease runs out, and never a task that has no lease", async () => {
  const { store, team, tasks, startBot } = await createTeam();
  await store.addMember(team, { name: 'bob' });
  for (const subject of ['held by Claude Code', 'leased']) await tasks.create({ subject });
  await tasks.update('1', { owner: 'bob', status: 'in_progress' });
  const { lease } = await tasks.claim('2', 'bob', { leaseMs: 400 });
  await startBot({ claim: any, onTask: () => Date.now() });

  expect((await tasks.waitFor('2')).task.result).toBeGreaterThanOrEqual(lease.expiresAt);
  expect(await tasks.get('1')).toMatchObject({ owner: 'bob', status: 'in_progress' });
});

test('resumes its own task after a crash', async () => {
  const { tasks, startBot, startProcess } = await createTeam();
  await tasks.create({ subject: 'half done' });
  await (await startProcess('bot')).crash();
  expect(await tasks.get('1')).toMatchObject({ owner: 'bot', status: 'in_progress' });

  await startBot({ onTask: () => 'finished' });
  expect((await tasks.waitFor('1')).task.result).toBe('finished');
});

test.each([
  ['throws', () => JSON.parse('{')],
  ['is async', async () => false],
])('takes nothing, and says why, if `claim` %s', async (_, claim) => {
  const { tasks, startBot, warnings } = await createTeam();
  await tasks.create({ subject: 'a' });
  await startBot({ claim, onTask: any });
  expect((await tasks.get('1')).status).toBe('pending');
  expect(warnings).toMatchObject([{ message: expect.stringContaining('claim() fails') }]);
});

test('an interrupt aborts its task, which is freed and taken again only if assigned', async () => {
  const { tasks, startBot, startLead, leadInbox, idle } = await createTeam();
  const lead = await startLead();
  await tasks.create({ subject: 'risky' });
  const reasons = [];
  await startBot({
    claim: any,
    onTask: async (_, { signal }) => reasons.length || reasons.push(await aborted(signal)),
  });
  await lead.interrupt('bot', 'Leave that file alone');
  await idle();

  expect(reasons).toMatchObject([{ name: 'AbortError', message: 'Leave that file alone' }]);
  expect(await tasks.ready()).toMatchObject([{ id: '1', attempts: 0 }]);
  expect((await leadInbox.read()).at(-1).payload.idleReason).toBe('interrupted');
  await tasks.assign('1', 'bot', { by: 'team-lead' });
  expect((await tasks.waitFor('1')).outcome).toBe('completed');
});
