import fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Teammate } from '../../../src/index.js';
import { diskStorage } from '../../../src/storage/disk-storage.js';
import { internalsOf, storeOn } from '../../../src/teams/store-internals.js';
import { crewWorld, taskFile } from '../../support/worlds.js';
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
  const open = new Set();
  list.index.follow((id, seen) => (seen && seen.task.status !== 'completed' ? open.add(id) : open.delete(id)));
  return {
    ...{ world, put, time, settled },
    unfinished: () => list.index.catchUp().then(() => [...open]),
    index: list.index,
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

test('with no file events, the next new task shows at once, and one with any id at the next poll', async () => {
  const { put, time, unfinished } = await longList({ hasEvents: false });
  expect(await unfinished()).toEqual([]);
  put(201);
  put(900);
  expect(await unfinished()).toEqual(['201']);
  time.elapsed += 1000;
  expect(await unfinished()).toEqual(['201', '900']);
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

test('with no file events and no lock, a reopened task shows within a second for each 100 tasks', async () => {
  const { put, time, unfinished } = await longList({ hasEvents: false });
  expect(await unfinished()).toEqual([]);
  put(7);
  time.elapsed += (FINISHED / 100) * 1000;
  expect(await unfinished()).toEqual(['7']);
});

test('a change whose event was missed among others shows within a second for each 100 tasks', async () => {
  const { put, time, unfinished, index } = await longList({ hasEvents: false });
  await unfinished();
  put(150);
  put(900);
  for (let second = 0; second < 3; second++) {
    index.noteEvent(undefined);
    time.elapsed += 1000;
    await unfinished();
  }
  expect(await unfinished()).toEqual(['150', '900']);
});

test('a bot asks again about a task that its claim turned down', async () => {
  const { world, put, startBot } = await longList();
  put(201);
  const [onTask, claim] = [vi.fn(), vi.fn(() => false)];
  await startBot({ onTask, claim, onMessage: vi.fn() });
  claim.mockReturnValue(true);
  await world.inbox('alice').send('bot', 'hello');
  await eventually(() => expect(onTask.mock.calls[0][0].id).toBe('201'));
});

test('the bots of one store share a scan, and a poll of a quiet list checks only some of its tasks', async () => {
  const { time, checksOf, unfinished } = await longList();
  await Promise.all(Array.from({ length: 10 }, unfinished));
  time.elapsed += 1000;
  await unfinished();
  expect([checksOf('7'), checksOf('150')]).toEqual([3, 2]);
});
