import { describe, expect, onTestFinished, test } from 'vitest';
import { TeamLead, Teammate } from '../../../src/index.js';
import { createFakeTeam } from '../../../src/testing/index.js';

async function closing(made) {
  const thing = await made;
  onTestFinished(() => thing.close());
  await thing.start?.();
  return thing;
}

const fakeTeam = (options) => closing(createFakeTeam({ timeoutMs: 60_000, ...options }));
const CURRENT = [{}, { seed: 1 }, { seed: 2 }];

describe('in a fake team in memory', () => {
  test.each([...CURRENT, { generation: 'old' }])(
    'a bot works for a stand-in lead, and leaves when asked: %j',
    async (options) => {
      const fake = await fakeTeam({ ...options, tasks: ['Lint'] });
      const bot = await closing(
        new Teammate({ store: fake.store, team: fake.team, name: 'bot', onTask: () => 'clean' }),
      );
      await fake.lead.updateTask('1', { owner: 'bot' });
      expect((await fake.waitForTask({ status: 'completed' })).result).toBe('clean');
      await fake.waitForMessage({ type: 'idle_notification' });

      expect(await fake.lead.requestShutdown('bot')).toEqual({ approved: true });
      await bot.closed;
      expect(fake.warnings).toEqual([]);
    },
  );

  // The old generation repeats a question that it finds under a lock, so its answers cannot be foretold. The proof suite
  // checks that each of its questions ends.
  test.each(CURRENT)('a TeamLead leads a stand-in teammate: %j', async (options) => {
    const fake = await fakeTeam({ ...options, members: ['alice'], bots: ['team-lead'] });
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
