import { vi } from 'vitest';
import { storeOn } from '../../src/teams/store-internals.js';
import { fakeTeamIn } from '../../src/testing/create-fake-team.js';
import { memoryEnvironment } from '../../src/testing/fake-environment.js';
import { checkOptions } from '../../src/testing/fake-team-options.js';
import { Scheduler } from '../../src/testing/scheduler.js';
import { sleep } from '../../src/util/async/clock.js';

// `PROOF_SEED=17` replays one schedule, and `PROOF_SCALE=10` runs ten times as many.
const only = process.env.PROOF_SEED;
const scale = Number(process.env.PROOF_SCALE ?? 1);
export const isReplay = only !== undefined;
if (scale > 1) vi.setConfig({ testTimeout: 120_000 * scale });

/** Runs `schedule` for each seed, and names the seed of a failure. */
export async function forSeeds(count, schedule) {
  for (const seed of isReplay ? [Number(only)] : Array(count * scale).keys()) {
    try {
      await schedule(seed);
    } catch (error) {
      error.message = `With PROOF_SEED=${seed}: ${error.message}`;
      throw error;
    }
  }
}

/** Waits for up to `ms`, as long as the seed says. */
export const dawdle = ({ clock }, ms) => sleep(clock, clock.random() * ms);

/** For `catch`: gives `undefined` for an error with this code, and passes any other on. */
export const unless = (code) => (error) => (error.code === code ? undefined : Promise.reject(error));

/** Settings for fast-check: the same cases on every run. */
export const runs = (count) => ({ seed: Number(only ?? 1), numRuns: count * scale });

/** A seeded fake team whose waits take no real time. `storeWith` opens a store that calls `hook` before each operation. */
export async function simulatedTeam(seed, options = {}) {
  const clock = new Scheduler(seed, true);
  const world = await memoryEnvironment(clock);
  const fake = fakeTeamIn(world, checkOptions({ members: ['alice', 'bob'], ...options }));
  const storeWith = (hook, storeOptions = {}) => {
    const step = (operation, path) => clock.step().then(() => hook(operation, path));
    const onWarning = (warning) => fake.warnings.push(warning);
    return storeOn((given) => world.storage(step, given), { root: fake.root, onWarning, ...storeOptions });
  };
  return { ...fake, clock, storeWith };
}
