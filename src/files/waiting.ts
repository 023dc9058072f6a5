import { TeamsError } from '../errors.js';
import { checkDuration } from '../protocol/input.js';
import { isObject } from '../protocol/json.js';
import { quote } from '../protocol/names.js';
import { onAbort } from '../storage/abort.js';
import type { Clock } from '../storage/clock.js';

/** Leaves time for one try at a free lock, which is what `timeoutMs: 0` asks for. */
export const SHORTEST_TIMEOUT_MS = 50;

/** What every call that can wait takes. */
export interface WaitOptions {
  /** Ends the wait. The call rejects with the signal's reason, and a write that has not begun does not happen. */
  signal?: AbortSignal | undefined;
  /** How long to wait. Default: the store's `lockTimeoutMs` for a lock, and no limit for a message or a task. */
  timeoutMs?: number | undefined;
}

export function isSignal(value: unknown): boolean {
  return isObject(value) && typeof value.throwIfAborted === 'function';
}

/** Checks a call's options, and that its signal has not aborted. */
export function checkWait(options: WaitOptions): WaitOptions {
  const given: unknown = options;
  if (!isObject(given)) throw new TeamsError('INVALID_INPUT', `Options must be an object, not ${quote(given)}.`);
  const { signal, timeoutMs } = given;
  if (signal !== undefined && !isSignal(signal)) {
    throw new TeamsError('INVALID_INPUT', `signal must be an AbortSignal, not ${quote(signal)}.`);
  }
  options.signal?.throwIfAborted();
  return { signal: options.signal, timeoutMs: checkDuration(timeoutMs, 'timeoutMs') };
}

/** As `checkWait`, and refuses any key but the wait's own and `keys`: a misspelt `owner` would be an override. */
export function checkCall(options: WaitOptions, keys: readonly string[] = []): WaitOptions {
  const wait = checkWait(options);
  const known = [...keys, 'signal', 'timeoutMs'];
  const [stray] = Object.entries(options).find(([key, value]) => value !== undefined && !known.includes(key)) ?? [];
  if (stray === undefined) return wait;
  throw new TeamsError('INVALID_INPUT', `This call has no option ${quote(stray)}. It takes ${known.join(', ')}.`);
}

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

/** Says "let go of every lock and try again". It never reaches a user: `final` does, once the time is up. */
export class Retry extends Error {
  override readonly name = 'TeamsRetry';

  constructor(readonly final: TeamsError) {
    super(final.message);
  }
}

/** By name, since a store from the ESM build can serve a client from the CommonJS one. */
export function isRetry(error: unknown): error is Retry {
  return isObject(error) && error.name === 'TeamsRetry';
}

export function lockTimeout(path: string): TeamsError {
  const message = `Gave up waiting for the lock ${path}: another process keeps it. Try again, or raise lockTimeoutMs.`;
  return new TeamsError('LOCK_TIMEOUT', message, { path });
}
