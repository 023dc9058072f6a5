import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineMessage } from '../../../src/index.js';
import { aborted, createTeam, latch } from '../support/team.js';

const pay = defineMessage('pay', z.string());

test('ask rejects when the bot has no onMessage', async () => {
  const { startBot, startLead } = await createTeam();
  const lead = await startLead();
  await startBot({ idleNotices: false });
  await expect(lead.ask('bot', 'Why?')).rejects.toMatchObject({
    code: 'TURN_FAILED',
    message: expect.stringContaining('no onMessage'),
  });
});

test('a message stays unread if its handler returns only because the bot closes', async () => {
  const { startBot, leadInbox } = await createTeam();
  const started = latch();
  const bot = await startBot({ onMessage: (_, { signal }) => (started.open(), aborted(signal)) });
  const receipt = await leadInbox.send('bot', 'work');
  await started;
  await bot.closeAtOnce();
  expect(await leadInbox.status(receipt)).toBe('unread');
});

test.each([
  ['its bot left', { code: 'MEMBER_NOT_FOUND' }, ({ store, team }) => store.removeMember(team, 'bot')],
  ['its signal aborted', { name: 'AbortError' }, (_, controller) => controller.abort()],
  ['its caller closed', { code: 'CLOSED' }, (_, __, caller) => caller.close()],
  ['it timed out', { code: 'TIMEOUT' }, () => undefined, 500],
])('a request never starts after %s, so a retry is served once', async (_, error, fail, timeoutMs = undefined) => {
  const world = await createTeam();
  const { store, team, inboxOf, leadInbox, startBot } = world;
  await store.addMember(team, { name: 'bot' });
  const [controller, caller, paid] = [new AbortController(), inboxOf('team-lead'), []];
  const first = caller.request('bot', pay, 'first', { signal: controller.signal, timeoutMs }).catch((cause) => cause);
  await Promise.race([first, inboxOf('bot').waitFor()]);
  await fail(world, controller, caller);
  expect(await first).toMatchObject(error);

  await startBot({ handlers: [pay.handler((invoice) => paid.push(invoice))] });
  await leadInbox.request('bot', pay, 'retry');
  expect(paid).toEqual(['retry']);
});
