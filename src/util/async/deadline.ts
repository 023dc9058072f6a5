import { onAbort } from './abort-listener.js';
import { systemClock, type Clock } from './clock.js';
import type { WaitOptions } from '../wait-options.js';

/** Leaves time for one try at a free lock, which is what `timeoutMs: 0` asks for. */
const SHORTEST_LOCK_WAIT_MS = 50;

/** What ends a wait: any of some signals, or a time limit. */
export interface Deadline {
  signals: (AbortSignal | undefined)[];
  timeoutMs?: number | undefined;
  timeoutError?: () => Error;
  /** Whether the timer lets the process exit. */
  background?: boolean;
  /** Whether a test's fake timers may drive the time limit. A lock's time limit must stay real, or the call could hang. */
  mayBeFaked?: boolean;
}

/**
 * Calls back once, with the reason, when a deadline is reached. Returns a way to cancel. Use it in place of
 * `AbortSignal.any`, which leaks on Node 20.
 */
export function onDeadline(clock: Clock, deadline: Deadline, callback: (reason: unknown) => void): () => void {
  const { signals, timeoutMs = Infinity, timeoutError, background } = deadline;
  const cleanUps: (() => void)[] = [];
  const cancel = () => cleanUps.splice(0).forEach((cleanUp) => cleanUp());
  const reach = (reason: unknown) => {
    cancel();
    callback(reason);
  };
  const aborted = signals.find((signal) => signal?.aborted);
  if (aborted) {
    reach(aborted.reason);
    return cancel;
  }
  for (const signal of signals) cleanUps.push(onAbort(signal, () => reach(signal?.reason)));
  const timer = (deadline.mayBeFaked ? clock.waitTimer : undefined) ?? clock.timer.bind(clock);
  if (timeoutMs !== Infinity) cleanUps.push(timer(timeoutMs, () => reach(timeoutError?.()), { background }));
  return cancel;
}

/** The deadline of a caller who waits for a lock, or for a write in progress. */
export function lockDeadline({ signal, timeoutMs = Infinity }: WaitOptions, timeoutError: () => Error): Deadline {
  return { signals: [signal], timeoutMs: Math.max(timeoutMs, SHORTEST_LOCK_WAIT_MS), timeoutError };
}

/** Stops waiting for `work` at a deadline, and rejects with the reason. The work itself runs on. */
export function raceDeadline<T>(clock: Clock, deadline: Deadline, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    work.then(resolve, reject).finally(onDeadline(clock, deadline, reject));
  });
}

/** Stops waiting for `work` when the signal aborts. The work itself runs on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return raceDeadline(systemClock, { signals: [signal] }, work);
}

/** Waits for `work`, but resolves after `ms` if it has not ended. */
export async function atMost(clock: Clock, ms: number, work: Promise<unknown>): Promise<void> {
  await new Promise((resolve, reject) => {
    work.then(resolve, reject).finally(onDeadline(clock, { signals: [], timeoutMs: ms }, resolve));
  });
}
