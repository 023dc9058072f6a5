import { describe, expect, onTestFinished, test } from 'vitest';
import { TeamLead, Teammate } from '../../../src/index.js';
import { createFakeTeam } from '../../../src/testing/index.js';

async function closing(made) {
  const thing = await made;
  onTestFinished(() => thing.close());
  await thing.start?.();
  return thing;
}

describe.each([
  { generation: 'old' },
  { generation: 'current' },
  { generation: 'current', seed: 1 },
  { generation: 'current', seed: 2 },
])('in a fake team in memory, $generation with seed $seed', (options) => {
  const fakeTeam = (more) => closing(createFakeTeam({ ...options, timeoutMs: 60_000, ...more }));

  test('a bot works for a stand-in lead, and leaves when asked', async () => {
    const fake = await fakeTeam({ tasks: ['Lint'] });
    const bot = await closing(new Teammate({ store: fake.store, team: fake.team, name: 'bot', onTask: () => 'clean' }));
    await fake.lead.updateTask('1', { owner: 'bot' });
    expect((await fake.waitForTask({ status: 'completed' })).result).toBe('clean');
    await fake.waitForMessage({ type: 'idle_notification' });

    expect(await fake.lead.requestShutdown('bot')).toEqual({ approved: true });
    await bot.closed;
    expect(fake.warnings).toEqual([]);
  });

  test('a TeamLead leads a stand-in teammate', async () => {
    const fake = await fakeTeam({ members: ['alice'], bots: ['team-lead'] });
    const alice = fake.member('alice');
    alice.start({ onMessage: async ({ body }) => `${body}: ${(await alice.requestPermission(body)).subtype}` });
    const onPermission = ({ tool_name }) => tool_name === 'Read';
    const lead = await closing(new TeamLead({ store: fake.store, team: fake.team, onPermission }));

    expect(await Promise.all(['Read', 'Bash'].map((tool) => lead.ask('alice', tool)))).toEqual([
      'Read: success',
      'Bash: error',
    ]);
    await lead.waitForIdle();
    expect(await lead.requestShutdown('alice')).toEqual({ approved: true });
    expect(fake.warnings).toEqual([]);
  });
});
