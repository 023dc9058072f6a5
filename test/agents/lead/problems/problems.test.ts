import { expect, test, vi } from 'vitest';
import * as overview from '../../../../src/health/read-overview.js';
import { build } from '../../../../src/index.js';
import { createTeam, eventually } from '../../support/team.js';

async function withHandler(options) {
  const [made, problems] = [await createTeam(), []];
  const lead = await made.startLead({ onProblem: (problem) => problems.push(problem), ...options });
  return { ...made, lead, problems };
}

const fail = () => Promise.reject(new Error('No disk'));
const failedNotice = (failureReason) => build.idleNotification({ from: 'alice', idleReason: 'failed', failureReason });

test('tells onProblem of a death in place of the warning, and counts a crash', async () => {
  const { tasks, startProcess, problems, warnings, member } = await withHandler();
  await tasks.create({ subject: 'Poison' });
  const { pid, crash } = await startProcess('bot');
  await crash();
  await eventually(() => expect(problems).toEqual([{ type: 'death', member: 'bot', pid, taskIds: ['1'] }]));
  expect(await member('bot')).toBeUndefined();
  expect(await tasks.get('1')).toMatchObject({ status: 'pending', crashes: 1 });
  expect(warnings).toEqual([]);
});

test.each([
  ['with', () => undefined],
  ['without', undefined],
])("tells onProblem once of each of a bot's failures, %s onMessage", async (_, onMessage) => {
  const { lead, startBot, problems, warnings } = await withHandler({ onMessage });
  await startBot({ onMessage: fail });
  const { id } = await lead.inbox.send('bot', 'Go');
  await expect(lead.ask('bot', 'And now?')).rejects.toMatchObject({ code: 'TURN_FAILED' });
  await lead.waitForIdle();
  const failure = { type: 'failed-turn', member: 'bot', reason: expect.stringContaining('No disk') };
  expect(problems).toEqual([
    { ...failure, messageId: id },
    { ...failure, messageId: expect.any(String) },
  ]);
  expect(warnings.filter(({ code }) => code === 'TURN_FAILED')).toEqual([]);
});

test('warns of an onProblem that throws, and calls it again', async () => {
  const onProblem = vi.fn(fail);
  const { store, team, inboxOf, warnings } = await withHandler({ onProblem });
  await store.addMember(team, { name: 'alice', backendType: 'tmux' });
  for (const reason of ['Overloaded', 'Offline']) await inboxOf('alice').send('team-lead', failedNotice(reason));
  await eventually(() => expect(onProblem.mock.calls.map(([{ reason }]) => reason)).toEqual(['Overloaded', 'Offline']));
  expect(warnings).toMatchObject([{ member: 'alice', message: expect.stringMatching(/onProblem: No disk/) }]);
});

test('tells onProblem once of each stall', async () => {
  const { store, team, lead, inboxOf, problems } = await withHandler({ stalledAfterMs: 1 });
  const checks = vi.spyOn(overview, 'readOverview');
  const moreChecks = () => {
    checks.mockClear();
    return eventually(() => expect(checks.mock.calls.length).toBeGreaterThan(2));
  };
  await store.addMember(team, { name: 'alice', backendType: 'tmux', isActive: false });
  const stall = { type: 'stall', member: 'alice', reason: expect.any(String), taskIds: [] };
  for (const expected of [[stall], [stall, stall]]) {
    await lead.inbox.send('alice', 'Are you there?');
    await moreChecks();
    expect(problems).toEqual(expected);
    await inboxOf('alice').ack(await inboxOf('alice').read({ unread: true }));
    await moreChecks();
  }
});

test('tells a Claude Code teammate to stop a task that is cancelled', async () => {
  const { store, team, tasks, inboxOf, startLead } = await createTeam();
  await store.addMember(team, { name: 'alice', backendType: 'tmux' });
  await tasks.create({ subject: 'Deploy' });
  await tasks.claim('1', 'alice');
  await startLead();
  await tasks.cancel('1', { reason: 'Too late' });
  const body = 'Task 1 ("Deploy") was cancelled ("Too late"). Stop working on it.';
  await eventually(async () => expect(await inboxOf('alice').read()).toMatchObject([{ body }]));
});

test('lets onProblem close the lead', async () => {
  const { store, team, inboxOf, lead } = await withHandler({ onProblem: () => lead.close() });
  await store.addMember(team, { name: 'alice', backendType: 'tmux' });
  await inboxOf('alice').send('team-lead', failedNotice('Overloaded'));
  await lead.closed;
  expect(lead.closeReason).toBe('closed');
});
