import type * as NodeFs from 'node:fs';
import { systemClock, type Clock } from '../util/async/clock.js';
import type { Step, SyncFs } from './driver.js';
import { Storage, type StorageOptions } from './storage.js';

/** What the memory storage needs of a memfs `fs`. It is passed in, so that only the testing kit loads memfs. */
export type MemoryFs = SyncFs & Pick<typeof NodeFs, 'watch' | 'writeFileSync'>;

export interface MemoryOptions {
  fs: MemoryFs;
  clock?: Clock;
  step?: Step;
}

// memfs takes file times from the global `Date`, even when a test has faked it. This clock does the same, so that the
// age of a lock comes out right.
export const memoryClock: Clock = { ...systemClock, now: () => Date.now() };

export function memoryStorage({ fs, clock = memoryClock, step }: MemoryOptions, options: StorageOptions): Storage {
  return new Storage(
    {
      fs,
      clock,
      step,
      hasChangeTimes: false,
      writeNew: (path, bytes, mode) => fs.writeFileSync(path, bytes, mode === undefined ? undefined : { mode }),
      watchFolder(path, listener) {
        // memfs calls back from inside the write, when the file is not whole yet.
        const watcher = fs.watch(path, { persistent: false }, (event, name) => {
          void Promise.resolve().then(() => listener(name || undefined, event === 'rename'));
        });
        return Promise.resolve(() => watcher.close());
      },
    },
    options,
  );
}
