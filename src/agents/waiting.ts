import { isTeamsError, TeamsError } from '../errors.js';
import { checkWait, type WaitOptions } from '../files/waiting.js';
import { sleep, type Clock } from '../storage/clock.js';
import type { Seat } from './seat.js';

const WRITE_AGAIN_MS = 1000;

/** How long a closing agent waits for handlers whose signal it has aborted. */
export const HANDLER_GRACE_MS = 5000;

/** Runs `work` with a signal that aborts with any of `signals`, and takes its listeners off again afterwards. */
async function withSignals<T>(
  signals: (AbortSignal | undefined)[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const follow = () => controller.abort(signals.find((signal) => signal?.aborted)?.reason);
  for (const signal of signals) signal?.throwIfAborted();
  for (const signal of signals) signal?.addEventListener('abort', follow);
  try {
    return await work(controller.signal);
  } finally {
    for (const signal of signals) signal?.removeEventListener('abort', follow);
  }
}

/** Stops waiting for `promise` when the signal aborts. Whatever is behind the promise runs on. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Waits for `promise`, but no longer than `ms`. */
export async function atMost(clock: Clock, ms: number, promise: Promise<unknown>): Promise<void> {
  let cancel: (() => void) | undefined;
  await Promise.race([promise, new Promise<void>((resolve) => (cancel = clock.timer(ms, resolve)))]).finally(cancel);
}

/** Runs `work` until the caller's signal, the caller's time limit or the end of the agent, whichever is first. */
export async function bounded<T>(
  { clock, signal: life }: { clock: Clock; signal: AbortSignal },
  what: string,
  options: WaitOptions,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { signal, timeoutMs: limit = Infinity } = checkWait(options);
  const timeout = new AbortController();
  const expire = () => timeout.abort(new TeamsError('TIMEOUT', `Gave up waiting for ${what} after ${limit} ms.`));
  const cancel = limit === Infinity ? undefined : clock.timer(limit, expire);
  return withSignals([signal, life, timeout.signal], work).finally(cancel);
}

/** For `catch`: turns "the team or the member is gone already" into `undefined`. */
export function ignoreGone(error: unknown): undefined {
  if (!isTeamsError(error, 'TEAM_NOT_FOUND', 'MEMBER_NOT_FOUND')) throw error;
  return undefined;
}

/** How long to pause after a number of failures in a row. */
export function backoff(firstMs: number, failures: number): number {
  return firstMs * 2 ** Math.min(failures - 1, 6);
}

/** Tries a write again for as long as what stops it can pass. */
export async function insist<T>(seat: Seat, what: string, write: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (;;) {
    try {
      return await write();
    } catch (error) {
      if (!isTeamsError(error, 'LOCK_TIMEOUT', 'IO_ERROR', 'MESSAGE_LOST')) throw error;
      seat.warn(`could not ${what}, and will try again: ${error.message}`, error);
      await sleep(seat.clock, WRITE_AGAIN_MS, signal);
    }
  }
}
