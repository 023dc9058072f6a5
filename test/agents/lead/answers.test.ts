import { mkdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { build } from '../../../src/index.js';
import { systemClock } from '../../../src/util/async/clock.js';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

const failed = (reason, member) => ({ code: 'TURN_FAILED', member, message: expect.stringContaining(reason) });
const codes = (warnings) => warnings.map(({ code }) => code);
const failureOf = (promise) =>
  promise.then(
    (value) => ({ value }),
    (error) => error,
  );

/** A lead, and a member `alice` whom the test plays. */
async function withAlice(fields) {
  const made = await createTeam();
  await made.store.addMember(made.team, { name: 'alice', ...fields });
  const [lead, inbox] = [await made.startLead(), made.inboxOf('alice')];
  onTestFinished(() => inbox.close());
  const refresh = () => lead.waitForIdle([]);
  const take = async () => (await inbox.ack(await inbox.waitFor()), refresh());
  const endTurn = (notice) => inbox.send('team-lead', build.idleNotification({ from: 'alice', ...notice }));
  return { ...made, lead, inbox, refresh, take, endTurn };
}

test('an answer whose id starts with "report-" is no report of a failure', async () => {
  const { lead, inbox } = await withAlice();
  const answer = lead.ask('alice', 'How is it?');
  const question = await inbox.waitFor();
  await inbox.send('team-lead', 'All good', { id: 'report-1', replyTo: question.id });
  expect(await answer).toBe('All good');
});

describe('a turn of Claude Code', () => {
  const failure = { idleReason: 'failed', failureReason: 'API Error: 400' };

  test.each([
    [failure, 'API Error: 400'],
    [{ idleReason: 'interrupted' }, 'was interrupted'],
  ])('that ends with %o makes ask reject, with no warning', async (notice, reason) => {
    const { lead, take, endTurn, warnings } = await withAlice({ backendType: 'tmux' });
    const answer = failureOf(lead.ask('alice', 'Hi'));
    await take();
    await endTurn(notice);
    expect(await answer).toMatchObject(failed(reason, 'alice'));
    await lead.waitForIdle();
    expect(warnings).toEqual([]);
  });

  test('that fails with no ask waiting is a warning, free of control characters', async () => {
    const { endTurn, warnings } = await withAlice({ backendType: 'tmux' });
    await endTurn({ ...failure, failureReason: 'API\u001bError' });
    await eventually(() => expect(warnings).toMatchObject([failed('API Error', 'alice')]));
  });

  test('that fails before the turn of the question is a warning, and no answer', async () => {
    const { lead, take, endTurn, warnings } = await withAlice({ backendType: 'tmux' });
    await lead.inbox.send('alice', 'Work');
    await take();
    const answer = lead.ask('alice', 'Hi');
    await take();
    await endTurn(failure);
    await endTurn({ result: 'Hello' });
    expect(await answer).toBe('Hello');
    expect(warnings).toMatchObject([failed('400', 'alice')]);
  });

  test('answers after a rewrite of its empty inbox, which looks like a delivery', async () => {
    const { root, team, lead, inbox, refresh, take, endTurn } = await withAlice({ backendType: 'tmux' });
    for (const content of ['[]', '[]\n']) {
      writeFileSync(join(root, 'teams', team, 'inboxes', 'alice.json'), content);
      await refresh();
    }
    const answer = lead.ask('alice', 'Hi');
    await take();
    await inbox.send('team-lead', 'Hello');
    await endTurn({ result: 'Done' });
    expect(await answer).toBe('Hello');
  });

  test.each([
    ['has a session file', '.session-alice', '1'],
    ['removes what it takes', 'inboxes/alice.json', '[]'],
  ])('is waited for when the member was added with only a name, but %s', async (_, file, content) => {
    const { root, team, lead, inbox, take, endTurn } = await withAlice();
    const answer = lead.ask('alice', 'Hi');
    await inbox.waitFor();
    writeFileSync(join(root, 'teams', team, file), content);
    if (file === '.session-alice') await take();
    await expect(lead.waitForIdle('alice', { timeoutMs: 200 })).rejects.toMatchObject({ code: 'TIMEOUT' });
    await endTurn({ result: 'Hello' });
    expect(await answer).toBe('Hello');
    await lead.waitForIdle();
  });
});

describe('ask to a bot', () => {
  test('rejects each time that the handler throws, also once the bot has stopped reporting', async () => {
    const { startLead, startBot, warnings } = await createTeam();
    const lead = await startLead();
    await startBot({ idleNotices: false, onMessage: ({ body }) => Promise.reject(new Error(`Broke on ${body}`)) });
    for (const text of 'abcdefg')
      await expect(lead.ask('bot', text)).rejects.toMatchObject(failed(`on ${text}`, 'bot'));
    await lead.waitForIdle();
    expect(codes(warnings)).not.toContain('TURN_FAILED');
  });

  test.each([1000, 20_000])('rejects when the error is over a message limit of %i bytes', async (messageBytes) => {
    const { startLead, startBot } = await createTeam({ limits: { messageBytes } });
    await startBot({ onMessage: () => Promise.reject(new Error('x'.repeat(30_000))) });
    await expect((await startLead()).ask('bot', 'Hi')).rejects.toMatchObject(failed('xxx', 'bot'));
  });

  test.each(['throws', 'returns'])('rejects when an interrupted handler %s', async (how) => {
    const { startLead, startBot } = await createTeam();
    const [lead, entered] = [await startLead(), latch()];
    await startBot({
      async onMessage(_, { signal }) {
        entered.open();
        await aborted(signal);
        if (how === 'throws') signal.throwIfAborted();
      },
    });
    const answer = failureOf(lead.ask('bot', 'Hi'));
    await entered;
    await lead.interrupt('bot', 'Wrong file');
    expect(await answer).toMatchObject(failed('interrupted: Wrong file', 'bot'));
  });

  test('gives the reply, and not what the bot wrote before it', async () => {
    const { startLead, startBot, leadInbox } = await createTeam();
    const lead = await startLead();
    const bot = await startBot({
      async onMessage({ id }, { reply }) {
        await bot.inbox.send('team-lead', 'progress 3');
        await lead.waitForIdle([]);
        await reply(id);
      },
    });
    const questionId = await lead.ask('bot', 'Hi');
    expect(await leadInbox.read({ type: 'text' })).toMatchObject([{ body: 'progress 3' }, { replyTo: questionId }]);
  });

  test('gives a message that names nothing, if the handler sends no reply', async () => {
    const { startLead, startBot } = await createTeam();
    const bot = await startBot({ onMessage: () => bot.inbox.send('team-lead', 'Hello') });
    expect(await (await startLead()).ask('bot', 'Hi')).toBe('Hello');
  });

  test('that joins only later, in the place of an entry, gives its reply', async () => {
    const { lead, inbox, startBot } = await withAlice();
    const answers = Promise.all(['a', 'b'].map((text) => lead.ask('alice', text)));
    await inbox.waitFor();
    await startBot({ name: 'alice', onMessage: ({ body }, { reply }) => reply(`re: ${body}`) });
    expect(await answers).toEqual(['re: a', 're: b']);
  });

  test('acks its answer and no other message, if the lead has no onMessage', async () => {
    const { startLead, startBot, leadInbox } = await createTeam();
    const onMessage = async (_, { reply }) => (await bot.inbox.send('team-lead', 'Aside'), reply('Hello'));
    const bot = await startBot({ onMessage });
    expect(await (await startLead()).ask('bot', 'Hi')).toBe('Hello');
    await eventually(async () => expect(await leadInbox.read({ unread: true })).toMatchObject([{ body: 'Aside' }]));
  });
});

test("a lead with no onMessage warns of a bot's failed handler", async () => {
  const { startLead, startBot, warnings } = await createTeam();
  await startBot({ onMessage: () => Promise.reject(new Error('Broke')) });
  await (await startLead()).inbox.send('bot', 'Work');
  await eventually(() => expect(warnings).toMatchObject([{ code: 'HANDLER_FAILED' }, failed('Broke', 'bot')]));
});

test.each(['answers, acks', 'acks, answers', 'answers, acks, archives', 'names the question, acks'])(
  'ask and waitForIdle work with an InboxClient loop that %s',
  async (steps) => {
    const { lead, inbox, refresh } = await withAlice();
    const loop = async () => {
      for await (const message of inbox.messages()) {
        const answer = (options) => inbox.send('team-lead', `re: ${message.body}`, options);
        const actions = {
          answers: answer,
          acks: () => inbox.ack(message),
          archives: () => inbox.archive(),
          'names the question': async () => (await inbox.send('team-lead', 'Wait'), answer({ replyTo: message.id })),
        };
        for (const step of steps.split(', ')) await actions[step]().then(refresh);
      }
    };
    void loop().catch(() => null);
    if (!steps.startsWith('acks')) await lead.inbox.send('alice', 'earlier');
    expect(await Promise.all(['a', 'b', 'c'].map((text) => lead.ask('alice', text)))).toEqual([
      're: a',
      're: b',
      're: c',
    ]);
    await lead.waitForIdle();
  },
);

test('a timeout says who was busy, and what became of the question', async () => {
  const { lead, startBot, take } = await withAlice();
  const release = latch();
  await startBot({ name: 'resting' });
  await startBot({ onMessage: () => release });
  await lead.inbox.broadcast('Work');
  const times = (wait, text) => eventually(() => expect(wait({ timeoutMs: 200 })).rejects.toThrow(text));
  await times((limit) => lead.waitForIdle(undefined, limit), 'Still busy: "alice", "bot".');
  await times((limit) => lead.ask('bot', 'Hi', limit), 'busy with earlier messages');
  release.open();
  await take();
  await times((limit) => lead.ask('alice', 'Hi', limit), /still unread|earlier messages/);
});

describe('a bot', () => {
  test.each(['lets through', 'wraps'])('runs a handler once that %s a failed reply to a non-member', async (how) => {
    const { startBot, inboxOf, idle, warnings } = await createTeam();
    const rethrow = (error) => Promise.reject(how === 'wraps' ? new Error('No luck') : error);
    const onMessage = vi.fn((_, { reply }) => reply('Hello').catch(rethrow));
    await startBot({ onMessage });
    await inboxOf('stranger').send('bot', 'Hi');
    await idle();
    expect(onMessage).toHaveBeenCalledOnce();
    expect(warnings[0]).toMatchObject({ code: 'REPLY_NOT_SENT', member: 'stranger' });
    expect(warnings).toHaveLength(how === 'wraps' ? 2 : 1);
  });

  test('handles a repeated message again after five minutes', async () => {
    const { startBot, leadInbox, inboxOf, idle } = await createTeam();
    const [seen, { elapsed }] = [[], systemClock];
    const clock = vi.spyOn(systemClock, 'elapsed');
    onTestFinished(() => clock.mockRestore());
    await startBot({ onMessage: ({ summary }) => seen.push(summary) });
    for (const minutes of [0, 3, 6]) {
      clock.mockImplementation(() => elapsed() + minutes * 60_000);
      await leadInbox.send('bot', 'again', { id: 'same', summary: `at ${minutes}` });
      await idle();
      await inboxOf('bot').archive();
    }
    expect(seen).toEqual(['at 0', 'at 6']);
  });

  const shutdown = build.shutdownRequest({ from: 'team-lead', to: 'bot' });
  test.each([
    ['approval of a shutdown', shutdown, () => {}, { payload: { type: 'shutdown_approved' } }],
    ['idle notice', 'Work', () => {}, { payload: { type: 'idle_notification' } }],
    ['reply', 'Work', (reply) => reply('Done'), { body: 'Done' }],
    ['report', 'Work', () => Promise.reject(new Error('Broke')), { body: expect.stringContaining('Broke') }],
  ])('keeps its %s through a lock timeout', async (kind, message, handle, expected) => {
    const { root, team, startBot, leadInbox, warnings } = await createTeam({ lockTimeoutMs: 200 });
    const onMessage = vi.fn((_, { reply }) => handle(reply));
    await startBot({ onMessage });
    const lock = join(root, 'teams', team, 'inboxes', 'team-lead.json.lock');
    mkdirSync(lock, { recursive: true });
    await leadInbox.send('bot', message);
    await eventually(() => expect(warnings.map(({ cause }) => cause?.code)).toContain('LOCK_TIMEOUT'));
    rmdirSync(lock);
    expect(await leadInbox.waitFor()).toMatchObject(expected);
    if (kind === 'reply') expect(onMessage).toHaveBeenCalledOnce();
  });
});

describe('an InboxClient', () => {
  test('suggests members by their type', async () => {
    const { leadInbox } = await withAlice({ agentType: 'reviewer' });
    await expect(leadInbox.send('reviewer', 'Hi')).rejects.toThrow('"alice" (of type "reviewer")');
  });

  test('refuses a replyTo that is no id', async () => {
    const { leadInbox } = await createTeam();
    await expect(leadInbox.send('user', 'Hi', { replyTo: {} })).rejects.toThrow('replyTo must be the id of a message');
  });
});
