import fs from 'node:fs';
import { promisify } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import { errnoOf } from '../errors.js';
import { cleanUpAtExit } from '../platform/exit-cleanup.js';
import { isFolderSyncUnsupported, watchBlocksRename } from '../platform/file-system.js';
import { systemClock } from '../util/async/clock.js';
import { Storage, type StorageOptions } from './storage.js';
import { watchOnDisk } from './watch/disk-watch.js';
import type { Step } from './driver.js';
import { recursiveWatcher } from './watch/recursive-watch.js';

const syncFile = (fd: number) => promisify(fs.fsync)(fd);

/** `path` is a temporary name, so a crash in the middle of this write harms nothing. */
function writeNew(path: string, bytes: Buffer, mode: number | undefined, fsync: boolean): Promise<void> | void {
  // The mode is only for creating the file. The package's own chmod would follow a link, and fail on some mounts.
  const options = { fsync, mode, tmpfileCreated: () => void (options.mode = undefined) };
  // Only a write that waits for the disk is worth the trips through the thread pool.
  if (fsync) return writeFileAtomic(path, bytes, options);
  writeFileAtomic.sync(path, bytes, options);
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
  return new Storage(
    {
      fs,
      clock: systemClock,
      step,
      hasChangeTimes: true,
      writeNew: (path, bytes, mode) => writeNew(path, bytes, mode, fsync),
      cleanUpAtExit,
      syncFile: fsync ? syncFile : undefined,
      syncFolder: fsync ? syncFolder : undefined,
      watchFolder: watchBlocksRename() ? recursiveWatcher(options.root) : watchOnDisk,
    },
    options,
  );
}
