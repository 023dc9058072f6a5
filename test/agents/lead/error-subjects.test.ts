import { expect, test } from 'vitest';
import { TeamsError } from '../../../src/index.js';
import { createTeam, eventually } from '../support/team.js';

const failureOf = (call) => call.then(expect.unreachable, (error) => error);

async function leadOfAlice(options) {
  const made = await createTeam();
  await made.store.addMember(made.team, { name: 'alice', backendType: 'tmux' });
  return { ...made, lead: await made.startLead(options) };
}

test('an error about a teammate names the team and that teammate', async () => {
  const { lead, team } = await leadOfAlice();
  const soon = { timeoutMs: 1 };
  await lead.inbox.send('alice', 'Work');
  for (const [code, member, call] of [
    ['MEMBER_NOT_FOUND', 'bob', () => lead.ask('bob', 'Hi')],
    ['MEMBER_NOT_FOUND', 'bob', () => lead.waitForIdle(['alice', 'bob'])],
    ['MEMBER_NOT_FOUND', 'bob', () => lead.interrupt('bob', 'Stop')],
    ['MEMBER_NOT_FOUND', 'bob', () => lead.requestShutdown('bob')],
    ['TIMEOUT', 'alice', () => lead.ask('alice', 'Hi', soon)],
    ['TIMEOUT', 'alice', () => lead.waitForIdle('alice', soon)],
    ['TIMEOUT', 'alice', () => lead.requestShutdown('alice', soon)],
    ['INVALID_INPUT', 'alice', () => lead.interrupt('alice', ' ')],
    ['SPAWN_FAILED', 'bob', () => lead.spawn({ name: 'bob', executable: '/no/such/program' })],
  ]) {
    expect(await failureOf(call())).toMatchObject({ code, team, member });
  }
});

test('an error about the whole team names the team and no member, and has its advice as a hint', async () => {
  const { lead, team, startLead } = await leadOfAlice();
  await lead.inbox.send('alice', 'Work');
  const errors = [await failureOf(startLead()), await failureOf(lead.waitForIdle(undefined, { timeoutMs: 1 }))];
  expect(errors).toMatchObject([
    { code: 'TEAM_ACTIVE', team, hint: 'End it, or join as a Teammate.' },
    { code: 'TIMEOUT', team },
  ]);
  expect(errors.map(({ member }) => member)).toEqual([undefined, undefined]);
});

test('the reason of an abort, which other calls share, gets no member', async () => {
  const { lead, team } = await leadOfAlice();
  const reason = new TeamsError('CLAIM_LOST', 'Lost.');
  expect(await failureOf(lead.ask('alice', 'Hi', { signal: AbortSignal.abort(reason) }))).toBe(reason);
  const asking = failureOf(lead.ask('alice', 'Hi'));
  await lead.close();
  expect(await asking).toMatchObject({ code: 'CLOSED', team });
  expect([reason.member, (await asking).member]).toEqual([undefined, undefined]);
});

test('a warning about a teammate names the team and that teammate', async () => {
  const { team, tasks, inboxOf, startProcess, warnings } = await leadOfAlice({
    onMessage: () => Promise.reject(new Error('The handler broke')),
  });
  const warned = (member, words) =>
    eventually(() => expect(warnings.find(({ message }) => message.includes(words))).toMatchObject({ team, member }));
  await inboxOf('alice').send('team-lead', 'This makes the handler throw');
  await warned('alice', 'The handler broke');
  await tasks.create({ subject: 'a' });
  await (await startProcess('bot')).crash();
  await warned('bot', 'lost bot');
});
