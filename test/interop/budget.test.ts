import { expect, test } from 'vitest';
import { headlessClaude } from '../../src/runtimes/index.js';
import { use } from './support/model.js';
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
