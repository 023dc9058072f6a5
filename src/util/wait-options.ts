import { TeamsError, TeamsWarning } from '../errors.js';
import { checkDuration } from './check-input.js';
import { nearNames } from './near-names.js';
import { isObject, type JsonObject } from './objects.js';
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

function unknownKeys(options: object, known: readonly string[]): string[] {
  return Object.keys(options).filter((key) => (options as JsonObject)[key] !== undefined && !known.includes(key));
}

/** Warns of each key that `what`, such as "TaskQueue", ignores. It is for options that a release accepted with any key. */
export function warnOfUnknownOptions(
  warn: (warning: TeamsWarning) => void,
  options: unknown,
  knownKeys: readonly string[],
  what: string,
): void {
  for (const key of isObject(options) ? unknownKeys(options, knownKeys) : []) {
    const near = nearNames(key, knownKeys);
    const hint =
      near.length > 0 ? `Did you mean ${near.map(quote).join(' or ')}?` : `It takes ${knownKeys.join(', ')}.`;
    warn(new TeamsWarning('UNKNOWN_OPTION', `${what} has no option ${quote(key)}, and ignores it.`, { hint }));
  }
}

/** As `checkWait`, and refuses any key but the wait's own and `keys`: a misspelt `owner` would be an override. */
export function checkCall(options: WaitOptions, keys: readonly string[] = []): WaitOptions {
  const wait = checkWait(options);
  if (Object.keys(options).length === 0) return wait;
  const known = [...keys, 'signal', 'timeoutMs'];
  const [stray] = unknownKeys(options, known);
  if (stray === undefined) return wait;
  throw new TeamsError('INVALID_INPUT', `This call has no option ${quote(stray)}. It takes ${known.join(', ')}.`);
}
