import { expect, onTestFinished, test, vi } from 'vitest';
import { PermanentError, TaskQueue, Teammate, UnavailableError } from '../../src/index.js';
import { createFakeTeam, FailedTurn, scriptedRuntime } from '../../src/testing/index.js';
import { aborted, latch } from '../agents/support/team.js';

/** A teammate whose first turn runs `firstTurn`, and whose later turns succeed. */
async function teamWith(firstTurn, options = {}) {
  const fake = await createFakeTeam(options);
  const { store, team } = fake;
  const runtime = scriptedRuntime({
    onTurn: (_, context) => (runtime.turns.length === 1 ? firstTurn(context) : 'Done'),
  });
  const bot = new Teammate({ store, team, name: 'bot', runtime, claim: () => true, retryDelayMs: 0 });
  onTestFinished(() => bot.close().then(() => fake.close()));
  await bot.start();
  return { fake, bot, runtime, tasks: new TaskQueue({ store, team }) };
}

const runTask = async (tasks) => (await tasks.waitFor((await tasks.create({ subject: 'Lint' })).id)).outcome;

test.each([
  ['a failed expect', () => expect(1).toBe(2), 'expected 1 to be 2'],
  ['a turn with no words', () => undefined, 'onTurn must return'],
])('%s fails its task at once, and the fake team throws it', async (_, firstTurn, message) => {
  const { fake, bot, tasks } = await teamWith(firstTurn);
  expect(await runTask(tasks)).toBe('failed');
  await bot.close();
  await expect(fake.close()).rejects.toThrow(message);
});

test('a message gets no second try at a script that has thrown', async () => {
  const { fake, runtime } = await teamWith(async () => expect(1).toBe(2));
  await fake.lead.send('bot', 'Hi');
  await expect(fake.waitForMessage({ body: 'Done' })).rejects.toThrow('expected 1 to be 2');
  await fake.waitForMessage({ from: 'bot', type: 'idle_notification' });
  expect(runtime.turns).toHaveLength(1);
});

test.each([
  [new FailedTurn('API Error: 529'), 'completed'],
  [new UnavailableError('Rate limited', { retryAt: Date.now() }), 'completed'],
  [new PermanentError('No such file'), 'failed'],
])('%s keeps its meaning, and does not fail the test', async (error, outcome) => {
  const { fake, bot, tasks } = await teamWith(() => Promise.reject(error));
  expect(await runTask(tasks)).toBe(outcome);
  await bot.close();
  await expect(fake.close()).resolves.toBeUndefined();
});

test("with fakeTimers, a task's time limit is reached when the test advances its timers", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const began = latch();
  let signal;
  const stall = async (context) => (began.open(), Promise.reject(await aborted((signal = context.signal))));
  const { tasks } = await teamWith(stall, { fakeTimers: true });
  const { id } = await tasks.create({ subject: 'Slow', timeLimitMs: 600_000, maxAttempts: 1 });
  await began;
  await vi.advanceTimersByTimeAsync(599_999);
  expect(signal.aborted).toBe(false);
  await vi.advanceTimersByTimeAsync(1);
  expect((await tasks.waitFor(id)).task.failure.error).toContain('longer than its limit');
});
