import { expect } from 'vitest';
import { sleep } from '../../../src/util/async/clock.js';
import { expectCancelledWorkHeldBack } from '../invariants.js';
import { clientsOf } from './writes.js';

const queueOf = (fake) => clientsOf(fake.openStore(), fake.team).tasks;
const fieldsOf =
  (id, ...names) =>
  async ({ tasks }) => {
    const task = await tasks.get(id);
    return names.map((name) => task[name]).join();
  };
const cancelledIds = async ({ tasks }) =>
  (await tasks.list()).flatMap(({ id, cancelled }) => (cancelled ? id : [])).join();

const graph = [
  { key: 'c', subject: 'c', blockedBy: ['a', 'b'] },
  { key: 'b', subject: 'b', blockedBy: ['a'] },
  { key: 'a', subject: 'a' },
];
/** Each key with the keys that it waits for, and a `!` if it is ready. A key that has two tasks shows twice. */
async function ensuredGraph({ tasks }) {
  const [all, ready] = [await tasks.list(), (await tasks.ready()).map(({ id }) => id)];
  const keyOf = (id) => all.find((task) => task.id === id)?.key ?? '?';
  return all
    .filter(({ key }) => key)
    .map(({ id, key, blockedBy }) => `${key}${ready.includes(id) ? '!' : ''}<${blockedBy.map(keyOf).sort().join('')}`)
    .sort()
    .join();
}

async function lapsedClaim(fake, maxCrashes) {
  await queueOf(fake).update('4', { maxCrashes });
  await queueOf(fake).claim('4', 'bob', { leaseMs: 1000 });
  await sleep(fake.clock, 2000);
}

/** The writes that steer a run, in the form of `writes`. `check` holds what must be true in every state. */
export const taskControlWrites = {
  'cancel a running task and all that waits for it': {
    async prepare(fake) {
      await queueOf(fake).create({ subject: 'third', blockedBy: ['2'] });
      await queueOf(fake).claim('1', 'bot', { leaseMs: 3_600_000 });
    },
    write: ({ tasks }) => tasks.cancel('1', { reason: 'not needed' }),
    look: cancelledIds,
    check: expectCancelledWorkHeldBack,
    states: ['', '5', '2,5', '1,2,5'],
    again: true,
  },
  'retry a cancelled task': {
    prepare: (fake) => queueOf(fake).cancel('4'),
    write: ({ tasks }) => tasks.retry('4'),
    look: cancelledIds,
    check: expectCancelledWorkHeldBack,
    states: ['4', ''],
    again: true,
  },
  ensure: {
    write: ({ tasks }) => tasks.ensure(graph),
    look: ensuredGraph,
    states: ['', 'a!<', 'a!<,b<a', 'a!<,b<a,c<ab'],
    again: true,
  },
  'ensure a graph that has grown': {
    prepare: (fake) => queueOf(fake).ensure(graph.slice(2)),
    write: ({ tasks }) => tasks.ensure(graph),
    look: ensuredGraph,
    states: ['a!<', 'a!<,b<a', 'a!<,b<a,c<ab'],
    again: true,
  },
  'complete an ensured task': {
    prepare: (fake) => queueOf(fake).ensure(graph.slice(2)),
    write: ({ tasks }) => tasks.complete('5', { result: 42 }),
    async look({ tasks }) {
      const { a } = await tasks.ensure(graph.slice(2));
      return [a.id, a.status, a.result].join();
    },
    states: ['5,pending,', '5,completed,42'],
    again: true,
  },
  'take over a lapsed lease, which counts one crash': {
    prepare: (fake) => lapsedClaim(fake, 3),
    write: ({ tasks }) => tasks.claim('4', 'bot'),
    look: fieldsOf('4', 'owner', 'crashes'),
    states: ['bob,0', 'bot,1'],
    again: true,
  },
  'give a task up at its last crash': {
    prepare: (fake) => lapsedClaim(fake, 1),
    write: ({ tasks }) => tasks.claimNext('bot', { filter: ({ id }) => id === '4' }),
    look: fieldsOf('4', 'owner', 'crashes', 'failed'),
    states: ['bob,0,false', ',1,true'],
    again: true,
  },
  'resume a task after a crash': {
    write: ({ tasks }) => tasks.claim('3', 'bot', { crashed: true }),
    look: fieldsOf('3', 'owner', 'crashes'),
    states: ['bot,0', 'bot,1'],
  },
  setProgress: {
    write: ({ tasks }) => tasks.setProgress('3', { owner: 'bot', progress: 50 }),
    look: fieldsOf('3', 'status', 'progress'),
    states: ['in_progress,', 'in_progress,50'],
    again: true,
  },
  'fail with a pause': {
    write: ({ tasks }) => tasks.fail('3', { owner: 'bot', error: 'oops', retryDelayMs: 3_600_000 }),
    look: fieldsOf('3', 'status', 'attempts'),
    check: async (fake) => expect(await queueOf(fake).claimNext('bob', { filter: ({ id }) => id === '3' })).toBeFalsy(),
    states: ['in_progress,0', 'pending,1'],
  },
  'fail for good': {
    write: ({ tasks }) => tasks.fail('3', { owner: 'bot', error: 'oops', retry: false }),
    look: fieldsOf('3', 'status', 'attempts', 'failed'),
    check: async (fake) => expect((await queueOf(fake).ready()).map(({ id }) => id)).not.toContain('3'),
    states: ['in_progress,0,false', 'pending,1,true'],
  },
};
