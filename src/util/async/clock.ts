import timers from 'node:timers';
import { onAbort } from './abort-listener.js';

/** Time and chance, as the storage sees them. The testing kit puts seeded ones in their place. */
export interface Clock {
  /** The time of day, from the same source as the files' times. */
  now(): number;
  /** Milliseconds from any starting point. It always moves on, also while a test has frozen `Date`. */
  elapsed(): number;
  random(): number;
  /** Calls back once, and returns a way to cancel. With `background`, it keeps no process alive. */
  timer(ms: number, callback: () => void, options?: { background?: boolean }): () => void;
  /** Takes the place of `timer` for the `timeoutMs` of a wait for a message or a task. Locks never use it. */
  waitTimer?: Clock['timer'];
}

// Taken now, so that a test's fake timers cannot stop a lock's retries and hang the call.
const { setTimeout, clearTimeout, setImmediate } = timers;
const realNow = Date.now.bind(Date);
// `performance` would tell the same time, but loading it takes milliseconds.
const realUptime = process.uptime.bind(process);

// Node fires a longer timer at once.
const LONGEST_TIMER = 2 ** 31 - 1;

/** A clock's `timer`, on the timer functions that `source` gives when it is set. */
export function timerOn(source: () => Pick<typeof timers, 'setTimeout' | 'clearTimeout'>): Clock['timer'] {
  return (ms, callback, { background = false } = {}) => {
    const { setTimeout: set, clearTimeout: clear } = source();
    let handle: NodeJS.Timeout;
    const arm = (left: number) => {
      handle = left > LONGEST_TIMER ? set(arm, LONGEST_TIMER, left - LONGEST_TIMER) : set(callback, left);
      if (background) handle.unref();
    };
    arm(ms);
    return () => clear(handle);
  };
}

export const systemClock: Clock = {
  now: realNow,
  elapsed: () => realUptime() * 1000,
  random: Math.random,
  timer: timerOn(() => ({ setTimeout, clearTimeout })),
};

/** Lets timers and I/O run. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** Waits, or rejects with the signal's reason. */
export async function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = () => {
      cancel();
      unhook();
      resolve();
    };
    const cancel = clock.timer(ms, wake);
    const unhook = onAbort(signal, wake);
  });
  signal?.throwIfAborted();
}
