import { expect, test } from 'vitest';
import { Teammate } from '../../../src/index.js';
import { createTeam, latch } from '../support/team.js';

test('a bot that drains finishes its task and its message, starts no others, and leaves', async () => {
  const { startBot, tasks, leadInbox, inboxOf, member } = await createTeam();
  const [taskBegan, mailBegan, finish] = [latch(), latch(), latch()];
  const work = (began) => async (_, context) => (began.open(), await finish, context.signal.aborted ? 'cut' : 'whole');
  await tasks.ensure(['a', 'b'].map((key) => ({ key, subject: key })));
  const bot = await startBot({ claim: () => true, onTask: work(taskBegan), onMessage: work(mailBegan) });
  for (const text of ['First', 'Second']) await leadInbox.send('bot', text);
  await Promise.all([taskBegan, mailBegan]);

  // A wait that runs out does not end the draining.
  await expect(bot.drain({ timeoutMs: 20 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  expect(bot.closeReason).toBeUndefined();
  finish.open();
  await bot.drain();

  expect(await tasks.list()).toMatchObject([{ result: 'whole' }, { status: 'pending', attempts: 0 }]);
  expect(await inboxOf('bot').read({ unread: true })).toMatchObject([{ body: 'Second' }]);
  expect(await member('bot')).toBeUndefined();
});

test('draining closes a bot that is idle, that has not started, or that has closed', async () => {
  const { startBot, store, team } = await createTeam();
  for (const bot of [await startBot(), new Teammate({ store, team, name: 'other' })]) {
    await bot.drain();
    await bot.drain();
    expect(bot.closeReason).toBe('closed');
  }
});
