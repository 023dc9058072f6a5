import { expect, test, vi } from 'vitest';
import { TeamLead } from '../../../../src/index.js';
import { internalsOf } from '../../../../src/teams/store-internals.js';
import { scriptedRuntime } from '../../../../src/testing/index.js';
import { runtimeOf } from '../../support/runtime.js';
import { aborted, createTeam, eventually } from '../../support/team.js';

const dollar = { inputTokens: 10, outputTokens: 1, costUsd: 1 };
const spending = (usage) => scriptedRuntime({ onTurn: (_, { reportUsage }) => (reportUsage(usage), 'done') });

test('the budget ends every running turn with no attempt counted, and a lead with a higher one goes on', async () => {
  const { startLead, startBot, tasks } = await createTeam();
  const problems = [];
  const lead = await startLead({ budget: { costUsd: 2 }, onProblem: (problem) => problems.push(problem) });
  let turns = 0;
  const runtime = runtimeOf(async (_, { host, signal }) => {
    host.reportUsage(dollar);
    if (++turns <= 2) await aborted(signal);
    return 'done';
  });
  for (const name of ['alice', 'bob']) await startBot({ name, runtime, claim: () => true });
  const ids = [(await tasks.create({ subject: 'A' })).id, (await tasks.create({ subject: 'B' })).id];
  const freed = { status: 'pending', attempts: 0, crashes: 0, usage: dollar };
  await eventually(async () => expect(await tasks.list()).toMatchObject([freed, freed]));
  await eventually(() => expect(problems).toMatchObject([{ type: 'budget', usage: { costUsd: 2 } }]));
  await lead.close();
  expect([turns, problems.length]).toEqual([2, 1]);

  const next = await startLead({ budget: { costUsd: 10 } });
  const done = { outcome: 'completed', task: { usage: { inputTokens: 20, outputTokens: 2, costUsd: 2 } } };
  expect(await tasks.waitForAll(ids)).toMatchObject([done, done]);
  await eventually(() => expect(Object.values(next.usage()).reduce((sum, each) => sum + each.costUsd, 0)).toBe(4));
});

test('a turn that reaches the budget as it ends keeps its answer, and mail waits for a reset', async () => {
  const { startLead } = await createTeam();
  const problems = [];
  const lead = await startLead({ budget: { tokens: 11 }, onProblem: ({ type }) => problems.push(type) });
  const runtime = spending(dollar);
  await lead.spawn({ name: 'alice', runtime });
  expect(await lead.ask('alice', 'One')).toBe('done');
  await lead.inbox.send('alice', 'Two');
  await expect(lead.waitForIdle('alice', { timeoutMs: 100 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  expect(runtime.turns).toHaveLength(1);
  await lead.resetUsage();
  await eventually(() => expect(problems).toEqual(['budget', 'budget']));
  expect([runtime.turns.length, lead.usage()]).toEqual([2, { alice: dollar }]);
});

test('a lead is warned of an agent that reports no cost', async () => {
  const { startLead, warnings } = await createTeam();
  const lead = await startLead({ budget: { costUsd: 5 } });
  await lead.spawn({ name: 'alice', runtime: spending(dollar) });
  await lead.spawn({ name: 'codex', runtime: spending({ inputTokens: 5, outputTokens: 5 }) });
  for (const name of ['alice', 'codex', 'codex']) await lead.ask(name, 'Go');
  expect(warnings.splice(0)).toMatchObject([{ code: 'BUDGET_INCOMPLETE', member: 'codex' }]);
});

test('the totals that version 0.2.0 kept on the roster count once, and outlast their member', async () => {
  const { startLead, store, team } = await createTeam();
  await store.addMember(team, { name: 'old', agentTeamsSdk: { process: { pid: process.pid }, usage: dollar } });
  const lead = await startLead();
  expect(lead.usage()).toEqual({ old: dollar });
  await store.removeMember(team, 'old');
  expect(lead.usage()).toEqual({ old: dollar });
  await lead.resetUsage();
  expect(lead.usage()).toEqual({});
});

test('a read of the team during a reset does not bring the old count back', async () => {
  const { startLead, store, team } = await createTeam();
  await store.addMember(team, { name: 'old', agentTeamsSdk: { process: { pid: process.pid }, usage: dollar } });
  const lead = await startLead();
  const { storage, configs } = internalsOf(store);
  const stage = storage.stage.bind(storage);
  vi.spyOn(storage, 'stage').mockImplementation((...args) => configs.find(team).then(() => stage(...args)));
  await lead.resetUsage();
  expect(lead.usage()).toEqual({});
});

test.each([{}, { costUsd: -1 }, { cost: 5 }, { tokens: NaN }, 5])('the budget %j is refused', async (budget) => {
  const { store, team } = await createTeam();
  expect(() => new TeamLead({ store, team, budget })).toThrow(/budget/);
});

test('a teammate whose mail waits for the budget is unavailable, and not stalled', async () => {
  const { startLead, store, team } = await createTeam();
  const lead = await startLead({ budget: { tokens: 11 }, onProblem: () => undefined });
  await lead.spawn({ name: 'alice', runtime: spending(dollar) });
  await lead.ask('alice', 'One');
  await lead.waitForIdle('alice');
  await lead.inbox.send('alice', 'Two');
  await eventually(async () => {
    const [, alice] = (await store.snapshot(team, { stalledAfterMs: 1 })).members;
    expect(alice).toMatchObject({ health: 'unavailable', reason: expect.stringContaining('its budget is 11') });
  });
});

test.each([
  ['resets the count before it starts a worker is not told of', true, []],
  ['starts a worker is told of', false, ['budget']],
])("a lead that %s the last run's budget", async (_, resets, told) => {
  const { startLead } = await createTeam();
  const problems = [];
  const budget = { tokens: 11 };
  const last = await startLead({ budget, onProblem: () => undefined });
  await last.spawn({ name: 'alice', runtime: spending(dollar) });
  await last.ask('alice', 'One');
  await last.close();

  const lead = await startLead({ budget, onProblem: ({ type }) => problems.push(type) });
  if (resets) await lead.resetUsage();
  await lead.spawn({ name: 'alice', runtime: spending(dollar) });
  await lead.waitForIdle('alice');
  expect(problems).toEqual(told);
});
