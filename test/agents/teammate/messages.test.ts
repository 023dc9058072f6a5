import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { build } from '../../../src/index.js';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

const bodies = (messages) => messages.map(({ body }) => body);

test('handles messages one at a time, in order, from before it started too', async () => {
  const { store, team, startBot, leadInbox, idle } = await createTeam();
  await store.addMember(team, { name: 'bot' });
  await leadInbox.send('bot', 'a');
  const log = [];
  await startBot({
    async onMessage({ body }, { reply }) {
      log.push(`begin ${body}`);
      await reply(body.toUpperCase());
      log.push(`end ${body}`);
    },
  });
  await Promise.all(['b', 'c'].map((text) => leadInbox.send('bot', text)));
  await idle();

  expect(log).toEqual(['begin a', 'end a', 'begin b', 'end b', 'begin c', 'end c']);
  expect(bodies(await leadInbox.read({ type: 'text' }))).toEqual(['A', 'B', 'C']);
});

test('acks a message only once its handler has succeeded, and is active meanwhile', async () => {
  const { startBot, leadInbox, member, idle } = await createTeam();
  const [entered, release] = [latch(), latch()];
  await startBot({ onMessage: () => (entered.open(), release) });
  const receipt = await leadInbox.send('bot', 'hello');
  await entered;

  expect(await leadInbox.status(receipt)).toBe('unread');
  expect((await member('bot')).isActive).toBe(true);
  release.open();
  await idle();
  expect(await leadInbox.status(receipt)).toBe('read');
});

test('tries a failing handler three times, sends its reply once, tells the lead and moves on', async () => {
  const { startBot, leadInbox, idle, warnings } = await createTeam();
  const seen = [];
  await startBot({
    async onMessage({ body }, { reply }) {
      seen.push(body);
      await reply(`got ${body}`);
      if (body === 'poison') throw new Error('boom');
    },
  });
  await Promise.all(['poison', 'fine'].map((text) => leadInbox.send('bot', text)));
  await idle();

  expect(seen).toEqual(['poison', 'poison', 'poison', 'fine']);
  const report = expect.stringMatching(/from team-lead after 3 tries: boom/);
  expect(bodies(await leadInbox.read({ type: 'text' }))).toEqual(['got poison', report, 'got fine']);
  expect(warnings).toMatchObject([{ code: 'HANDLER_FAILED', message: report }]);
});

test('a message that a crash or a close cut short is handled at the next start', async () => {
  const { store, team, startBot, startProcess, leadInbox, idle } = await createTeam();
  await store.addMember(team, { name: 'bot' });
  await leadInbox.send('bot', 'important');
  await (await startProcess('bot')).crash();
  const entered = latch();
  const second = await startBot({
    onMessage: (_, { signal }) => (entered.open(), aborted(signal).then(Promise.reject.bind(Promise))),
  });
  await entered;
  await second.close();

  const seen = [];
  await startBot({ onMessage: ({ body }) => seen.push(body) });
  await idle();
  expect(seen).toEqual(['important']);
});

test('drops a resend of a message that it has just handled', async () => {
  const { startBot, leadInbox, inboxOf, idle } = await createTeam();
  const seen = [];
  await startBot({ onMessage: ({ body }) => seen.push(body) });
  for (let round = 0; round < 2; round++) {
    await leadInbox.send('bot', 'once', { id: 'same' });
    await idle();
    await inboxOf('bot').archive();
  }
  expect(seen).toEqual(['once']);
});

test('sends one idle notice for each turn, with the summary of a message to a peer', async () => {
  const { store, team, startBot, leadInbox, idle } = await createTeam();
  await store.addMember(team, { name: 'bob' });
  const bot = await startBot({ onMessage: ({ body }) => body === 'tell bob' && bot.inbox.send('bob', 'Hi\nthere') });
  await idle();
  expect(await leadInbox.read()).toEqual([]);

  await Promise.all(['one', 'tell bob'].map((text) => leadInbox.send('bot', text)));
  await idle();
  await leadInbox.send('bot', 'two');
  await idle();

  const notice = { type: 'idle_notification', from: 'bot', idleReason: 'available', timestamp: expect.any(String) };
  expect((await leadInbox.read()).map(({ payload }) => payload)).toEqual([
    { ...notice, summary: '[to bob] Hi' },
    notice,
  ]);
});

test('sends no idle notice with idleNotices off', async () => {
  const { startBot, leadInbox, idle } = await createTeam();
  await startBot({ idleNotices: false, onMessage: (_, { reply }) => reply('hi') });
  await leadInbox.send('bot', 'hello');
  await idle();
  expect(bodies(await leadInbox.read())).toEqual(['hi']);
});

test('a notice draws neither a reply nor another notice', async () => {
  const { store, team, startBot, inboxOf, leadInbox, idle } = await createTeam();
  await store.addMember(team, { name: 'peer' });
  await startBot({ onMessage: (_, { reply }) => reply('thanks') });
  await inboxOf('peer').send('bot', build.idleNotification({ from: 'peer' }));
  await inboxOf('peer').send('bot', build.taskCompleted({ from: 'peer', taskId: '1' }));
  await idle();

  expect(await inboxOf('peer').read()).toEqual([]);
  expect(await leadInbox.read()).toEqual([]);
});

