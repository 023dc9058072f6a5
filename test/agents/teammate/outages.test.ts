import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineMessage, UnavailableError } from '../../../src/index.js';
import { ServerFaultError } from '../../../src/tasks/server-fault-error.js';
import { runtimeOf } from '../support/runtime.js';
import { createTeam, eventually } from '../support/team.js';

const claim = () => true;
const inAnHour = () => Date.now() + 3_600_000;

async function ledTeam() {
  const world = await createTeam();
  const problems = [];
  const lead = await world.startLead({ onProblem: (problem) => problems.push(problem) });
  const health = async () => (await world.store.snapshot(world.team)).members.find(({ name }) => name === 'bot');
  return { ...world, lead, problems, health };
}

/** A handler that is unavailable the first few times. */
function downFor(times, handler) {
  return (...args) => {
    if (times-- > 0) throw new UnavailableError('No credit');
    return handler(...args);
  };
}

test('a rate limit costs no attempt, and the bot takes nothing until the reset but still shuts down', async () => {
  const { tasks, startBot, lead, problems, health, inboxOf } = await ledTeam();
  for (const subject of ['a', 'b', 'c']) await tasks.create({ subject });
  const [retryAt, ran] = [inAnHour(), []];
  const bot = await startBot({
    claim,
    onTask({ id }) {
      ran.push(id);
      throw new UnavailableError('Rate limited', { retryAt });
    },
    onMessage: ({ body }) => ran.push(body),
  });
  await eventually(async () => expect(await health()).toMatchObject({ health: 'unavailable', retryAt, workingOn: [] }));
  await eventually(() =>
    expect(problems).toEqual([{ type: 'unavailable', member: 'bot', reason: 'Rate limited', retryAt }]),
  );
  expect((await health()).reason).toBe(`It takes no work until ${new Date(retryAt).toJSON()}: Rate limited`);

  await lead.inbox.send('bot', 'hello');
  await lead.interrupt('bot', 'stop');
  expect(await lead.requestShutdown('bot')).toMatchObject({ approved: true });
  await bot.closed;
  expect(ran).toEqual(['1']);
  expect((await tasks.list()).map(({ status, attempts }) => [status, attempts])).toEqual(Array(3).fill(['pending', 0]));
  expect((await inboxOf('bot').read({ unread: true })).map(({ body }) => body)).toEqual(['hello']);
});

test('after an outage the bot finishes an assigned task unprompted, and the lead hears once of each outage', async () => {
  const { tasks, startBot, problems, leadInbox, idle, health } = await ledTeam();
  let onTask;
  await startBot({ onTask: () => onTask() });
  for (const outages of [1, 2]) {
    onTask = downFor(4, () => 'done');
    const { id } = await tasks.create({ subject: 'a' });
    await tasks.assign(id, 'bot');
    expect(await tasks.waitFor(id)).toMatchObject({ outcome: 'completed', task: { attempts: 0, result: 'done' } });
    await idle();
    await eventually(() => expect(problems.map(({ type }) => type)).toEqual(Array(outages).fill('unavailable')));
  }
  const mail = await leadInbox.read();
  expect(mail.map(({ payload }) => payload.type)).toEqual(['text', 'idle_notification', 'text', 'idle_notification']);
  expect(mail[0].body).toMatch(/^bot takes no work until .*: No credit\nIt will go on by itself/);
  expect((await health()).health).toBe('idle');
});

test.each(['onMessage', 'runtime'])('messages to %s are kept in order through an outage', async (kind) => {
  const { startBot, leadInbox, store, team, idle } = await createTeam();
  await store.addMember(team, { name: 'bot' });
  for (const text of ['one', 'two']) await leadInbox.send('bot', text);
  await startBot(
    kind === 'runtime'
      ? { runtime: runtimeOf(downFor(4, ({ message }) => message.body)) }
      : { onMessage: downFor(4, ({ body }, { reply }) => reply(body)) },
  );
  await idle();
  const texts = (await leadInbox.read({ type: 'text' })).map(({ body }) => body);
  expect(texts).toEqual([expect.stringContaining('No credit'), 'one', 'two']);
});

test('a typed request is served after an outage', async () => {
  const { startBot, leadInbox } = await createTeam();
  const double = defineMessage('double', z.number(), { reply: z.number() });
  await startBot({ handlers: [double.handler(downFor(2, (value) => value * 2))] });
  expect(await leadInbox.request('bot', double, 21)).toBe(42);
});

test('a runtime pauses when three tasks in a row fail alike, and those attempts count', async () => {
  const { tasks, startBot, problems, health } = await ledTeam();
  for (const subject of 'abcde') await tasks.create({ subject });
  const runtime = runtimeOf(() => Promise.reject(new Error('Not logged in')));
  await startBot({ claim, runtime, retryDelayMs: 60_000 });
  await eventually(async () => expect(await health()).toMatchObject({ health: 'unavailable', workingOn: [] }));
  await eventually(() =>
    expect(problems).toMatchObject([{ reason: '3 tasks in a row failed with the same error: Not logged in' }]),
  );
  expect((await tasks.list()).map(({ attempts }) => attempts)).toEqual([1, 1, 1, 0, 0]);
});

test('a task that always provokes a server fault lets the others go first, and is given up', async () => {
  const { tasks, startBot } = await createTeam();
  const made = await tasks.createMany(['poison', ...'abcde'].map((key) => ({ key, subject: key })));
  const runtime = runtimeOf(({ task }) => {
    if (task.subject === 'poison') throw new ServerFaultError('API Error: 500');
    return 'done';
  });
  await startBot({ claim, runtime, retryDelayMs: 1 });
  expect(await tasks.waitForAll(Object.values(made))).toMatchObject([
    { outcome: 'failed', task: { attempts: 3, failure: { error: 'API Error: 500' } } },
    ...Array(5).fill({ outcome: 'completed' }),
  ]);
});

test('a server fault that every task meets costs none an attempt', async () => {
  const { tasks, startBot } = await createTeam();
  const made = await tasks.createMany([...'ab'].map((key) => ({ key, subject: key })));
  let faults = 4;
  const runtime = runtimeOf(() => {
    if (faults-- > 0) throw new ServerFaultError('API Error: 500');
    return 'done';
  });
  await startBot({ claim, runtime, retryDelayMs: 1 });
  const done = { outcome: 'completed', task: { attempts: 0 } };
  expect(await tasks.waitForAll(Object.values(made))).toMatchObject([done, done]);
});

test('a long failure keeps its start and its end, and says that it was cut', async () => {
  const { tasks, startBot } = await createTeam();
  await startBot({ claim, onTask: () => Promise.reject(new Error(`npm test${'.'.repeat(9983)}1 failing`)) });
  const { task } = await tasks.waitFor(await tasks.create({ subject: 'Test', maxAttempts: 1 }));
  expect(task.failure.error).toMatch(/^npm test\.+ \[… cut from 10000 characters …\] \.+1 failing$/);
  expect(task.failure.error.length).toBeLessThanOrEqual(4000);
});
