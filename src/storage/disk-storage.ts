import fs from 'node:fs';
import { promisify } from 'node:util';
import type WriteFileAtomic from 'write-file-atomic';
import { errnoOf } from '../errors.js';
import { cleanUpAtExit } from '../platform/exit-cleanup.js';
import { isFolderSyncUnsupported, watchBlocksRename } from '../platform/file-system.js';
import { systemClock } from '../util/async/clock.js';
import { lazy } from '../util/lazy.js';
import { freeInBackground } from './write/background-close.js';
import { joined, lengthOf, partsOf, type Content } from './content.js';
import { watchOnDisk } from './watch/disk-watch.js';
import type { Step } from './driver.js';
import { FsStorage, type StorageOptions } from './fs-storage.js';
import { loadLockfile } from './lock-directory.js';
import { loadPrivateCopy } from './private-copy.js';
import { recursiveWatcher } from './watch/recursive-watch.js';
import type { Storage } from './storage.js';

const LARGEST_SYNC_WRITE = 4 * 1024 * 1024;
const loadWriteFileAtomic = lazy(() => loadPrivateCopy('write-file-atomic', 7) as typeof WriteFileAtomic | undefined);

const syncFile = (fd: number) => promisify(fs.fsync)(fd);

/** `path` is a temporary name, so a crash in the middle of this write harms nothing. */
async function writeNew(path: string, bytes: Content, mode: number | undefined, fsync: boolean): Promise<void> {
  const isLarge = lengthOf(bytes) > LARGEST_SYNC_WRITE;
  const writeFileAtomic = isLarge ? loadWriteFileAtomic() : undefined;
  if (writeFileAtomic) return writeFileAtomic(path, joined(bytes), { fsync, mode });
  // A small file is written synchronously. Only the sync, which waits for the disk, goes through the thread pool.
  const fd = fs.openSync(path, 'wx', mode);
  try {
    if (isLarge) await promisify(fs.writeFile)(fd, joined(bytes));
    else for (const part of partsOf(bytes)) fs.writeFileSync(fd, part);
    if (!fsync) return;
    const synced = syncFile(fd);
    // A lock comes next. In a new process, its package loads while the disk works.
    try {
      loadLockfile();
    } finally {
      await synced;
    }
  } finally {
    fs.closeSync(fd);
  }
}

async function syncFolder(path: string): Promise<void> {
  try {
    const fd = fs.openSync(path, 'r');
    await syncFile(fd).finally(() => fs.closeSync(fd));
  } catch (error) {
    // A folder that has been deleted needs no sync.
    if (errnoOf(error) !== 'ENOENT' && !isFolderSyncUnsupported(error)) throw error;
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
      syncFile: fsync ? syncFile : undefined,
      syncFolder: fsync ? syncFolder : undefined,
      freeInBackground,
      watchFolder: watchBlocksRename() ? recursiveWatcher(options.root) : watchOnDisk,
    },
    options,
  );
}
