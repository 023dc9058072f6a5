import { isTeamsError } from '../errors.js';
import { isInUseOnWindows } from '../platform/file-system.js';
import { sleep, type Clock } from '../util/async/clock.js';

/** How long a change waits for a file that is in use. It may hold a lock meanwhile, which others are waiting for. */
export const CHANGE_PATIENCE_MS = 2000;
const LONGEST_PAUSE_MS = 32;

/** Runs before a change is tried again, and throws to stop it. A lock may have been lost during the pause. */
export type BeforeRetry = () => Promise<void>;

export function pauseAfterRefusal(clock: Clock, tries: number): Promise<void> {
  return sleep(clock, Math.min(2 ** tries, LONGEST_PAUSE_MS));
}

/** Repeats a change for as long as Windows refuses it because another program has the file open. */
export async function whileInUse<T>(clock: Clock, change: () => Promise<T>, beforeRetry?: BeforeRetry): Promise<T> {
  let deadline: number | undefined;
  for (let tries = 1; ; tries++) {
    try {
      return await change();
    } catch (error) {
      if (!isTeamsError(error) || !isInUseOnWindows(error.cause)) throw error;
      deadline ??= clock.elapsed() + CHANGE_PATIENCE_MS;
      if (clock.elapsed() >= deadline) throw error;
    }
    await pauseAfterRefusal(clock, tries);
    await beforeRetry?.();
  }
}
