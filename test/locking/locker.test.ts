import { describe, expect, it } from 'vitest';
import { LockThrottle } from '../../src/locking/lock-throttle.js';
import { Locker } from '../../src/locking/locker.js';
import { internalsOf } from '../../src/teams/store-internals.js';
import { ALICE, bodies, crewWorld, emptyWorld, entry, KINDS, withCode } from '../support/worlds.js';

describe.each(KINDS)('locks on %s', (kind) => {
  it('wait for another holder, and then write', async () => {
    const { inbox, mkdir, remove, write, json } = await crewWorld(kind);
    mkdir(`${ALICE}.lock`);
    const sending = inbox('bob').send('alice', 'ours');
    await inbox('bob').send('team-lead', 'passes meanwhile');
    write(ALICE, [entry('theirs')]);
    remove(`${ALICE}.lock`);
    await sending;
    expect(json(ALICE).map(({ text }) => text)).toEqual(['theirs', 'ours']);
  });

  it('time out with the path, and leave no temporary file', async () => {
    const { inbox, mkdir, list, path, newStore } = await crewWorld(kind);
    mkdir(`${ALICE}.lock`);
    const sending = inbox('bob', { store: newStore({ lockTimeoutMs: 30 }) }).send('alice', 'x');
    await expect(sending).rejects.toMatchObject({ code: 'LOCK_TIMEOUT', path: path(`${ALICE}.lock`) });
    expect(list('teams/crew/inboxes')).toEqual(['alice.json.lock']);
  });

  it('drop from a batch only the sends whose own signal or time ends', async () => {
    const { inbox, mkdir, remove } = await crewWorld(kind);
    mkdir(`${ALICE}.lock`);
    const [bob, controller] = [inbox('bob'), new AbortController()];
    const aborted = bob.send('alice', 'aborted', { signal: controller.signal }).catch((reason) => reason);
    const patient = bob.send('alice', 'patient');
    await expect(bob.send('alice', 'hasty', { timeoutMs: 0 })).rejects.toEqual(withCode('LOCK_TIMEOUT'));
    controller.abort('my reason');
    expect(await aborted).toBe('my reason');
    remove(`${ALICE}.lock`);
    await patient;
    expect(bodies(await inbox('alice').read())).toEqual(['patient']);
  });

  it("hold a send to the store's time, also beside one that waits for ever", async () => {
    const { inbox, mkdir, remove, newStore } = await crewWorld(kind);
    mkdir(`${ALICE}.lock`);
    const bob = inbox('bob', { store: newStore({ lockTimeoutMs: 10 }) });
    const patient = bob.send('alice', 'patient', { timeoutMs: Infinity });
    await expect(bob.send('alice', 'default')).rejects.toEqual(withCode('LOCK_TIMEOUT'));
    remove(`${ALICE}.lock`);
    await patient;
    expect(bodies(await inbox('alice').read())).toEqual(['patient']);
  });

  it('time out on one task while other calls get the list', async () => {
    const { tasks, mkdir, newStore } = await crewWorld(kind);
    const queue = tasks({ store: newStore({ lockTimeoutMs: 1000 }) });
    for (const subject of ['a', 'b']) await queue.create({ subject });
    mkdir('tasks/crew/1.json.lock');
    let failure;
    void queue.claim('1', 'bob').catch((error) => (failure = error));
    while (!failure) await queue.claim('2', 'bob', { timeoutMs: Infinity });
    expect(failure).toEqual(withCode('LOCK_TIMEOUT'));
  });

  it('are not needed to read', async () => {
    const { inbox, mkdir, write } = await crewWorld(kind);
    write(ALICE, [entry('there')]);
    mkdir(`${ALICE}.lock`);
    expect(bodies(await inbox('alice').read())).toEqual(['there']);
  });
});

it('starts over if its lock is taken away before the write', async () => {
  const world = emptyWorld('memory');
  const { locker } = internalsOf(world.store);
  world.mkdir('box');
  let runs = 0;
  await locker.with(world.path('box/a.lock'), {}, async (hold) => {
    if (++runs === 1) world.remove('box/a.lock');
    await hold.replace(world.path('box/a'), Buffer.from(`run ${runs}`));
  });
  expect([world.text('box/a'), world.list('box')]).toEqual(['run 2', ['a']]);
});

it('keeps the quiet window only while the lock is crowded', () => {
  const [idle, busy] = [new LockThrottle(), new LockThrottle()];
  for (let time = 0; time < 1000; time += 10) {
    idle.record(time, time + 2);
    busy.record(time, time + 9);
  }
  expect([idle.quietFor(1000, 6530), busy.quietFor(1000, 6530), busy.quietFor(1000, 6700)]).toEqual([0, 100, 0]);
  expect(busy.quietFor(2000, 6530)).toBe(0);
});

it('keeps a quiet window that begins while a write is being prepared', async () => {
  let time = 200;
  const timer = (ms, callback) => (queueMicrotask(() => ((time += ms), callback())), () => undefined);
  const clock = { now: () => time, elapsed: () => time, random: () => 0, timer };
  const triedAt = [];
  const tryLock = async () => (triedAt.push(time), { release: async () => undefined });
  const locker = new Locker({ clock, tryLock }, 15_000, () => undefined);
  await locker.with('lock', {}, async () => void (time = 640));
  await locker.with('lock', { prepare: async () => void (time = 660) }, async () => undefined);
  expect(triedAt).toEqual([200, 780]);
});
