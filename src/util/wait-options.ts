import { TeamsError } from '../errors.js';
import { checkDuration, checkKeys } from './check-input.js';
import { isObject } from './objects.js';
import { quote } from './text.js';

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

/** Checks a call's options, and that its signal has not aborted. `keys` are those that it takes beside the wait's. */
export function checkCall(options: WaitOptions, keys: readonly string[] = []): WaitOptions {
  const given: unknown = options;
  if (!isObject(given)) throw new TeamsError('INVALID_INPUT', `Options must be an object, not ${quote(given)}.`);
  checkKeys(given, [...keys, 'signal', 'timeoutMs'], 'options');
  const { signal, timeoutMs } = given;
  if (signal !== undefined && !isSignal(signal)) {
    throw new TeamsError('INVALID_INPUT', `signal must be an AbortSignal, not ${quote(signal)}.`);
  }
  options.signal?.throwIfAborted();
  return { signal: options.signal, timeoutMs: checkDuration(timeoutMs, 'timeoutMs') };
}
