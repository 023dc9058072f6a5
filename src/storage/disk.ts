import fs from 'node:fs';
import { open } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';
import { errnoOf } from '../errors.js';
import { systemClock } from './clock.js';
import { watchOnDisk } from './disk-watch.js';
import type { Step } from './driver.js';
import { FsStorage, type StorageOptions } from './fs-storage.js';
import type { Storage } from './storage.js';

const LARGEST_SYNC_WRITE = 4 * 1024 * 1024;

function writeNew(path: string, bytes: Buffer, like: fs.Stats | undefined, fsync: boolean): Promise<void> | undefined {
  // A root process must not take a user's file away from that user's Claude Code.
  const chown = like && like.uid !== process.getuid?.() ? { uid: like.uid, gid: like.gid } : undefined;
  // A fresh object each time, because write-file-atomic writes to it.
  const options = { fsync, mode: like?.mode, chown };
  if (fsync || bytes.length > LARGEST_SYNC_WRITE) return writeFileAtomic(path, bytes, options);
  writeFileAtomic.sync(path, bytes, options);
  return undefined;
}

async function syncFolder(path: string): Promise<void> {
  try {
    const folder = await open(path, 'r');
    await folder.sync().finally(() => folder.close());
  } catch (error) {
    // Windows and some mounts cannot sync a folder, and a deleted one needs none.
    if (!['ENOENT', 'EISDIR', 'EINVAL', 'EPERM', 'ENOTSUP'].includes(errnoOf(error) ?? '')) throw error;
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
      watchFolder: watchOnDisk,
    },
    options,
  );
}
