import { join } from 'node:path';
import type { TaskFolder } from '../files/tasks/task-folder.js';

/** A task list with no team counts as abandoned once it is untouched for this long. */
export const ABANDONED_AFTER_MS = 30 * 24 * 3_600_000;

/** When a task list last changed. Claude Code writes tasks in place, which the folder's own time does not show. */
export async function lastChangeOf({ path, context: { storage } }: TaskFolder): Promise<number | undefined> {
  let latest = (await storage.stat(path))?.modifiedAt;
  if (latest === undefined) return undefined;
  for (const name of (await storage.list(path)) ?? [])
    latest = Math.max(latest, (await storage.stat(join(path, name)))?.modifiedAt ?? 0);
  return latest;
}
