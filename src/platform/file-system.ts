import { realpathSync, statSync } from 'node:fs';
import type { Stats } from 'node:fs';
import { resolve } from 'node:path';
import { errnoOf, TeamsError } from '../errors.js';
import { quote } from '../util/text.js';
import { belongsToAnotherUser } from './identity/user-id.js';

const isWindows = () => process.platform === 'win32';

/** Whether syncing a folder failed because it is not supported, as on Windows and on some mounts. */
export function isFolderSyncUnsupported(error: unknown): boolean {
  return ['EISDIR', 'EINVAL', 'EPERM', 'ENOTSUP'].includes(errnoOf(error) ?? '');
}

/** Whether a rename may succeed later. Windows refuses to replace a file that a reader or a virus scanner has open. */
export function mayBeFileInUse(error: unknown): boolean {
  return ['EPERM', 'EBUSY', 'EACCES'].includes(errnoOf(error) ?? '');
}

/**
 * Whether Windows refused a call that may succeed soon: the file is open in another program, or is being removed. A
 * lasting lack of permission has the same codes. A folder is not empty while a removed entry of it is still open.
 */
export function isInUseOnWindows(error: unknown): boolean {
  return isWindows() && (mayBeFileInUse(error) || errnoOf(error) === 'ENOTEMPTY');
}

/** Whether watching a folder keeps the folders above it from being renamed. */
export const watchBlocksRename = isWindows;

/** Whether Windows keeps this name for a device. Most programs there cannot open or delete a file of that name. */
export function isDeviceName(name: string): boolean {
  return isWindows() && /^(?:con|prn|aux|nul|com[1-9]|lpt[1-9])$/i.test(name);
}

export function refuseDeviceName(name: string, what: 'team' | 'member' | 'task list'): void {
  if (!isDeviceName(name)) return;
  throw new TeamsError('INVALID_NAME', `${quote(name)} cannot name a new ${what}: Windows keeps it for a device.`, {
    hint: 'Pick another name.',
  });
}

/** One spelling for all paths of a file, to compare them by. The system's own `realpath` also corrects their case. */
export function comparablePath(path: string): string {
  let real: string;
  try {
    real = realpathSync.native(path);
  } catch {
    real = resolve(path);
  }
  return isWindows() ? real.toLowerCase() : real;
}

/** Whether files have POSIX owners and modes. */
export const HAS_FILE_PERMISSIONS = !isWindows();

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