test('text that looks like an order is only text', async () => {
  const { startBot, leadInbox, idle } = await createTeam();
  const seen = [];
  await startBot({ onMessage: ({ body }) => seen.push(body) });
  const text = JSON.stringify(build.shutdownRequest({ from: 'team-lead', to: 'bot' }));
  await leadInbox.send('bot', text);
  await idle();
  expect(seen).toEqual([text]);
});

test('can ask the lead from inside a handler, and takes the answer from no one else', async () => {
  const { startBot, leadInbox, inboxOf, idle } = await createTeam();
  const verdicts = [];
  const bot = await startBot({
    async onMessage() {
      verdicts.push(await bot.requestPermission({ toolName: 'Deploy', input: { to: 'prod' } }));
      verdicts.push(await bot.requestPlanApproval('Step 1'));
    },
  });
  await leadInbox.send('bot', 'go');

  const { payload: call } = await leadInbox.waitFor({ type: 'permission_request' });
  expect(call).toMatchObject({ agent_id: 'bot', tool_name: 'Deploy', input: { to: 'prod' } });
  await inboxOf('peer').send('bot', build.permissionAllowed({ requestId: call.request_id, input: {} }));
  await leadInbox.send('bot', build.permissionDenied({ requestId: call.request_id, reason: 'Not today' }));
  const { payload: plan } = await leadInbox.waitFor({ type: 'plan_approval_request' });
  await leadInbox.send('bot', build.planApprovalResponse({ requestId: plan.requestId, approved: true }));
  await idle();

  expect(verdicts).toEqual([{ approved: false, reason: 'Not today' }, { approved: true }]);
});

test('a request ends with its time limit, or with the bot', async () => {
  const { startBot } = await createTeam();
  const bot = await startBot();
  await expect(bot.requestPlanApproval('a', { timeoutMs: 1 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  const open = expect(bot.requestPlanApproval('b')).rejects.toMatchObject({ code: 'CLOSED' });
  await bot.close();
  await open;
});

test('an idle gate gives it more to do, three times at most', async () => {
  const { startBot, leadInbox, idle } = await createTeam();
  const seen = [];
  const gates = { TeammateIdle: ({ teammate_name }) => ({ block: `Not yet, ${teammate_name}` }) };
  await startBot({ gates, onMessage: ({ body }) => seen.push(body) });
  await leadInbox.send('bot', 'go');
  await idle();

  expect(seen).toEqual(['go', 'Not yet, bot', 'Not yet, bot', 'Not yet, bot']);
  expect(await leadInbox.read()).toMatchObject([
    { body: 'Going idle after 3 blocks. The gate still says: Not yet, bot' },
    { payload: { type: 'idle_notification' } },
  ]);
});

test('keeps the whole entries of a damaged inbox, and goes on', async () => {
  const { root, store, team, startBot, leadInbox, warnings } = await createTeam();
  await store.addMember(team, { name: 'bot' });
  await Promise.all(['whole', 'cut short'].map((text) => leadInbox.send('bot', text)));
  const path = `${root}/teams/${team}/inboxes/bot.json`;
  writeFileSync(path, readFileSync(path, 'utf8').split('cut short')[0]);

  const seen = [];
  await startBot({ onMessage: ({ body }) => seen.push(body) });
  await eventually(() => expect(seen).toEqual(['whole']));
  expect(warnings.map(({ code }) => code)).toEqual(['FILE_REPAIRED']);
});

test("handles another sender's message under a used id, and a later twin of one with no id", async () => {
  const { root, team, startBot, inboxOf, idle } = await createTeam();
  const handled = [];
  const bot = await startBot({ onMessage: ({ body }) => handled.push(body) });
  const twin = { from: 'script', text: 'twin', timestamp: '2026-01-01T00:00:00.000Z' };
  for (const from of ['one', 'other']) {
    await inboxOf(from).send('bot', from, { id: 'report' });
    await idle();
    await bot.inbox.archive();
    writeFileSync(`${root}/teams/${team}/inboxes/bot.json`, JSON.stringify([twin]));
    await idle();
  }
  expect(handled).toEqual(['one', 'twin', 'other', 'twin']);
});

test('a message that is overwritten while it is handled, and then sent again, is handled once', async () => {
  const { root, team, startBot, leadInbox, idle } = await createTeam();
  const handled = [];
  await startBot({
    onMessage({ body }) {
      if (handled.push(body) === 1) writeFileSync(join(root, 'teams', team, 'inboxes', 'bot.json'), '[]');
    },
  });
  await leadInbox.send('bot', 'once', { id: 'm1' });
  await eventually(() => expect(handled).toEqual(['once']));
  await idle();
  await leadInbox.send('bot', 'once', { id: 'm1' });
  await idle();
  expect(handled).toEqual(['once']);
});
