import { expect, it, vi } from 'vitest';
import { TaskQueue, TeamLead, Teammate, TeamWatcher } from '../../src/index.js';
import { createFakeTeam } from '../../src/testing/index.js';

const never = () => new Promise<never>(() => undefined);

it('kills a bot, which writes nothing more, and whose successor does its task', async () => {
  await using fake = await createFakeTeam({ tasks: [{ subject: 'Build' }] });
  const { store, team } = fake;
  await using bot = new Teammate({ store, team, name: 'bot', claim: () => true, onTask: never });
  await bot.start();
  await fake.waitForTask({ status: 'in_progress' });
  await fake.faults.kill('bot');
  expect(await new TaskQueue({ store, team }).get('1')).toMatchObject({ status: 'in_progress', owner: 'bot' });
  await expect(bot.inbox.send('team-lead', 'late')).rejects.toMatchObject({ code: 'CLOSED' });
  expect(fake.warnings).toEqual([]);
  await using next = new Teammate({ store, team, name: 'bot', claim: () => true, onTask: () => 'done' });
  await next.start();
  await fake.waitForTask({ status: 'completed' });
});

it('shows a lead the death of a stand-in, and lets both start again', async () => {
  await using fake = await createFakeTeam({ members: ['alice'], tasks: [{ subject: 'Build' }] });
  const { store, team } = fake;
  await fake.faults.kill('team-lead');
  const onProblem = vi.fn();
  await using lead = new TeamLead({ store, team, onProblem });
  await lead.start();
  const alice = fake.member('alice');
  alice.start({ onTask: never });
  await fake.waitForTask({ status: 'in_progress' });
  await fake.faults.kill('alice');
  await expect(alice.send('team-lead', 'late')).rejects.toMatchObject({ code: 'CLOSED' });
  await expect.poll(() => onProblem.mock.calls[0]?.[0]).toMatchObject({ type: 'death', taskIds: ['1'] });
  fake.member('alice').start({ onTask: () => 'done' });
  await fake.waitForTask({ status: 'completed' });
  await fake.faults.kill('team-lead');
  expect(await store.list()).toMatchObject([{ lead: 'dead' }]);
  await using next = new TeamLead({ store, team });
  await next.start();
  await expect(fake.faults.kill('alcie')).rejects.toMatchObject({ code: 'MEMBER_NOT_FOUND' });
});

it("gives a task's event its state and time, in the watcher and the history", async () => {
  await using fake = await createFakeTeam();
  const { store, team } = fake;
  await store.keepHistory(team);
  await using watcher = new TeamWatcher({ store, team });
  const seen: unknown[] = [];
  watcher.on('task:created', (event) => seen.push(event));
  await watcher.start();
  const tasks = new TaskQueue({ store, team });
  await tasks.create({ subject: 'Build' });
  await tasks.create({ subject: 'Ship', blockedBy: ['1'] });
  await watcher.flush();
  const at: unknown = expect.stringMatching(/^\d{4}-.*Z$/);
  const expected = ['ready', 'blocked'].map((state) => ({ state, at }));
  expect(seen).toMatchObject(expected);
  const recorded = [];
  for (const event of await store.history(team)) if (event.type === 'task:created') recorded.push(event);
  expect(recorded).toMatchObject(expected);
});

it.each([{}, { onDisk: true }, { seed: 1 }])(
  'ends the bots and the lead that still run when it closes: %o',
  async (options) => {
    const fake = await createFakeTeam({ bots: ['team-lead'], tasks: [{ subject: 'Build' }], ...options });
    const { store, team } = fake;
    const lead = new TeamLead({ store, team });
    const bot = new Teammate({ store, team, name: 'bot', claim: () => true, onTask: never });
    await lead.start();
    await bot.start();
    await fake.waitForTask({ status: 'in_progress' });

    await fake.close();
    await Promise.all([lead.closed, bot.closed]);
    expect([lead.closeReason, bot.closeReason, fake.warnings]).toEqual(['closed', 'closed', []]);
  },
);
