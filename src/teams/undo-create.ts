import { basename, join } from 'node:path';
import { messageOf, TeamsWarning } from '../errors.js';
import type { Files } from '../files/open-files.js';
import { lockOf } from '../protocol/paths.js';

/** Runs `work` unless someone else holds the lock. On a full disk no one can take a lock, so it then runs without. */
async function unlessLocked({ storage }: Files, path: string, work: () => Promise<void>): Promise<void> {
  const lock = await storage.tryLock(path).catch(() => 'impossible' as const);
  if (!lock) return;
  try {
    await work();
  } finally {
    if (lock !== 'impossible') await lock.release();
  }
}

/** Notes which of a team's folders are missing, and returns a function that removes those again after a failed create. */
export async function prepareUndo(files: Files, team: string): Promise<() => Promise<void>> {
  const { storage, paths, taskFolders, warn } = files;
  const list = taskFolders.at(team);
  const configLock = lockOf(paths.config(team));
  const missing = new Set<string>();
  for (const folder of [list.path, paths.inboxes(team), paths.team(team)]) {
    if (!(await storage.stat(folder))) missing.add(folder);
  }
  /** A folder stays if anyone has put more than `own` into it meanwhile. */
  const removeIfNew = async (folder: string, own: string[] = []) => {
    const names = missing.has(folder) ? await storage.list(folder) : undefined;
    if (names?.every((name) => own.some((path) => basename(path) === name))) await storage.removeFolder(folder);
  };
  const undo = async () => {
    if (await storage.stat(paths.config(team))) return;
    if (missing.has(list.path))
      await unlessLocked(files, list.lock, () => removeIfNew(list.path, [list.lock, join(list.path, '.lock')]));
    await removeIfNew(paths.inboxes(team));
    await removeIfNew(paths.team(team), [configLock]);
  };
  return async () => {
    if (missing.size === 0) return;
    await unlessLocked(files, configLock, undo).catch((cause: unknown) => {
      const message = `Could not remove the folders of a team that was not created: ${messageOf(cause)}`;
      warn(new TeamsWarning('CLEANUP_FAILED', message, { cause, path: paths.team(team), team }));
    });
  };
}
