import { expect, test, vi } from 'vitest';
import { internalsOf } from '../../src/teams/store-internals.js';
import { keep, keptWorld, LOG, story } from './support.js';

const FOLDER = 'agent-teams-sdk/history/crew';
const END = '\n{"kind":"end","at":1}\n';

/** A team whose log is there, and whose marker is not. */
async function unmarkedWorld() {
  const world = await keptWorld('memory');
  await world.inbox('bob').send('alice', 'x'.repeat(900_000));
  world.remove('teams/crew/history.json');
  return { world, ...internalsOf(world.store) };
}

test("a log that has lost its marker goes on, and is not read whole under the config's lock", async () => {
  const { world, storage } = await unmarkedWorld();
  const readPart = storage.readPart.bind(storage);
  let bytesUnderLock = 0;
  vi.spyOn(storage, 'readPart').mockImplementation(async (...given) => {
    const part = await readPart(...given);
    if (world.exists('teams/crew/config.json.lock')) bytesUnderLock += part.length;
    return part;
  });
  await keep(world.store);
  expect([world.list(FOLDER), (await story(world)).length]).toEqual([['000001.jsonl'], 1]);
  expect(bytesUnderLock).toBeGreaterThan(0);
  expect(bytesUnderLock).toBeLessThan(300_000);
});

test.each(['before the call', 'just before the lock is taken'])(
  'a log that ended %s is not used again',
  async (when) => {
    const { world, locker } = await unmarkedWorld();
    const end = () => world.fs.appendFileSync(world.path(LOG), END);
    const withLock = locker.with.bind(locker);
    if (when === 'before the call') end();
    else vi.spyOn(locker, 'with').mockImplementationOnce((...given) => (end(), withLock(...given)));
    await keep(world.store);
    expect(world.json('teams/crew/history.json').log).toBe('000002.jsonl');
  },
);
