import { TeamsError } from '../errors.js';
import { isObject } from '../util/objects.js';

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
  const message = `Gave up waiting for the lock ${path}: another process keeps it.`;
  return new TeamsError('LOCK_TIMEOUT', message, { path, hint: 'Try again, or raise lockTimeoutMs.' });
}
