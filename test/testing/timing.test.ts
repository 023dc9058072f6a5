import { afterEach, expect, test, vi } from 'vitest';
import { InboxClient, TaskQueue } from '../../src/index.js';
import { createFakeTeam, FailedTurn } from '../../src/testing/index.js';
import { sleep } from '../../src/util/async/clock.js';
import { simulatedTeam } from '../proof/seeds.js';
import { fakeTeam } from './support.js';

afterEach(() => vi.useRealTimers());

test('with pollMs, a message stays in the inbox until the next poll', async () => {
  await using fake = await simulatedTeam(1, { pollMs: 1000 });
  const alice = fake.member('alice');
  alice.start();
  await sleep(fake.clock, 10);
  await fake.lead.send('alice', 'hello');
  await sleep(fake.clock, 800);
  expect(alice.received).toHaveLength(0);
  await sleep(fake.clock, 400);
  expect(alice.received).toHaveLength(1);
});

test('with fakeTimers, a wait ends when the test advances its timers, and not before', async () => {
  vi.useFakeTimers();
  const { store, team } = await fakeTeam({ fakeTimers: true });
  const outcomes = [];
  const inbox = new InboxClient({ store, team, name: 'tool' });
  const wait = inbox.waitFor({ timeoutMs: 600_000 }).catch(({ code }) => outcomes.push(code));
  await vi.advanceTimersByTimeAsync(599_999);
  expect(outcomes).toEqual([]);
  await vi.advanceTimersByTimeAsync(1);
  await wait;
  expect(outcomes).toEqual(['TIMEOUT']);
});

test("with fakeTimers, a held lock and the kit's own waits still time out while the timers stand still", async () => {
  vi.useFakeTimers();
  const fake = await fakeTeam({ fakeTimers: true, tasks: ['one'] });
  const { store, team } = fake;
  const release = fake.faults.holdLock({ inbox: 'alice' });
  fake.faults.holdLock({ task: '1' });
  const inbox = new InboxClient({ store, team, name: 'tool' });
  const late = { code: 'LOCK_TIMEOUT' };
  await expect(inbox.send('alice', 'one', { timeoutMs: 60 })).rejects.toMatchObject(late);
  await expect(new TaskQueue({ store, team }).claim('1', 'bob', { timeoutMs: 60 })).rejects.toMatchObject(late);
  await expect(fake.waitForMessage({ timeoutMs: 10 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  const sending = inbox.send('alice', 'two');
  release();
  await sending;
  fake.expectMessage({ body: 'two' });
});

test('fakeTimers is refused for a team with a clock of its own', async () => {
  for (const other of [{ onDisk: true }, { seed: 1 }])
    await expect(createFakeTeam({ fakeTimers: true, ...other })).rejects.toThrow('"fakeTimers" works only in memory');
});

test('a stand-in whose turn fails tells the lead, keeps its task and takes the next turn', async () => {
  const fake = await fakeTeam({ tasks: ['one'] });
  fake
    .member('alice')
    .start({ onTask: () => Promise.reject(new FailedTurn('API Error: 529')), onMessage: () => 'pong' });
  const { payload } = await fake.waitForMessage({ type: 'idle_notification' });
  expect(payload).toMatchObject({ idleReason: 'failed', failureReason: 'API Error: 529' });
  expect(await fake.lead.listTasks()).toMatchObject([{ status: 'in_progress', owner: 'alice' }]);
  await fake.lead.send('alice', 'ping');
  await fake.waitForMessage({ from: 'alice', body: 'pong' });
});
