import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineMessage } from '../../../src/index.js';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

const echo = defineMessage('echo', z.string(), { reply: z.string() });
const failure = (code, text) => ({ code, message: expect.stringContaining(text) });

test('each side gets the output of its schema, which may be async and may transform', async () => {
  const { startBot, leadInbox } = await createTeam();
  const words = z.string().transform(async (text) => text.split(' '));
  const count = defineMessage('count', words, { reply: z.number().transform((n) => new Date(n)) });
  await startBot({ handlers: [count.handler((list) => list.length)] });

  expect(await leadInbox.request('bot', count, 'a b c')).toEqual(new Date(3));
  expect((await leadInbox.read({ type: 'unknown' })).map(({ read }) => read)).toEqual([true]);
  expect(() => count.create('a')).toThrow('createAsync');
  expect(await count.parseAsync(await count.createAsync('a b'))).toEqual(['a', 'b']);
});

test.each([
  ['an error', echo.handler(() => Promise.reject(new Error('boom'))), 'boom'],
  ['an invalid reply', echo.handler(() => 1), 'Invalid reply'],
  [
    'a reply that only the caller refuses',
    defineMessage('echo', z.any(), { reply: z.any() }).handler(() => 1),
    'Invalid reply',
  ],
  ['a value that only the bot refuses', defineMessage('echo', z.number()).handler(() => 1), 'Invalid value'],
  ['a reply over the limit', echo.handler(() => 'x'.repeat(2000)), 'over the limit'],
  ['a missing handler', defineMessage('other', z.any()).handler(() => 1), 'no handler'],
])('%s comes back to the caller', async (_, handler, text) => {
  const { startBot, leadInbox } = await createTeam({ limits: { messageBytes: 1000 } });
  await startBot({ handlers: [handler] });
  await expect(leadInbox.request('bot', echo, 'a')).rejects.toMatchObject(failure('REQUEST_FAILED', text));
});

test('the caller hears that the bot has left, or has acked with no reply as a bot of 0.1.0 does', async () => {
  const { startBot, leadInbox, inboxOf } = await createTeam();
  const bot = await startBot({ handlers: [echo.handler((_, { signal }) => aborted(signal))] });
  const acked = leadInbox.request('bot', echo, 'a').catch((error) => error);
  await inboxOf('bot').ack(await inboxOf('bot').waitFor());
  expect(await acked).toMatchObject(failure('REQUEST_FAILED', 'no reply'));
  const left = leadInbox.request('bot', echo, 'b').catch((error) => error);
  await inboxOf('bot').waitFor();
  await bot.close();
  expect(await left).toMatchObject(failure('MEMBER_NOT_FOUND', 'left'));
});

test('a request that could get no reply, or has an invalid value, is not sent', async () => {
  const { store, team, startBot, leadInbox, inboxOf } = await createTeam();
  await store.addMember(team, { name: 'claude', backendType: 'tmux' });
  const bot = await startBot({ handlers: [echo.handler((text) => text)] });

  await expect(inboxOf('stranger').request('bot', echo, 'a')).rejects.toMatchObject({ code: 'MEMBER_NOT_FOUND' });
  await expect(inboxOf('claude').request('bot', echo, 'a')).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  await expect(leadInbox.request('claude', echo, 'a')).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  await expect(bot.inbox.request('team-lead', echo, 'a')).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  await expect(leadInbox.request('bot', echo, 1)).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  expect([await inboxOf('bot').read(), await inboxOf('claude').read()]).toEqual([[], []]);
});

test('a lead and a bot can request inside a handler, and no reply reaches onMessage, not even a late one', async () => {
  const { startBot, startLead, inboxOf, idle } = await createTeam();
  const [seen, late] = [[], latch()];
  const lead = await startLead({
    onMessage: async ({ body }) => seen.push(await lead.inbox.request('bot', echo, body)),
  });
  await startBot({ name: 'upper', handlers: [echo.handler((text) => (text === 'late' ? late : text.toUpperCase()))] });
  const bot = await startBot({
    onMessage: ({ body }) => seen.push(body),
    handlers: [echo.handler((text) => bot.inbox.request('upper', echo, text))],
  });
  await bot.inbox.send('team-lead', 'a');
  await eventually(() => expect(seen).toEqual(['A']));

  const controller = new AbortController();
  const dropped = bot.inbox.request('upper', echo, 'late', { signal: controller.signal }).catch((error) => error);
  await inboxOf('upper').waitFor({ where: (message) => echo.parse(message) === 'late' });
  controller.abort('enough');
  expect(await dropped).toBe('enough');
  late.open('done');
  await idle('upper');
  await idle('bot');
  expect(seen).toEqual(['A']);
});

test('requests run up to messageConcurrency and are acked when done, while other messages stay in order', async () => {
  const { startBot, leadInbox, inboxOf } = await createTeam();
  const note = defineMessage('note', z.string());
  const [started, plain, release] = [[], [], latch()];
  await startBot({
    messageConcurrency: 2,
    onMessage: ({ body }) => plain.push(body),
    handlers: [
      echo.handler((text) => (started.push(text), release.then(() => text))),
      note.handler((text) => plain.push(text)),
    ],
  });
  const replies = Promise.all(['a', 'b', 'c'].map((text) => leadInbox.request('bot', echo, text)));
  await eventually(async () => expect(await inboxOf('bot').read()).toHaveLength(3));
  for (const message of ['1', note.create('2'), '3']) await leadInbox.send('bot', message);
  await eventually(async () => expect(await inboxOf('bot').read({ unread: true })).toHaveLength(3));

  expect([started.length, plain]).toEqual([2, ['1', '2', '3']]);
  release.open();
  expect(await replies).toEqual(['a', 'b', 'c']);
});
