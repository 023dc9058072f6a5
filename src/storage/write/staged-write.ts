import { randomUUID } from 'node:crypto';
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { isTeamsError, TeamsWarning } from '../../errors.js';
import { isInUseOnWindows, mayBeFileInUse } from '../../platform/file-system.js';
import { lengthOf, type Content } from '../content.js';
import type { Io } from '../io.js';
import { applyPermissions, permissionsFor } from './permissions.js';
import { rewriteEnd, shortWrite } from './rewrite-end.js';
import type { Amendable } from '../storage.js';
import { pauseAfterRefusal, whileInUse, type BeforeRetry } from '../while-in-use.js';

/** Marks the temporary files that the SDK may remove. Claude Code's own, `x.json.tmp.*`, are left alone. */
export const TEMPORARY = '.tmp.sdk-';
const LEFTOVER_AGE_MS = 30_000;
const RENAME_TRIES = 6;

export async function rename(io: Io, from: string, to: string, beforeRetry?: BeforeRetry): Promise<void> {
  const once = () => io.run('rename', to, () => io.driver.freeInBackground(to, () => io.fs.renameSync(from, to)));
  for (let tries = 1; ; tries++) {
    try {
      await whileInUse(io.clock, once, beforeRetry);
      return;
    } catch (error) {
      // Other systems refuse in the same way on a Windows mount. There it is rarely the cause, so the wait is short.
      const isTransient = isTeamsError(error) && mayBeFileInUse(error.cause) && !isInUseOnWindows(error.cause);
      if (!isTransient || tries === RENAME_TRIES) throw error;
      await pauseAfterRefusal(io.clock, tries);
    }
  }
}

function linkReplaced(path: string): TeamsWarning {
  const message = `${path} was a symbolic link, and is now a plain file. The SDK never writes through a link, so the link's target is unchanged and gets no more updates.`;
  return new TeamsWarning('SYMLINK_REPLACED', message, { path });
}

export async function stage(
  io: Io,
  path: string,
  bytes: Content,
  { source, warn }: { source: string | undefined; warn: (warning: TeamsWarning) => void },
): Promise<Amendable> {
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
  let stats: Stats;
  try {
    stats = await io.run('write', path, async () => {
      const replaced = io.fs.lstatSync(path, { throwIfNoEntry: false });
      replacesLink = replaced?.isSymbolicLink() ?? false;
      const permissions = permissionsFor(io.fs, path, replaced, source);
      await io.driver.writeNew(temporary, bytes, permissions.mode ?? permissions.widestMode);
      // write-file-atomic does not notice when only part of the bytes were written.
      const written = io.fs.statSync(temporary);
      if (written.size !== lengthOf(bytes)) throw shortWrite(written.size, lengthOf(bytes));
      applyPermissions(io.fs, temporary, written, permissions);
      return written;
    });
  } catch (error) {
    await discard();
    throw error;
  }
  const commit = async (beforeRetry?: BeforeRetry) => {
    await rename(io, temporary, path, beforeRetry);
    isThere = false;
    cancelCleanup?.();
    if (replacesLink) warn(linkReplaced(path));
  };
  const amend = async (next: Content) => {
    const isAmended = await io.run('write', path, () => rewriteEnd(io, temporary, stats, bytes, next));
    return isAmended ? { path, bytes: next, commit, discard } : undefined;
  };
  return { path, bytes, commit, discard, amend };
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
