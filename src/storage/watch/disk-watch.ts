import { realpathSync, watch } from 'node:fs';
import { basename, resolve } from 'node:path';
import chokidar from 'chokidar';
import type { FolderListener } from '../driver.js';

/** Watches the entries of one folder, and resolves to a function that stops watching. */
export async function watchOnDisk(folder: string, listener: FolderListener): Promise<() => Promise<void> | void> {
  const path = realpathSync(folder);
  const onEvent = (event: string, name: string | null) =>
    listener(name ? basename(name) : undefined, event === 'rename');
  // This variable, which is set for other tools, overrides chokidar's options and ends its raw events.
  if (process.env.CHOKIDAR_USEPOLLING !== undefined) {
    const plain = watch(path, { persistent: false }, onEvent).on('error', () => undefined);
    return () => plain.close();
  }
  // Only the raw events are used: chokidar's own are throttled by 50 ms and more, and need a stat of every entry.
  const watcher = chokidar.watch(path, {
    depth: 0,
    ignoreInitial: true,
    persistent: false,
    ignored: (candidate) => resolve(candidate) !== path,
  });
  watcher.on('raw', onEvent);
  await new Promise<void>((done) => {
    watcher.once('ready', done);
    // The system may have run out of watches, for example. Polling still finds every change.
    watcher.on('error', () => done());
  });
  return () => watcher.close();
}
