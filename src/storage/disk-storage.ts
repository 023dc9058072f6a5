import fs from 'node:fs';
import { promisify } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import { errnoOf } from '../errors.js';
import {
  CAN_REPLACE_OPEN_FILE,
  FILE_SYNC_FLAGS,
  foreignOwnerOf,
  isFolderSyncUnsupported,
} from '../platform/file-system.js';
import { systemClock } from '../util/clock.js';
import { watchOnDisk } from './disk-watch.js';
import type { Step } from './driver.js';
import { FsStorage, type StorageOptions } from './fs-storage.js';
import type { Storage } from './storage.js';

const LARGEST_SYNC_WRITE = 4 * 1024 * 1024;
const MOST_DEFERRED = 8;
let deferred = 0;

async function sync(path: string, flags: string): Promise<void> {
  const fd = fs.openSync(path, flags);
  try {
    await promisify(fs.fsync)(fd);
  } finally {
    fs.closeSync(fd);
  }
}

async function writeNew(path: string, bytes: Buffer, like: fs.Stats | undefined, fsync: boolean): Promise<void> {
  // A root process must not take a user's file away from that user's Claude Code.
  const chown = like && foreignOwnerOf(like);
  // A fresh object each time, because write-file-atomic writes to it.
  const options = { fsync, mode: like?.mode, chown };
  // Its async form takes ten trips through the thread pool, so a small write makes only the one that waits for the disk.
  if (bytes.length > LARGEST_SYNC_WRITE) return writeFileAtomic(path, bytes, options);
  writeFileAtomic.sync(path, bytes, { ...options, fsync: false });
  if (fsync) await sync(path, FILE_SYNC_FLAGS);
}

async function syncFolder(path: string): Promise<void> {
  try {
    await sync(path, 'r');
  } catch (error) {
    // A folder that has been deleted needs no sync.
    if (errnoOf(error) !== 'ENOENT' && !isFolderSyncUnsupported(error)) throw error;
  }
}

/**
 * Freeing a file's blocks is most of what replacing it costs, and falls to whoever lets go of it last. With the file
 * open, that is a thread in the background and not the holder of the lock.
 */
function freeInBackground(path: string, action: () => void): void {
  let fd: number | undefined;
  try {
    if (CAN_REPLACE_OPEN_FILE && deferred < MOST_DEFERRED)
      fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  } catch {
    // There is nothing to free, or the action pays for it.
  }
  try {
    action();
  } finally {
    if (fd !== undefined) {
      deferred++;
      fs.close(fd, () => deferred--);
    }
  }
}

export function diskStorage({ fsync, step }: { fsync: boolean; step?: Step }, options: StorageOptions): Storage {
  return new FsStorage(
    {
      fs,
      clock: systemClock,
      step,
      hasChangeTimes: true,
      writeNew: (path, bytes, like) => writeNew(path, bytes, like, fsync),
      syncFolder: fsync ? syncFolder : undefined,
      freeInBackground,
      watchFolder: watchOnDisk,
    },
    options,
  );
}
