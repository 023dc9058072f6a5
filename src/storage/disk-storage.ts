import fs from 'node:fs';
import { promisify } from 'node:util';
import type WriteFileAtomic from 'write-file-atomic';
import { errnoOf } from '../errors.js';
import { cleanUpAtExit } from '../platform/exit-cleanup.js';
import {
  CAN_REPLACE_OPEN_FILE,
  FILE_SYNC_FLAGS,
  isFolderSyncUnsupported,
  watchBlocksRename,
} from '../platform/file-system.js';
import { systemClock } from '../util/clock.js';
import { watchOnDisk } from './disk-watch.js';
import type { Step } from './driver.js';
import { FsStorage, type StorageOptions } from './fs-storage.js';
import { loadPrivateCopy } from './private-copy.js';
import { recursiveWatcher } from './recursive-watch.js';
import type { Storage } from './storage.js';

const LARGEST_SYNC_WRITE = 4 * 1024 * 1024;
const MOST_PENDING_CLOSES = 8;
let pendingCloses = 0;
let loaded: { writeFileAtomic: typeof WriteFileAtomic | undefined } | undefined;

async function sync(path: string, flags: string): Promise<void> {
  const fd = fs.openSync(path, flags);
  try {
    await promisify(fs.fsync)(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** For a bundled program, which has no write-file-atomic. It is as safe, because `path` is a temporary name. */
async function writeInPlace(path: string, bytes: Buffer, mode: number | undefined, fsync: boolean): Promise<void> {
  if (bytes.length > LARGEST_SYNC_WRITE) await fs.promises.writeFile(path, bytes, { mode, flag: 'wx' });
  else fs.writeFileSync(path, bytes, { mode, flag: 'wx' });
  if (mode !== undefined) fs.chmodSync(path, mode);
  if (fsync) await sync(path, FILE_SYNC_FLAGS);
}

async function writeNew(path: string, bytes: Buffer, mode: number | undefined, fsync: boolean): Promise<void> {
  loaded ??= { writeFileAtomic: loadPrivateCopy('write-file-atomic', 7) as typeof WriteFileAtomic | undefined };
  const { writeFileAtomic } = loaded;
  if (!writeFileAtomic) return writeInPlace(path, bytes, mode, fsync);
  // The options are made anew for each write, because write-file-atomic changes the object.
  const options = { fsync, mode };
  // The async form of write-file-atomic takes ten trips through the thread pool. A small file is therefore written
  // synchronously, and only the sync, which waits for the disk, goes through the pool.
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
 * Most of the cost of replacing a file is freeing its blocks, which happens when the last reference to the file goes.
 * Keeping the file open during `action` moves that cost from the holder of the lock to a background thread.
 */
function freeInBackground(path: string, action: () => void): void {
  let fd: number | undefined;
  try {
    if (CAN_REPLACE_OPEN_FILE && pendingCloses < MOST_PENDING_CLOSES)
      fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  } catch {
    // Either there is no file to free, or `action` frees it in the foreground.
  }
  try {
    action();
  } finally {
    if (fd !== undefined) {
      pendingCloses++;
      fs.close(fd, () => pendingCloses--);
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
      writeNew: (path, bytes, mode) => writeNew(path, bytes, mode, fsync),
      cleanUpAtExit,
      syncFile: fsync ? (fd) => promisify(fs.fsync)(fd) : undefined,
      syncFolder: fsync ? syncFolder : undefined,
      freeInBackground,
      watchFolder: watchBlocksRename() ? recursiveWatcher(options.root) : watchOnDisk,
    },
    options,
  );
}
