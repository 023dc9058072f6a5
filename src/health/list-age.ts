import { join } from 'node:path';
import type { Files } from '../files/open-files.js';

/** A task list with no team counts as abandoned once it is untouched for this long. */
export const ABANDONED_AFTER_MS = 30 * 24 * 3_600_000;

/**
 * When a file, or a folder or one of its entries, last changed. Claude Code writes tasks in place, which the folder's own
 * time does not show. The paths in `ignored` do not count.
 */
export async function lastTouched({ storage }: Files, path: string, ignored: string[] = []): Promise<number> {
  const info = await storage.stat(path);
  let latest = info && !ignored.includes(path) ? info.modifiedAt : -Infinity;
  for (const name of (info?.kind === 'folder' && (await storage.list(path))) || []) {
    const entry = join(path, name);
    if (!ignored.includes(entry)) latest = Math.max(latest, (await storage.stat(entry))?.modifiedAt ?? -Infinity);
  }
  return latest;
}
