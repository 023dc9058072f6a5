import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

const any = () => true;

/** Starts `poison-task-bot.js`, and again whenever it has died. Gives what the bots print, and how many have died. */
function supervise({ root, team }, { nameOf, concurrency, leaseMs = 600_000 }) {
  const run = { starts: [], deaths: 0 };
  let child;
  const start = () => {
    const args = ['test/agents/support/poison-task-bot.js', root, team, nameOf(run.deaths), concurrency, leaseMs];
    child = spawn(process.execPath, args.map(String), { stdio: ['ignore', 'pipe', 'inherit'] });
    createInterface(child.stdout).on('line', (line) => run.starts.push(JSON.parse(line)));
    child.on('close', () => (run.deaths++, start()));
  };
  start();
  onTestFinished(async () => {
    child.removeAllListeners('close').kill('SIGKILL');
    await once(child, 'close');
  });
  return run;
}

const sameName = () => 'bot';
const newName = (deaths) => `bot-${deaths}`;

test.each([
  ['restarts under its name', 1, { nameOf: sameName }],
  ['restarts under its name', 3, { nameOf: sameName }],
  ['is found dead by a lead', 1, { nameOf: newName, hasLead: true }],
  ['is found dead by a lead', 3, { nameOf: newName, hasLead: true }],
  ['restarts under its name beside a lead', 3, { nameOf: sameName, hasLead: true }],
  ['leaves its leases to run out', 3, { nameOf: newName, leaseMs: 1500 }],
])(
  'only the task that kills its bot is given up, when the bot %s with a concurrency of %i',
  async (_, concurrency, { hasLead, ...options }) => {
    const world = await createTeam();
    if (hasLead) await world.startLead();
    const neighbours = concurrency === 1 ? [] : ['neighbour 1', 'neighbour 2'];
    const subjects = [...neighbours.slice(0, 1), 'poison', ...neighbours.slice(1), 'healthy 1', 'healthy 2'];
    const ids = [];
    for (const subject of subjects) ids.push((await world.tasks.create({ subject, maxCrashes: 2 })).id);
    const run = supervise(world, { concurrency, ...options });

    const outcomes = await world.tasks.waitForAll(ids);
    expect(outcomes.map(({ outcome, task }) => [task.subject, outcome, task.crashes, task.attempts])).toEqual(
      subjects.map((subject) =>
        subject === 'poison'
          ? [subject, 'failed', 2, 0]
          : [subject, 'completed', neighbours.includes(subject) ? 1 : 0, 0],
      ),
    );
    await eventually(() => expect(run.deaths).toBe(2));
    const suspects = ['poison', ...neighbours];
    const later = run.starts.slice(concurrency).filter(({ running }) => running.some((it) => suspects.includes(it)));
    expect(later.map(({ running }) => running).sort()).toEqual(suspects.sort().map((subject) => [subject]));
  },
);

test('a bot that restarts tells the lead of the task that it gives up', async () => {
  const { tasks, startBot, startProcess, leadInbox } = await createTeam();
  await tasks.create({ subject: 'fatal', maxCrashes: 1 });
  await (await startProcess('bot')).crash();
  await startBot({ claim: any, onTask: () => 'ran again' });

  expect(await tasks.waitFor('1')).toMatchObject({ outcome: 'failed', task: { crashes: 1 } });
  await eventually(async () =>
    expect(await leadInbox.read({ type: 'text' })).toMatchObject([
      { body: expect.stringContaining('Task 1 failed for good (fatal), crash 1 of 1') },
    ]),
  );
});

test('a bot empties itself for a task that has seen a crash, and takes no later task first', async () => {
  const { tasks, startBot, leadInbox, inboxOf } = await createTeam();
  await tasks.create({ subject: 'suspect' });
  await tasks.claim('1', 'gone', { leaseMs: 600_000 });
  await tasks.create({ subject: 'long' });
  const [finish, events] = [latch(), []];
  async function onTask({ subject }) {
    events.push(subject);
    if (subject === 'long') await finish.then(() => events.push('long ends'));
  }
  await startBot({ concurrency: 3, claim: any, onTask });
  await tasks.renew('1', { leaseMs: 1 });
  await eventually(async () => expect((await tasks.get('1')).lease.expiresAt).toBeLessThan(Date.now()));
  await tasks.create({ subject: 'later' });
  // The second message is taken in a refresh that follows one in which the bot saw all three tasks.
  for (const text of ['one', 'two']) {
    await leadInbox.send('bot', text);
    await eventually(async () => expect(await inboxOf('bot').read({ unread: true })).toEqual([]));
  }
  finish.open();

  await tasks.waitForAll(['1', '2', '3']);
  expect(events).toEqual(['long', 'long ends', 'suspect', 'later']);
});

test.each([
  ['closes', ({ bot }) => bot.close()],
  ['is interrupted', ({ lead }) => lead.interrupt('bot', 'Stop')],
  ['is shut down', ({ lead }) => lead.requestShutdown('bot')],
])('a bot that %s counts no crash', async (_, end) => {
  const { tasks, startBot, startLead } = await createTeam();
  const [lead, started] = [await startLead(), latch()];
  await tasks.create({ subject: 'a', maxCrashes: 1 });
  const bot = await startBot({ claim: any, onTask: (_, { signal }) => (started.open(), aborted(signal)) });
  await started;
  await end({ bot, lead });
  await eventually(async () => expect(await tasks.ready()).toMatchObject([{ id: '1', crashes: 0, attempts: 0 }]));
});

test('a task that a lead set in progress for a bot is no crash, also before the bot starts', async () => {
  const { store, team, tasks, startBot } = await createTeam();
  await store.addMember(team, { name: 'bot' });
  await tasks.create({ subject: 'a', maxCrashes: 1 });
  await tasks.update('1', { owner: 'bot', status: 'in_progress' });
  await startBot({ onTask: () => 'done' });
  expect(await tasks.waitFor('1')).toMatchObject({ outcome: 'completed', task: { crashes: 0 } });
});
