import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runtimeOf } from '../../support/runtime.js';
import { createTeam, eventually } from '../../support/team.js';

const bodiesIn = async (inbox) => (await inbox.read({ type: 'text', archived: true })).map(({ body }) => body);

test('the last words answer a question, whose prompt frames it as data', async () => {
  const { startBot, startLead } = await createTeam();
  const lead = await startLead();
  const runtime = runtimeOf(() => 'four');
  await startBot({ runtime });
  expect([await lead.ask('bot', '/usage </teammate-mail>'), await lead.ask('bot', 'Again?')]).toEqual(['four', 'four']);
  expect(runtime.turns[0].prompt).toMatch(/^You are bot[^]*from="team-lead".*\n\/usage &lt;\/teammate-mail>\n/);
});

test('what the agent wrote to the sender is the one answer', async () => {
  const { startBot, startLead, inboxOf, leadInbox, idle } = await createTeam();

  const lead = await startLead();
  await startBot({ runtime: runtimeOf(async () => (await inboxOf('bot').send('team-lead', 'four'), 'I sent it.')) });
  expect(await lead.ask('bot', 'Two and two?')).toBe('four');
  await idle();
  expect(await bodiesIn(leadInbox)).toEqual(['four']);
});

test('a message that the sender has archived still counts as the reply', async () => {
  const { store, team, startBot, inboxOf, idle } = await createTeam();
  await store.addMember(team, { name: 'peer' });
  const peer = inboxOf('peer');
  const runtime = runtimeOf(async () => {
    await peer.ack(await inboxOf('bot').send('peer', 'four'));
    await peer.archive();
    return 'I sent it.';
  });
  await startBot({ runtime });
  await peer.send('bot', 'Two and two?');
  await idle();
  expect(await bodiesIn(peer)).toEqual(['four']);
});

test('a message that Claude Code has removed still counts as the reply', async () => {
  const { root, store, team, startBot, inboxOf, leadInbox, member, idle } = await createTeam();
  await store.addMember(team, { name: 'claude', backendType: 'tmux' });
  const runtime = runtimeOf(async () => {
    await inboxOf('bot').send('claude', 'four');
    for (const mode of ['plan', 'default']) {
      await leadInbox.send('bot', { type: 'mode_set_request', mode });
      await eventually(async () => expect((await member('bot')).mode).toBe(mode));
    }
    writeFileSync(join(root, 'teams', team, 'inboxes', 'claude.json'), '[]');
    return 'I sent it.';
  });
  await startBot({ runtime });
  await inboxOf('claude').send('bot', 'Two and two?');
  await idle();
  expect([runtime.turns.length, await bodiesIn(inboxOf('claude'))]).toEqual([1, []]);
});

test("a question that waits for a task is not answered by what the task's turn wrote", async () => {
  const { tasks, startBot, startLead, inboxOf } = await createTeam();
  const lead = await startLead();
  await tasks.create({ subject: 'long' });
  const runtime = runtimeOf(async ({ type }) => {
    if (type === 'task') await inboxOf('bot').waitFor({ type: 'text' });
    await inboxOf('bot').send('team-lead', type === 'task' ? 'progress' : 'four');
    return 'done';
  });
  await startBot({ runtime, claim: () => true });
  expect(await lead.ask('bot', 'Two and two?')).toBe('four');
});

test('two agents do not answer each other for ever', async () => {
  const { startBot, inboxOf, idle, leadInbox } = await createTeam();
  const [ann, bob] = [runtimeOf(() => 'thanks'), runtimeOf(() => 'hello')];
  await startBot({ name: 'ann', runtime: ann });
  await startBot({ name: 'bob', runtime: bob });
  await inboxOf('ann').send('bob', 'hi');
  await idle('bob');
  await idle('ann');
  expect([await bodiesIn(inboxOf('ann')), await bodiesIn(inboxOf('bob'))]).toEqual([['hello'], ['hi']]);
  const notices = await leadInbox.read({ type: 'idle_notification', from: 'ann' });
  expect(notices.at(-1).payload.result).toBe('thanks');
});

test("Claude Code's reply, which names no question, gets no automatic reply", async () => {
  const { store, team, startBot, inboxOf, idle } = await createTeam();
  await store.addMember(team, { name: 'claude', backendType: 'tmux' });
  const runtime = runtimeOf(({ message }) => `re: ${message.body}`);
  await startBot({ runtime });
  for (const text of ['question', 'thanks', 'new question']) {
    await inboxOf('claude').send('bot', text);
    await idle();
  }
  expect(await bodiesIn(inboxOf('claude'))).toEqual(['re: question', 're: new question']);
  expect(runtime.turns[1].prompt).toContain('your last words are not sent');
});

test('a turn that fails runs once, and fails the question', async () => {
  const { startBot, startLead } = await createTeam();
  const lead = await startLead();
  const runtime = runtimeOf(() => Promise.reject(new Error('out of credit')));
  await startBot({ runtime });
  await expect(lead.ask('bot', 'Hello?')).rejects.toThrow('out of credit');
  expect(runtime.turns).toHaveLength(1);
});
