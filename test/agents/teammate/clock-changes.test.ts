import { expect, onTestFinished, test, vi } from 'vitest';
import { TeamLead, Teammate, UnavailableError } from '../../../src/index.js';
import { emptyWorld } from '../../support/worlds.js';
import { eventually, latch } from '../support/team.js';

const HOUR = 3_600_000;

/** A team in memory, whose time of day is `Date.now()` and can be moved while the timers run on. */
async function teamWithClock() {
  const realNow = Date.now.bind(Date);
  let offset = 0;
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => realNow() + offset);
  onTestFinished(() => spy.mockRestore());
  const world = emptyWorld('memory');
  await world.store.create('crew');
  async function startBot(name, options) {
    const bot = new Teammate({ store: world.store, team: 'crew', name, claim: () => true, ...options });
    onTestFinished(() => bot.close());
    await bot.start();
    return bot;
  }
  return { ...world, queue: world.tasks(), startBot, moveClock: (ms) => (offset += ms) };
}

test("after a sleep, an idle bot leaves a healthy bot's task alone", async () => {
  const { queue, startBot, moveClock, warnings } = await teamWithClock();
  const [started, finish, runs] = [latch(), latch(), []];
  await queue.create({ subject: 'long' });
  await startBot('busy', { leaseMs: 6000, onTask: () => (runs.push('busy'), started.open(), finish) });
  await started;
  await startBot('idle', { onTask: () => void runs.push('idle') });
  moveClock(HOUR);
  await queue.create({ subject: 'short' });
  await queue.waitFor('2');
  await eventually(async () => expect((await queue.get('1')).lease.expiresAt).toBeGreaterThan(Date.now()));
  finish.open();
  expect((await queue.waitFor('1')).task.owner).toBe('busy');
  expect([runs, warnings]).toEqual([['busy', 'idle'], []]);
});

test('a task that is lost during a sleep is not blamed on synchronous work', async () => {
  const { queue, startBot, moveClock, warnings } = await teamWithClock();
  const started = latch();
  await queue.create({ subject: 'long' });
  const onTask = (_, { signal }) => (started.open(), new Promise((resolve) => (signal.onabort = resolve)));
  await startBot('busy', { leaseMs: 600_000, onTask });
  await started;
  moveClock(HOUR);
  await queue.claim('1', 'other');
  await eventually(() => expect(warnings).toMatchObject([{ taskId: '1', message: expect.stringMatching(/slept/) }]));
});

test('a retry does not wait for the hour by which the clock went back', async () => {
  const { queue, startBot, moveClock } = await teamWithClock();
  await queue.create({ subject: 'flaky' });
  await queue.fail('1', { error: 'once' });
  moveClock(-HOUR);
  await startBot('bot', { onTask: () => 'done' });
  expect((await queue.waitFor('1')).task.result).toBe('done');
});

test("a dead owner's lease does not last for the hour by which the clock went back", async () => {
  const { queue, startBot, moveClock } = await teamWithClock();
  await queue.create({ subject: 'orphan' });
  await queue.claim('1', 'gone', { leaseMs: 200 });
  moveClock(-HOUR);
  await startBot('bot', { onTask: () => 'done' });
  expect((await queue.waitFor('1')).task.owner).toBe('bot');
});

test.each(['before', 'after'])('a lead that starts %s the clock goes back answers a request', async (when) => {
  const { store, startBot, moveClock, warnings } = await teamWithClock();
  const bot = await startBot('bot', { claim: undefined });
  const lead = new TeamLead({ store, team: 'crew', onPermission: () => true });
  onTestFinished(() => lead.close());
  if (when === 'before') await lead.start();
  moveClock(-HOUR);
  const verdict = bot.requestPermission({ toolName: 'Bash' });
  await lead.start();
  expect([await verdict, warnings]).toMatchObject([{ approved: true }, []]);
});

test('an interrupt stops a task after the clock went back', async () => {
  const { store, queue, startBot, moveClock } = await teamWithClock();
  const [started, stopped] = [latch(), latch()];
  await startBot('bot', { onTask: (_, { signal }) => (started.open(), (signal.onabort = stopped.open), stopped) });
  const lead = new TeamLead({ store, team: 'crew' });
  onTestFinished(() => lead.close());
  await lead.start();
  await queue.assign((await queue.create({ subject: 'long' })).id, 'bot');
  await started;
  moveClock(-HOUR);
  await lead.interrupt('bot', 'Stop');
  await stopped;
  await eventually(async () => expect(await queue.ready()).toMatchObject([{ id: '1' }]));
});

test('an assignment from before the clock went back does not undo a later interrupt', async () => {
  const { store, queue, inbox, startBot, moveClock } = await teamWithClock();
  const [started, stopped, finish] = [latch(), latch(), latch()];
  const onTask = vi.fn((_, { signal }) => (started.open(), (signal.onabort = stopped.open), finish));
  await startBot('bot', { onTask });
  const lead = new TeamLead({ store, team: 'crew' });
  onTestFinished(() => lead.close());
  await lead.start();
  await queue.create({ subject: 'long' });
  await started;
  await lead.interrupt('bot', 'Stop');
  await stopped;
  moveClock(HOUR);
  const sent = lead.inbox.send('bot', {
    type: 'task_assignment',
    taskId: '1',
    subject: 'long',
    assignedBy: 'team-lead',
  });
  moveClock(-HOUR);
  await sent;
  await eventually(async () => expect(await inbox('bot').read()).toMatchObject([{ read: true }]));
  finish.open();
  await eventually(async () => expect(await queue.ready()).toMatchObject([{ id: '1' }]));
  expect(onTask).toHaveBeenCalledOnce();
});

test("an outage's pause does not last for the hour by which the clock went back", async () => {
  const { queue, startBot, moveClock, warnings } = await teamWithClock();
  const onTask = vi.fn(() => 'done').mockRejectedValueOnce(new UnavailableError('Rate limited'));
  await queue.create({ subject: 'a' });
  await startBot('bot', { onTask, retryDelayMs: 300 });
  await eventually(() => expect(warnings).toHaveLength(1));
  moveClock(-HOUR);
  expect((await queue.waitFor('1')).task.result).toBe('done');
});
