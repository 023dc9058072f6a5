import { realpathSync, watch } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { watchOnDisk } from './disk-watch.js';
import type { Driver, FolderListener } from '../driver.js';

/**
 * Watches folders without opening any below `teams/` or `tasks/`. Windows refuses to rename a folder while one inside it
 * is open, and both the SDK and Claude Code delete a team by renaming it. So each folder directly under the root gets one
 * recursive watch, which serves the folders below it. `WatchTree` watches every folder's parents, so that watch exists.
 */
export function recursiveWatcher(root: string): Driver['watchFolder'] {
  const keyOf = (folder: string) => relative(root, folder).toLowerCase();
  const listeners = new Map<string, Set<FolderListener>>();

  const dispatch = (top: string, event: string, name: string | null) => {
    if (name) {
      const ofFolder = listeners.get(keyOf(dirname(join(top, name)))) ?? [];
      for (const listener of [...ofFolder]) listener(basename(name), event === 'rename');
      return;
    }
    // An event with no name means that the system dropped events, so anything may have changed.
    for (const listener of [...listeners.values()].flatMap((each) => [...each])) listener(undefined, false);
  };

  const watchTop = (top: string) =>
    watch(realpathSync.native(top), { persistent: false, recursive: true }, (event, name) =>
      dispatch(top, event, name),
    ).on('error', () => undefined);

  return async (folder, listener) => {
    const key = keyOf(folder);
    // The root is not watched recursively, since Claude Code writes its transcripts there too.
    if (key === '') return watchOnDisk(folder, listener);
    const watcher = key.includes(sep) ? undefined : watchTop(folder);
    const ofFolder = listeners.get(key) ?? new Set();
    listeners.set(key, ofFolder.add(listener));
    return () => {
      watcher?.close();
      if (ofFolder.delete(listener) && ofFolder.size === 0) listeners.delete(key);
    };
  };
}
