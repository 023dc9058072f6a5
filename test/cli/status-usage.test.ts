import { expect, onTestFinished, test } from 'vitest';
import { Teammate } from '../../src/index.js';
import { scriptedRuntime } from '../../src/testing/index.js';
import { eventually } from '../agents/support/team.js';
import { reviewTeam } from './support.js';

test('status shows what the members have reported, and has no usage before that', async () => {
  const { store, json, run, inboxOf } = await reviewTeam();
  const usage = { inputTokens: 12_000, outputTokens: 34, costUsd: 0.05 };
  const runtime = scriptedRuntime({ onTurn: (_, { reportUsage }) => (reportUsage(usage), 'done') });
  const carol = new Teammate({ store, team: 'review', name: 'carol', runtime });
  onTestFinished(() => carol.close());
  await carol.start();
  expect(await json('status')).not.toHaveProperty('usage');

  await inboxOf('alice').send('carol', 'Go');
  await eventually(async () => expect((await json('status')).usage).toEqual({ carol: usage }));
  expect((await run('status')).stdout).toContain('Usage\n  carol  12,000 tokens in  34 out  $0.0500\n');
});
