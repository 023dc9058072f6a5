import nodeFs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf, TeamsError } from '../errors.js';
import { diskStorage } from '../storage/disk-storage.js';
import type { Step } from '../storage/driver.js';
import { memoryClock, memoryStorage } from '../storage/memory-storage.js';
import type { Storage, StorageOptions } from '../storage/storage.js';
import { systemClock, timerOn, type Clock } from '../util/async/clock.js';
import type { Scheduler } from './scheduler.js';

/** `node:fs`, or a memfs `fs` in its shape. */
export type FileSystem = typeof nodeFs;

/** Where a fake team lives: its files, its time, and the order in which its writers take turns. */
export interface FakeEnvironment {
  fs: FileSystem;
  root: string;
  clock: Clock;
  scheduler?: Scheduler | undefined;
  storage(step: Step, options: StorageOptions, clock?: Clock): Storage;
  dispose(): void;
}

async function newVolume(): Promise<FileSystem> {
  try {
    const { memfs } = await import('memfs');
    return memfs().fs as unknown as FileSystem;
  } catch (cause) {
    const message =
      'A fake team in memory needs the package memfs. Run `npm install --save-dev memfs`, or pass `onDisk: true`. ' +
      `(${messageOf(cause).split('\n')[0] ?? ''})`;
    throw new TeamsError('IO_ERROR', message, { cause });
  }
}

/**
 * Makes memfs take file times from `clock` and not from `Date`, so that the age of a lock or of a torn file is measured
 * in the scheduler's time.
 */
function takeFileTimesFrom(clock: Clock, fs: FileSystem): void {
  const { mkdirSync, writeFileSync } = fs;
  const stamp = (path: nodeFs.PathOrFileDescriptor) => {
    const now = new Date(clock.now());
    if (typeof path === 'number') fs.futimesSync(path, now, now);
    else fs.utimesSync(path, now, now);
  };
  fs.mkdirSync = (path, options) => {
    const made = mkdirSync(path, options);
    stamp(path);
    return made;
  };
  fs.writeFileSync = (path, data, options) => {
    writeFileSync(path, data, options);
    stamp(path);
  };
}

export async function memoryEnvironment(scheduler?: Scheduler, fakeTimers = false): Promise<FakeEnvironment> {
  const fs = await newVolume();
  const clock = scheduler ?? (fakeTimers ? { ...memoryClock, waitTimer: timerOn(() => globalThis) } : memoryClock);
  if (scheduler) takeFileTimesFrom(scheduler, fs);
  return {
    fs,
    root: resolve('/fake-claude'),
    clock,
    scheduler,
    storage: (step, options, own = clock) => memoryStorage({ fs, clock: own, step }, options),
    dispose: () => undefined,
  };
}

/**
 * An environment on disk. Without `folder` it uses a temporary folder, which is removed at the end. A folder that the
 * user gave is never removed.
 */
export function diskEnvironment(folder: string | undefined): FakeEnvironment {
  const root = resolve(folder ?? nodeFs.realpathSync(nodeFs.mkdtempSync(join(tmpdir(), 'fake-team-'))));
  return {
    fs: nodeFs,
    root,
    clock: systemClock,
    storage: (step, options) => diskStorage({ fsync: false, step }, options),
    dispose() {
      if (folder === undefined) nodeFs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
