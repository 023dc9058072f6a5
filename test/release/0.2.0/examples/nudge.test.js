import { createFakeTeam } from 'agent-teams-sdk/testing';
import { expect, onTestFinished, test } from 'vitest';
import { nudge } from './nudge.js';

test('nudges only those who are at work', async () => {
  const fake = await createFakeTeam({
    members: ['alice', 'bob'],
    bots: ['nudge'],
    tasks: [
      { subject: 'Fix the build', owner: 'alice', status: 'in_progress' },
      { subject: 'Write the docs', owner: 'bob', status: 'completed' },
    ],
  });
  onTestFinished(() => fake.close());
  fake.member('alice').start({ onMessage: () => 'Nearly done' });

  await nudge(fake.store, fake.team);

  const reply = await fake.waitForMessage({ from: 'alice', to: 'nudge' });
  expect(reply.body).toBe('Nearly done');
  fake.expectMessage({ to: 'alice', body: /Fix the build/ });
  fake.expectNoMessage({ to: 'bob' });
});
