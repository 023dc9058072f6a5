import { expect, onTestFinished, test } from 'vitest';
import { TeamLead, Teammate } from '../../src/index.js';
import { createFakeTeam } from '../../src/testing/index.js';

const unset = (names) => Object.fromEntries(names.split(' ').map((name) => [name, undefined]));

test('an option that is undefined has its default', async () => {
  const fake = await createFakeTeam({
    ...unset('team messages generation connected root onDisk copyOf seed timeoutMs pollMs fakeTimers history'),
    members: [{ name: 'alice', ...unset('agentId agentType color backendType') }],
    bots: ['team-lead'],
    tasks: [{ subject: 'Lint', ...unset('description status owner blockedBy metadata') }],
  });
  onTestFinished(() => fake.close());
  const { team } = fake;
  const store = fake.openStore({ onWarning: undefined, limits: unset('messageBytes fileBytes depth') });
  const lead = new TeamLead({ store, team, ...unset('onMessage onProblem permissionMode retryDelayMs takeOver') });
  const bot = new Teammate({
    ...{ store, team, name: 'bot', claim: () => true, onTask: () => 'clean' },
    ...unset('agentType color description handlers messageConcurrency concurrency leaseMs idleNotices gates runtime'),
  });
  onTestFinished(async () => void (await Promise.all([bot.close(), lead.close()])));
  await lead.start();
  await bot.start();

  expect((await lead.tasks.waitFor('1', unset('timeoutMs signal'))).task.result).toBe('clean');
  expect((await store.get(team)).members.slice(1)).toMatchObject([
    { agentId: `alice@${team}`, color: expect.any(String) },
    { agentType: 'bot', color: expect.any(String) },
  ]);
});
