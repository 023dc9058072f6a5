import { realpathSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { FolderListener } from './driver.js';

/** Watches the entries of one folder, and resolves to a way to stop. */
export async function watchOnDisk(folder: string, listener: FolderListener): Promise<() => Promise<void>> {
  // Loaded here, so that a program that only sends does not pay for it.
  const { watch } = await import('chokidar');
  const path = realpathSync(folder);
  // Only the raw events are used: chokidar's own are throttled by 50 ms and more, and need a stat of every entry.
  const watcher = watch(path, {
    depth: 0,
    ignoreInitial: true,
    persistent: false,
    ignored: (candidate) => resolve(candidate) !== path,
  });
  watcher.on('raw', (event, name) => listener(name ? basename(name) : undefined, event === 'rename'));
  await new Promise<void>((done) => {
    watcher.once('ready', done);
    // Out of watches, say. The safety poll still finds every change.
    watcher.on('error', () => done());
  });
  return () => watcher.close();
}
