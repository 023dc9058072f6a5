import { TeamsError } from '../errors.js';
import { onAbort } from './abort-listener.js';
import type { Clock } from './clock.js';
import { checkWait, type WaitOptions } from './wait-options.js';

/** Leaves time for one try at a free lock, which is what `timeoutMs: 0` asks for. */
export const SHORTEST_TIMEOUT_MS = 50;

/** Stops waiting for work that others share, and that runs on, when one caller's own signal or time ends. */
export async function within<T>(
  clock: Clock,
  { signal, timeoutMs }: WaitOptions,
  late: () => TeamsError,
  work: Promise<T>,
): Promise<T> {
  if (!signal && timeoutMs === undefined) return work;
  const cleanUps: (() => void)[] = [];
  const stopped = new Promise<never>((_, reject) => {
    cleanUps.push(onAbort(signal, () => reject(signal?.reason as Error)));
    if (timeoutMs !== undefined)
      cleanUps.push(clock.timer(Math.max(timeoutMs, SHORTEST_TIMEOUT_MS), () => reject(late())));
  });
  return Promise.race([work, stopped]).finally(() => cleanUps.forEach((cleanUp) => cleanUp()));
}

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
