import { expect, test } from 'vitest';
import { headlessClaude } from '../../src/runtimes/index.js';
import { say, use } from './support/model.js';
import { createSandbox } from './support/sandbox.js';
import { until } from './support/until.js';
import { releases } from './support/versions.js';

test.each(releases.filter(({ old }) => !old))('a budget stops Claude Code $version within a turn', async (release) => {
  const { executable, cwd, env, model, startLead } = await createSandbox(release);
  const problems = [];
  const lead = await startLead({
    budget: { tokens: 40 },
    onPermission: () => true,
    onProblem: (p) => problems.push(p),
  });
  await lead.spawn({ name: 'alice', runtime: headlessClaude({ executable, cwd, env }), claim: () => true });
  model.on('Go on and on', ...Array.from({ length: 30 }, () => use('Bash', { command: 'sleep 0.5' })));
  const { id } = await lead.tasks.create({ subject: 'Go on and on' });
  await until('the budget to be reached', () => problems.length > 0);
  await until('the task to be free', async () => (await lead.tasks.get(id)).status === 'pending');

  expect(model.requests.length).toBeLessThan(10);
  const { attempts, usage } = await lead.tasks.get(id);
  expect([attempts, problems.map(({ type }) => type)]).toEqual([0, ['budget']]);
  // The scripted model reports ten tokens each way for every answer.
  expect(usage.outputTokens).toBeLessThanOrEqual(model.requests.length * 10);
  expect(usage.costUsd).toBeGreaterThan(0);
  expect(lead.usage()).toEqual({ alice: usage });
});

const spent = { inputTokens: 7, outputTokens: 3 };
const spender = {
  name: 'spender',
  start: async (host) => (host.reportUsage(spent), { runTurn: async () => ({ text: 'Done' }), close: async () => {} }),
};

test.each(releases)(
  'Claude Code $version as a teammate keeps the count and the budget in the config',
  async (release) => {
    const { store, startLead, spawn } = await createSandbox(release);
    const lead = await startLead({ budget: { tokens: 1000 } });
    await lead.spawn({ name: 'bot', runtime: spender });
    await until('the count', () => lead.usage().bot);
    await spawn(lead);
    await lead.ask('alice', 'Take a turn');
    const hasWritten = async () => 'isActive' in (await store.get(lead.team)).members.at(-1);
    await until('alice to write the config', hasWritten);

    expect((await store.get(lead.team)).agentTeamsSdkSpending).toEqual({
      v: 1,
      accounts: [{ name: 'bot', usage: spent }],
      budget: { tokens: 1000 },
    });
  },
);

test.each(releases.filter(({ old }) => !old))('Claude Code $version as the lead keeps the count', async (release) => {
  const { store, cwd, model, open, startBot } = await createSandbox(release);
  const client = await open();
  const { name: team } = await until("the session's team", () => store.find({ cwd }));
  await startBot({ team, runtime: spender });
  await until('the count', async () => (await store.get(team)).agentTeamsSdkSpending);
  model.on('spawn-one', use('Agent', { description: 'Helper', prompt: 'Wait.', name: 'helper' }), say('Spawned'));
  await client.type('spawn-one');
  await until('the helper to join', async () => (await store.get(team)).members.some(({ name }) => name === 'helper'));

  expect((await store.get(team)).agentTeamsSdkSpending).toEqual({ v: 1, accounts: [{ name: 'bot', usage: spent }] });
});
