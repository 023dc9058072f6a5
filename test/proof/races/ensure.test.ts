import { expect, test } from 'vitest';
import { TaskQueue } from '../../../src/index.js';
import { sleep } from '../../../src/util/async/clock.js';
import { forSeeds, simulatedTeam } from '../seeds.js';

const chain = (length) =>
  Array.from({ length }, (_, at) => ({ key: `k${at}`, subject: `Step ${at}`, blockedBy: at ? [`k${at - 1}`] : [] }));
const queueOn = (fake, store = fake.openStore()) => new TaskQueue({ store, team: fake.team });

async function expectChain(tasks, length) {
  const listed = await tasks.list();
  const keyOf = (id) => listed.find((task) => task.id === id)?.key;
  const graph = listed.map(({ key, subject, blockedBy }) => ({ key, subject, blockedBy: blockedBy.map(keyOf) }));
  expect(graph).toEqual(chain(length));
  expect(listed.flatMap(({ blocks }) => blocks)).toEqual(listed.slice(1).map(({ id }) => id));
}

/** Kills `work` before each of its file operations in turn, and checks what the next process finds. */
async function crashEverywhere(prepare, work, check) {
  for (let at = 0, hasDied = true; hasDied; at++) {
    await using fake = await simulatedTeam(1);
    await prepare(queueOn(fake));
    let count = 0;
    let onDeath;
    const died = new Promise((resolve) => (onDeath = resolve));
    const store = fake.storeWith(() => (count++ < at ? undefined : new Promise(() => onDeath(true))));
    hasDied = await Promise.race([died, work(queueOn(fake, store)).then(() => false)]);
    await sleep(fake.clock, 31_000);
    await check(queueOn(fake), fake);
  }
}

test.each([0, 1])(
  'after a crash at any operation, a call with %i tasks made before ends with one for each key',
  (before) =>
    crashEverywhere(
      (tasks) => tasks.ensure(chain(before)),
      (tasks) => tasks.ensure(chain(3)),
      async (tasks) => {
        await tasks.ensure(chain(3));
        await expectChain(tasks, 3);
      },
    ),
);

test('after a crash at any operation of complete, the result outlives the wipe or the task is still open', () =>
  crashEverywhere(
    (tasks) => tasks.ensure(chain(1)),
    (tasks) => tasks.complete('1', { result: 7 }),
    async (tasks, { fs, root, team }) => {
      const path = `${root}/tasks/${team}/1.json`;
      const isDone = !fs.existsSync(path) || JSON.parse(fs.readFileSync(path, 'utf8')).status === 'completed';
      if (isDone) fs.rmSync(path, { force: true });
      const { k0 } = await tasks.ensure(chain(1));
      expect([k0.status, k0.result]).toEqual(isDone ? ['completed', 7] : ['pending', undefined]);
    },
  ));

test('processes that call at once get the same tasks', () =>
  forSeeds(8, async (seed) => {
    await using fake = await simulatedTeam(seed);
    const results = await Promise.all([20, 20, 5].map((length) => queueOn(fake).ensure(chain(length))));
    expect(new Set(results.map(({ k4 }) => k4.id)).size).toBe(1);
    await expectChain(queueOn(fake), 20);
  }));
