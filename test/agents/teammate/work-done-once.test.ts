import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { runtimeOf } from '../support/runtime.js';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

const claim = () => true;

/** Closes a bot while `handler` runs, and gives the task as that leaves it. */
async function closeDuring(handler, kind = 'onTask') {
  const { tasks, startBot } = await createTeam();
  const [started, closing] = [latch(), latch()];
  const { id } = await tasks.create({ subject: 'a' });
  async function run(_, context) {
    started.open();
    await closing;
    return handler(context);
  }
  const bot = await startBot({ claim, [kind]: kind === 'runtime' ? runtimeOf(run) : run });
  await started;
  const closed = bot.close();
  closing.open();
  await closed;
  return tasks.get(id);
}

test.each(['onTask', 'runtime'])('%s that is about to succeed at close() completes its task', async (kind) => {
  const task = await closeDuring(({ signal }) => setTimeout(50, 'done', { signal }), kind);
  expect(task).toMatchObject({ status: 'completed', result: 'done' });
});

test('the lead gets the result of a task that was completed as the bot closed', async () => {
  const { tasks, startBot, leadInbox } = await createTeam();
  const bot = await startBot({ claim, onTask: () => (void bot.close(), 'done') });
  await tasks.create({ subject: 'a' });
  await bot.closed;
  expect(await leadInbox.read()).toMatchObject([{ payload: { result: 'Completed task 1 (a): done' } }]);
});

test('what a handler returns after the abort does not complete its task', async () => {
  const task = await closeDuring(({ signal }) => aborted(signal).then(() => 'half'));
  expect(task).toMatchObject({ status: 'pending', attempts: 0 });
});

test('a handler that throws while the bot closes counts no attempt', async () => {
  expect(await closeDuring(() => Promise.reject(new Error('closed')))).toMatchObject({
    status: 'pending',
    attempts: 0,
  });
});

test('a turn that is refused a call because the bot closes does not complete its task', async () => {
  const act = ({ host }) => host.requestPermission({ toolName: 'Write' }).then(() => 'I could not write it');
  expect(await closeDuring(act, 'runtime')).toMatchObject({ status: 'pending', attempts: 0 });
});

test('a message whose handler is about to succeed at close() is answered and acked', async () => {
  const { startBot, leadInbox, inboxOf } = await createTeam();
  const bot = await startBot({
    async onMessage(_, { reply, signal }) {
      void bot.close();
      await reply(await setTimeout(50, 'done', { signal }));
    },
  });
  await leadInbox.send('bot', 'go');
  await bot.closed;
  expect(await leadInbox.read({ type: 'text' })).toMatchObject([{ body: 'done' }]);
  expect(await inboxOf('bot').read({ unread: true })).toEqual([]);
});

test.each([
  ['no JSON', { count: 1n }, /^The work ran, but its result could not be stored: .*JSON cannot hold/],
  ['too large', 'x'.repeat(200_000), /^The work ran, but its result could not be stored: .*limit/],
])('a result that is %s fails the task once, and says that the work ran', async (_, result, error) => {
  const { tasks, startBot } = await createTeam({ limits: { fileBytes: 100_000 } });
  const { id } = await tasks.create({ subject: 'a' });
  await startBot({ claim, onTask: () => result });
  const { outcome, task } = await tasks.waitFor(id);
  expect([outcome, task.attempts]).toEqual(['failed', 1]);
  expect(task.failure.error).toMatch(error);
});

test('a bot waits with a blocked task that its lead has set in progress', async () => {
  const { tasks, startBot } = await createTeam();
  const backup = await tasks.create({ subject: 'backup' });
  const drop = await tasks.create({ subject: 'drop', blockedBy: [backup.id] });
  await tasks.update(drop.id, { status: 'in_progress', owner: 'bot' });
  await tasks.update((await tasks.create({ subject: 'other' })).id, { owner: 'bot' });
  const ran = [];
  await startBot({ onTask: ({ subject }) => void ran.push(subject) });
  await eventually(() => expect(ran).toContain('other'));
  expect(ran).toEqual(['other']);
  await tasks.complete(backup.id);
  expect((await tasks.waitFor(drop.id)).outcome).toBe('completed');
});
