import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { memoryEnvironment } from '../../../src/testing/fake-environment.js';
import { Scheduler } from '../../../src/testing/scheduler.js';
import { sleep } from '../../../src/util/async/clock.js';
import { scratchFolder } from '../../support/scratch.js';
import { compile, start } from './processes.js';
import { forSeeds } from '../seeds.js';

test('four processes at one stale lock are never two owners, in 100 rounds on disk', async () => {
  const root = scratchFolder();
  const lock = join(root, 'inbox.json.lock');
  const program = await compile('lock-taker');
  const takers = [1, 2, 3, 4].map(() => start(program, [root, lock]));
  await Promise.all(takers.map(({ next }) => next()));
  for (let round = 0; round < 100; round++) {
    const longAgo = new Date(Date.now() - 60_000);
    mkdirSync(lock);
    utimesSync(lock, longAgo, longAgo);
    for (const { child } of takers) child.send('go');
    const reports = await Promise.all(takers.map(({ next }) => next()));
    expect(
      reports.map(({ isAlone }) => isAlone),
      `round ${round}`,
    ).toEqual([true, true, true, true]);
    expect(reports.map(({ broke }) => broke).sort(), `round ${round}`).toEqual([0, 0, 0, 1]);
    expect(readdirSync(root)).toEqual([]);
  }
});

test('nor in 300 seeded schedules', async () => {
  await forSeeds(300, async (seed) => {
    const clock = new Scheduler(seed, true);
    const world = await memoryEnvironment(clock);
    const longAgo = new Date(clock.now() - 60_000);
    world.fs.mkdirSync('/x.lock');
    world.fs.utimesSync('/x.lock', longAgo, longAgo);
    let owners = 0;
    const takeTurn = async () => {
      const storage = world.storage(() => clock.step(), { root: '/', warn: () => undefined });
      let lock;
      while (!(lock = await storage.tryLock('/x.lock'))) await sleep(clock, 5);
      const most = ++owners;
      await sleep(clock, 20);
      owners--;
      await lock.release();
      return most;
    };
    expect(await Promise.all([takeTurn(), takeTurn(), takeTurn(), takeTurn()])).toEqual([1, 1, 1, 1]);
  });
});
