import { isInUseOnWindows, mayBeFileInUse } from '../platform/file-system.js';
import type { Operation } from './driver.js';

// A read waits less than a change, because every poll of a file that this user may not read takes this long.
const SHORT_MS = 250;
// A change may hold a lock meanwhile, which other processes are waiting for.
const LONG_MS = 2000;

/** Windows refuses these while another program has the file open. The operations left out are not safe to repeat. */
const ON_WINDOWS: Partial<Record<Operation, number>> = {
  stat: SHORT_MS,
  read: SHORT_MS,
  list: SHORT_MS,
  mkdir: LONG_MS,
  rename: LONG_MS,
  remove: LONG_MS,
  lock: LONG_MS,
  'check-lock': LONG_MS,
  unlock: LONG_MS,
};

/** For how many milliseconds an operation that failed with `error` is tried again. */
export function patienceFor(operation: Operation, error: unknown): number {
  if (isInUseOnWindows(error)) return ON_WINDOWS[operation] ?? 0;
  // Other systems refuse a rename in the same way on a Windows mount. That is rarely the cause, so the wait is short.
  return operation === 'rename' && mayBeFileInUse(error) ? SHORT_MS : 0;
}
