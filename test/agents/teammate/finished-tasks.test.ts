import fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Teammate } from '../../../src/index.js';
import { diskStorage } from '../../../src/storage/disk-storage.js';
import { internalsOf, storeOn } from '../../../src/teams/store-internals.js';
import { crewWorld, ids, taskFile } from '../../support/worlds.js';
import { eventually } from '../support/team.js';

const FINISHED = 200;

/** A long finished list, and a store whose clock moves only when the test moves it. */
async function longList({ hasEvents = true } = {}) {
  const world = await crewWorld('disk');
  const put = (id, more) => world.write(`tasks/crew/${id}.json`, taskFile(String(id), more));
  for (let id = 1; id <= FINISHED; id++) put(id, { status: 'completed' });
  const touched = [];
  const time = { elapsed: 0 };
  const step = (_operation, path) => void touched.push(path);
  const store = storeOn(
    (given) => {
      const storage = diskStorage({ fsync: false, step }, given);
      storage.clock = { ...storage.clock, elapsed: () => time.elapsed };
      if (!hasEvents) storage.watch = () => ({ ready: Promise.resolve(), check: vi.fn(), close: vi.fn() });
      return storage;
    },
    { root: world.root },
  );
  const { storage, taskFolders } = internalsOf(store);
  const list = taskFolders.at('crew');
  /** A file has no version just after a write. */
  const settled = () => eventually(async () => expect((await storage.stat(list.path)).version).toBeDefined());
  await settled();
  return {
    ...{ world, put, time, settled },
    unfinished: async () => ids(await list.index.unfinished()),
    checksOf: (id) => touched.filter((path) => path === list.pathOf(id)).length,
    async startBot(options) {
      const bot = new Teammate({ store, team: 'crew', name: 'bot', claim: () => true, ...options });
      onTestFinished(() => bot.close());
      await bot.start();
    },
  };
}

test('a bot that waits for a blocker does not check finished tasks when mail wakes it, and starts once it can', async () => {
  const { world, put, settled, checksOf, startBot } = await longList();
  put(201, { status: 'in_progress', owner: 'alice', blocks: ['202'] });
  put(202, { blockedBy: ['201'] });
  await settled();
  const [onTask, onMessage] = [vi.fn(), vi.fn()];
  await startBot({ onTask, onMessage });
  const before = checksOf('7');
  expect(before).toBeGreaterThan(0);
  for (const count of [1, 2, 3]) {
    await world.inbox('alice').send('bot', 'hello');
    await eventually(() => expect(onMessage).toHaveBeenCalledTimes(count));
  }
  expect(checksOf('7')).toBe(before);

  await world.tasks().complete('201');
  await eventually(() => expect(onTask.mock.calls[0][0].id).toBe('202'));
});

test('a file event shows a bot a task that was reopened in place with no lock', async () => {
  const { put, startBot } = await longList();
  const onTask = vi.fn();
  await startBot({ onTask });
  put(7);
  await eventually(() => expect(onTask.mock.calls[0][0].id).toBe('7'));
});

test('with no file events, a new task shows at once, whatever its id', async () => {
  const { put, unfinished } = await longList({ hasEvents: false });
  expect(await unfinished()).toEqual([]);
  put(900);
  expect(await unfinished()).toEqual(['900']);
});

test('with no file events, a task that was reopened in place under its lock shows at the next poll', async () => {
  const { world, put, time, settled, unfinished } = await longList({ hasEvents: false });
  const lock = join(world.path('tasks/crew'), '7.json.lock');
  fs.mkdirSync(lock);
  await settled();
  expect(await unfinished()).toEqual([]);
  put(7);
  fs.rmdirSync(lock);
  await settled();
  // This look comes too soon for a scan of the finished tasks, and must not make the change count as seen.
  await unfinished();
  time.elapsed += 1000;
  expect(await unfinished()).toEqual(['7']);
});

test('with no file events and no lock, a reopened task shows within a second for each 32 finished ones', async () => {
  const { put, time, unfinished } = await longList({ hasEvents: false });
  expect(await unfinished()).toEqual([]);
  put(7);
  time.elapsed += (FINISHED / 32) * 1000;
  expect(await unfinished()).toEqual(['7']);
});

test('the bots of one store share a scan, and a poll of a quiet list needs none', async () => {
  const { time, checksOf, unfinished } = await longList();
  await Promise.all(Array.from({ length: 10 }, unfinished));
  time.elapsed += 1000;
  await unfinished();
  expect(checksOf('7')).toBe(1);
});
