import { statSync } from 'node:fs';
import type { Stats } from 'node:fs';
import { errnoOf } from '../errors.js';
import { belongsToAnotherUser } from './user-id.js';

const isWindows = process.platform === 'win32';

/** How to open a file for `fsync`. Windows syncs only a file open for writing; elsewhere the file may be read-only. */
export const FILE_SYNC_FLAGS = isWindows ? 'r+' : 'r';

/** Whether a file can be replaced or removed while this process has it open. */
export const CAN_REPLACE_OPEN_FILE = !isWindows;

/** Whether syncing a folder failed because it is not supported, as on Windows and on some mounts. */
export function isFolderSyncUnsupported(error: unknown): boolean {
  return ['EISDIR', 'EINVAL', 'EPERM', 'ENOTSUP'].includes(errnoOf(error) ?? '');
}

/** Whether a rename may succeed later. Windows refuses to replace a file that a reader or a virus scanner has open. */
export function mayBeFileInUse(error: unknown): boolean {
  return ['EPERM', 'EBUSY', 'EACCES'].includes(errnoOf(error) ?? '');
}

/** Whether files have POSIX owners and modes. */
export const HAS_FILE_PERMISSIONS = !isWindows;

export interface Owner {
  uid: number;
  gid: number;
}

const STICKY_BIT = 0o1000;

/** Whom to give a new entry of a folder to, unless that is this process's user. In a folder like /tmp, all keep their own. */
export function ownerForEntriesOf(folder: Stats): Owner | undefined {
  return belongsToAnotherUser(folder) && (folder.mode & STICKY_BIT) === 0 ? folder : undefined;
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
