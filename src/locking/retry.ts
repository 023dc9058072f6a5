import { TeamsError } from '../errors.js';
import { isObject } from '../util/objects.js';

/**
 * Tells the `Locker` to release every lock and try again. Users never see it: once the time is up, they get `final`.
 */
export class Retry extends Error {
  override readonly name = 'TeamsRetry';

  constructor(readonly final: TeamsError) {
    super(final.message);
  }
}

/** Compares the name and not the class, since a store from the ESM build can serve a client from the CommonJS build. */
export function isRetry(error: unknown): error is Retry {
  return isObject(error) && error.name === 'TeamsRetry';
}

export function lockTimeout(path: string): TeamsError {
  const message = `Gave up waiting for the lock ${path}: another process keeps it.`;
  return new TeamsError('LOCK_TIMEOUT', message, { path, hint: 'Try again, or raise lockTimeoutMs.' });
}
