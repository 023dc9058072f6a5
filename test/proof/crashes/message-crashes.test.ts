import { expect, test } from 'vitest';
import { InboxClient, Teammate } from '../../../src/index.js';
import { sleep } from '../../../src/util/async/clock.js';
import { configPath, readJson } from '../../testing/support.js';
import { simulatedTeam } from '../seeds.js';

const never = new Promise(() => undefined);
const MOST_LIVES = 7;
const NO_PROCESS = 2 ** 30;

/** Restarts a bot until it has no mail left. `poison` kills it, and so does operation `at` on its count of crashes. */
async function restartUntilDone(at) {
  const messages = ['poison', 'healthy'].map((text) => ({ to: 'bot', text }));
  await using fake = await simulatedTeam(1, { bots: ['bot'], messages });
  const inbox = new InboxClient({ store: fake.store, team: fake.team, name: 'bot' });
  const handled = [];
  let count = 0;
  for (let life = 0; (await inbox.read()).some(({ read }) => !read); life++) {
    expect(life, `lives, with a crash at operation ${at}`).toBeLessThan(MOST_LIVES);
    let isDead = false;
    const store = fake.storeWith((_, path) => {
      isDead ||= path.includes('handling') && count++ === at;
      return isDead ? never : undefined;
    });
    const onMessage = ({ body }) => {
      if (!isDead) handled.push(body);
      isDead ||= body === 'poison';
      return isDead ? never : undefined;
    };
    const bot = new Teammate({ store, team: fake.team, name: 'bot', onMessage });
    await Promise.race([bot.start(), sleep(fake.clock, 5000)]);
    await sleep(fake.clock, 5000);
    isDead = true;
    // The roster must name a process that is gone, and the locks of that process go stale.
    const config = readJson(fake, configPath(fake));
    for (const { agentTeamsSdk } of config.members) if (agentTeamsSdk?.process) agentTeamsSdk.process.pid = NO_PROCESS;
    fake.fs.writeFileSync(configPath(fake), JSON.stringify(config));
    await sleep(fake.clock, 31_000);
  }
  return { handled, wasHit: count > at };
}

test('with one more crash at each operation on its count, a message kills its bot at most three times', async () => {
  let at = 0;
  for (let isOver = false; !isOver; at++) {
    const { handled, wasHit } = await restartUntilDone(at);
    const times = (text) => handled.filter((body) => body === text).length;
    expect(wasHit ? [2, 3] : [3], `operation ${at}`).toContain(times('poison'));
    expect(wasHit ? [1, 2] : [1], `operation ${at}`).toContain(times('healthy'));
    isOver = !wasHit;
  }
  expect(at).toBeGreaterThan(5);
});
