import { expect, test } from 'vitest';
import { PermanentError } from '../../../src/tasks/permanent-error.js';
import { runtimeOf } from '../support/runtime.js';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

const any = () => true;
const reportsIn = async (inbox) => (await inbox.read({ type: 'text' })).map(({ body }) => body);

test('a bot takes the highest priority first, and a scheduled task when its time comes', async () => {
  const { tasks, startBot } = await createTeam();
  for (const priority of [0, 5, -1, 5]) await tasks.create({ subject: 'a', priority });
  const order = [];
  await startBot({ claim: any, onTask: ({ id }) => (order.push(id), Date.now()) });
  await tasks.waitForAll(['1', '2', '3', '4']);
  expect(order).toEqual(['2', '4', '1', '3']);

  const startAfter = Date.now() + 300;
  const { id } = await tasks.create({ subject: 'later', startAfter });
  expect((await tasks.waitFor(id)).task.result).toBeGreaterThanOrEqual(startAfter);
});

test("the pause after a bot's failure holds for every claimer", async () => {
  const { tasks, startBot, idle } = await createTeam();
  await tasks.create({ subject: 'a' });
  await startBot({ claim: any, retryDelayMs: 600_000, onTask: () => Promise.reject(new Error('no')) });
  await idle();
  await startBot({ name: 'eager', claim: any, onTask: () => 'too soon' });

  expect(await tasks.claimNext('other')).toBeUndefined();
  expect(await tasks.get('1')).toMatchObject({ status: 'pending', attempts: 1 });
});

test("the task's own pause goes before a bot's longer one", async () => {
  const { tasks, startBot } = await createTeam();
  await tasks.create({ subject: 'a' });
  await tasks.fail('1', { error: 'no', retryDelayMs: 50 });
  await startBot({ claim: any, retryDelayMs: 600_000, onTask: () => 'done' });
  expect((await tasks.waitFor('1')).outcome).toBe('completed');
});

test('a PermanentError gives the task up at once', async () => {
  const { tasks, startBot, leadInbox, idle } = await createTeam();
  await tasks.create({ subject: 'a' });
  await startBot({ claim: any, onTask: () => Promise.reject(new PermanentError('no such file')) });

  expect((await tasks.waitFor('1')).outcome).toBe('failed');
  await idle();
  expect(await reportsIn(leadInbox)).toEqual([expect.stringMatching(/^Task 1 failed for good .*: no such file$/)]);
});

test('progress is stored while the handler runs, and not once its attempt has ended', async () => {
  const { tasks, startBot, warnings } = await createTeam();
  await tasks.create({ subject: 'a' });
  const [reported, finish] = [latch(), latch()];
  async function onTask(_, { progress }) {
    for (let done = 1; done < 100; done++) void progress({ done });
    await progress({ done: 100 });
    reported.open(progress);
    await finish;
  }
  await startBot({ claim: any, onTask });
  const progress = await reported;
  expect((await tasks.get('1')).progress).toEqual({ done: 100 });
  expect(() => progress(new Map())).toThrow(/JSON cannot hold/);

  finish.open();
  const { task } = await tasks.waitFor('1');
  await progress('late');
  expect([await tasks.get('1'), warnings]).toEqual([task, []]);
});

test.each([
  ['handler', (work) => ({ onTask: (_, { signal }) => work(signal) })],
  ['runtime', (work) => ({ runtime: runtimeOf((_, { signal }) => work(signal)) })],
])('a cancel stops the %s, and nothing of its work is recorded', async (_, optionsOf) => {
  const { tasks, startBot, leadInbox, idle } = await createTeam();
  await tasks.create({ subject: 'a' });
  const [started, stopped] = [latch(), latch()];
  await startBot({
    claim: any,
    ...optionsOf(async (signal) => (started.open(), stopped.open(await aborted(signal)), 'late')),
  });
  await started;
  await tasks.cancel('1', { reason: 'not needed' });

  expect((await stopped).message).toBe('Task 1 was cancelled.');
  await idle();
  const { outcome, task } = await tasks.waitFor('1');
  expect([outcome, task.result, task.crashes, await reportsIn(leadInbox)]).toEqual(['cancelled', undefined, 0, []]);
});

test("a handler cannot complete a successor's claim under the same name", async () => {
  const { tasks, startBot, idle } = await createTeam();
  await tasks.create({ subject: 'a' });
  const results = ['stale', 'fresh'];
  async function onTask() {
    if (results.length === 2) await tasks.release('1').then(() => tasks.claim('1', 'bot'));
    return results.shift();
  }
  await startBot({ claim: any, onTask });
  expect((await tasks.waitFor('1')).task).toMatchObject({ result: 'fresh', crashes: 0 });
  await idle();
});

test.each([
  ['ends its turn at once', () => 'I gave up'],
  ['works on', aborted],
])('the lead hears once of each failure by an agent that fails its own task and %s', async (_, then) => {
  const { tasks, startBot, leadInbox, idle } = await createTeam();
  await tasks.create({ subject: 'a', maxAttempts: 2 });
  const runtime = runtimeOf(async (_, { signal }) => {
    await tasks.fail('1', { owner: 'bot', error: 'no access' });
    return then(signal);
  });
  await startBot({ claim: any, runtime });

  expect(await tasks.waitFor('1')).toMatchObject({ outcome: 'failed', task: { attempts: 2 } });
  await idle();
  await eventually(async () =>
    expect(await reportsIn(leadInbox)).toEqual([
      'Task 1 failed (a), attempt 1 of 2: no access',
      'Task 1 failed for good (a), attempt 2 of 2: no access',
    ]),
  );
});
