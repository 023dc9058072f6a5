// What the SDK creates is as private as what it came from, and belongs to the owner of its folder. Otherwise a process
// run as root would leave files and folders that the user's Claude Code cannot write.

import { constants, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { errnoOf } from '../../errors.js';
import { HAS_FILE_PERMISSIONS, ownerForEntriesOf, type Owner } from '../../platform/file-system.js';
import type { SyncFs } from '../driver.js';

export interface Permissions {
  /** The exact mode. Without one, the umask decides, within `widestMode`. */
  mode: number | undefined;
  widestMode: number;
  owner: Owner | undefined;
}

const statIfThere = (fs: SyncFs, path: string) => fs.statSync(path, { throwIfNoEntry: false });

/** The widest mode for a new folder that keeps out everyone whom any of the `models` keeps out. */
function widestModeOf(models: (Stats | undefined)[]): number {
  let widest = 0o777;
  // Whoever may read a file may also enter a folder that is made for its content.
  for (const model of models)
    if (model) widest &= model.isFile() ? model.mode | ((model.mode & 0o444) >> 2) : model.mode;
  return widest | 0o700;
}

const statWithFolder = (fs: SyncFs, path: string | undefined) =>
  path === undefined ? [] : [statIfThere(fs, path), statIfThere(fs, dirname(path))];

/** A file named after a JSON file, such as `alice.json.corrupt-1`, holds that file's content. */
function namesakeOf(path: string): string | undefined {
  const name = /^(.+\.json)\./.exec(basename(path))?.[1];
  return name && join(dirname(path), name);
}

function changeIfAllowed(change: () => void): void {
  try {
    change();
  } catch (error) {
    // Only root can give a file away, and some mounts have no owners or modes.
    if (!['EPERM', 'EINVAL', 'ENOSYS', 'ENOTSUP'].includes(errnoOf(error) ?? '')) throw error;
  }
}

/** The permissions for new content at `path`. `replaced` is what lies there now, and `source` where the content is from. */
export function permissionsFor(
  fs: SyncFs,
  path: string,
  replaced: Stats | undefined,
  source = namesakeOf(path),
): Permissions {
  if (replaced?.isFile()) return { mode: replaced.mode & 0o777, widestMode: 0o777, owner: replaced };
  const folder = fs.statSync(dirname(path));
  const [model, modelFolder] = statWithFolder(fs, replaced?.isSymbolicLink() ? path : source);
  const owner = ownerForEntriesOf(folder);
  const widestMode = widestModeOf([folder, model, modelFolder]) & 0o666;
  // The group is the model's, because that is the group for which its mode was chosen.
  if (model) return { mode: widestMode, widestMode, owner: { uid: owner?.uid ?? -1, gid: model.gid } };
  return { mode: undefined, widestMode, owner };
}

/** Gives a file that was just written its permissions. `stats` are the file's. */
export function applyPermissions(fs: SyncFs, path: string, stats: Stats, permissions: Permissions): void {
  const { mode = stats.mode & permissions.widestMode, owner } = permissions;
  const isModeWrong = (stats.mode & 0o777) !== mode;
  const isOwnerWrong = owner && (![-1, stats.uid].includes(owner.uid) || owner.gid !== stats.gid);
  if (!HAS_FILE_PERMISSIONS || !(isModeWrong || isOwnerWrong)) return;
  // A link that someone has put in the file's place must not pass these changes on to its target.
  const fd = fs.openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW);
  try {
    if (isModeWrong) changeIfAllowed(() => fs.fchmodSync(fd, mode));
    if (isOwnerWrong) changeIfAllowed(() => fs.fchownSync(fd, owner.uid === -1 ? stats.uid : owner.uid, owner.gid));
  } finally {
    fs.closeSync(fd);
  }
}

/** Narrows an open file's mode to keep out whoever cannot read `source`. It fails if the mode may not be changed. */
export function makeAsPrivateAs(fs: SyncFs, fd: number, source: string): void {
  if (!HAS_FILE_PERMISSIONS) return;
  const { mode, gid } = fs.fstatSync(fd);
  const models = [...statWithFolder(fs, source), statIfThere(fs, dirname(dirname(source)))];
  const letsOthersIn = (model: Stats) => (model.mode & 0o004) !== 0;
  const letsGroupIn = (model: Stats) => (model.gid === gid ? (model.mode & 0o040) !== 0 : letsOthersIn(model));
  let allowed = 0o777;
  if (models.some((model) => model && !letsOthersIn(model))) allowed &= ~0o007;
  if (models.some((model) => model && !letsGroupIn(model))) allowed &= ~0o070;
  if ((mode & 0o777 & ~allowed) !== 0) fs.fchmodSync(fd, mode & allowed);
}

/** Makes one folder, and returns false if its name is taken. `source` is the file or folder whose content it will hold. */
export function tryMakeDirectory(fs: SyncFs, path: string, source?: string): boolean {
  const parent = fs.statSync(dirname(path));
  try {
    fs.mkdirSync(path, { mode: widestModeOf([parent, ...statWithFolder(fs, source)]) });
  } catch (error) {
    if (errnoOf(error) === 'EEXIST') return false;
    throw error;
  }
  const owner = ownerForEntriesOf(parent);
  if (owner) changeIfAllowed(() => fs.lchownSync(path, owner.uid, owner.gid));
  return true;
}
