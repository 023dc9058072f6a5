import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { TeamsWarning } from '../../errors.js';
import type { Io } from '../io.js';
import type { BeforeRetry, Staged } from '../types.js';
import { applyPermissions, permissionsFor } from './permissions.js';

/** Marks the temporary files that the SDK may remove. Claude Code's own, `x.json.tmp.*`, are left alone. */
export const TEMPORARY = '.tmp.sdk-';
const LEFTOVER_AGE_MS = 30_000;

function linkReplaced(path: string): TeamsWarning {
  const message = `${path} was a symbolic link, and is now a plain file. The SDK never writes through a link, so the link's target is unchanged and gets no more updates.`;
  return new TeamsWarning('SYMLINK_REPLACED', message, { path });
}

export async function stage(
  io: Io,
  path: string,
  bytes: Buffer,
  { source, warn }: { source: string | undefined; warn: (warning: TeamsWarning) => void },
): Promise<Staged> {
  const temporary = `${path}${TEMPORARY}${randomUUID().slice(-12)}`;
  let isThere = true;
  let replacesLink = false;
  const cancelCleanup = io.driver.cleanUpAtExit?.(() => io.fs.unlinkSync(temporary));
  const discard = async () => {
    if (!isThere) return;
    isThere = false;
    // If the file cannot be removed now, `removeLeftovers` removes it later.
    await io.run('remove', temporary, () => io.fs.unlinkSync(temporary)).catch(() => undefined);
    cancelCleanup?.();
  };
  try {
    await io.run('write', path, async () => {
      const replaced = io.fs.lstatSync(path, { throwIfNoEntry: false });
      replacesLink = replaced?.isSymbolicLink() ?? false;
      const permissions = permissionsFor(io.fs, path, replaced, source);
      await io.driver.writeNew(temporary, bytes, permissions.mode ?? permissions.widestMode);
      // write-file-atomic does not notice when only part of the bytes were written.
      const written = io.fs.statSync(temporary);
      if (written.size !== bytes.length)
        throw new Error(
          `only ${written.size} of ${bytes.length} bytes fit. Check the free space and the limit on file size.`,
        );
      applyPermissions(io.fs, temporary, written, permissions);
    });
  } catch (error) {
    await discard();
    throw error;
  }
  const commit = async (beforeRetry?: BeforeRetry) => {
    await io.run('rename', path, () => io.fs.renameSync(temporary, path), beforeRetry);
    isThere = false;
    cancelCleanup?.();
    if (replacesLink) warn(linkReplaced(path));
  };
  return { path, bytes, commit, discard };
}

/** Removes the temporary files of writers that crashed. Recent files stay, since their writer may still be running. */
export async function removeLeftovers(io: Io, folder: string): Promise<void> {
  const names = (await io.runIfThere('list', folder, () => io.fs.readdirSync(folder))) ?? [];
  for (const path of names.filter((name) => name.includes(TEMPORARY)).map((name) => join(folder, name))) {
    const stats = await io.stat(path);
    if (stats && io.clock.now() - stats.mtimeMs > LEFTOVER_AGE_MS) {
      await io.runIfThere('remove', path, () => io.fs.rmSync(path, { recursive: true, force: true }));
    }
  }
}
