import { basename, dirname } from 'node:path';
import type { FolderListener } from './driver.js';
import { identityOf, type Io } from './io.js';
import type { Watch } from './storage.js';

const MISSING_ROOT_POLL_MS = 250;

/** One watched folder. It listens to its parent, which is how it learns that it was made, removed or replaced. */
class WatchedFolder {
  readonly listeners = new Set<FolderListener>();
  /** The last change to the watch that was asked for. They run one at a time. */
  settled: Promise<void>;
  private readonly parent: Watch | undefined;
  private identity: string | undefined;
  private stop: (() => Promise<void> | void) | undefined;
  private cancelPoll: (() => void) | undefined;

  constructor(
    private readonly io: Io,
    private readonly path: string,
    watchParent: ((listener: FolderListener) => Watch) | undefined,
  ) {
    this.parent = watchParent?.((name, moved) => {
      if (name === undefined || name === basename(path)) void this.renew(moved);
    });
    this.settled = this.parent?.ready ?? Promise.resolve();
  }

  async check(): Promise<void> {
    await this.parent?.check();
    await this.renew(false);
  }

  /** `force` is for a folder that came or went: its successor can have the same inode and the same birth time. */
  renew(force: boolean): Promise<void> {
    this.settled = this.settled.then(() => this.rearm(force));
    return this.settled;
  }

  async close(): Promise<void> {
    await this.renew(true);
    await this.parent?.close();
  }

  private currentIdentity(): string | undefined {
    try {
      const stats = this.listeners.size > 0 ? this.io.fs.statSync(this.path, { throwIfNoEntry: false }) : undefined;
      return stats?.isDirectory() ? identityOf(stats) : undefined;
    } catch {
      // Whoever reads the folder gets the error.
      return undefined;
    }
  }

  private async rearm(force: boolean): Promise<void> {
    this.cancelPoll?.();
    const identity = this.currentIdentity();
    if (identity !== this.identity || (force && identity !== undefined)) {
      this.identity = identity;
      const stop = this.stop;
      this.stop = undefined;
      try {
        await stop?.();
        if (identity !== undefined) this.stop = await this.io.driver.watchFolder(this.path, this.onEvent);
      } catch {
        // Events are only hints, and every user of a watch also polls.
      }
      // Whatever happened while nothing was watching.
      for (const listener of [...this.listeners]) listener(undefined, force);
    }
    if (!this.parent && identity === undefined && this.listeners.size > 0) {
      this.cancelPoll = this.io.clock.timer(MISSING_ROOT_POLL_MS, () => void this.renew(false), { background: true });
    }
  }

  private readonly onEvent: FolderListener = (name, moved) => {
    // A folder's own removal comes under its own name, and the root has no parent to tell it.
    if (!this.parent && moved && name === basename(this.path)) void this.renew(true);
    for (const listener of [...this.listeners]) listener(name, moved);
  };
}

/** The watches under one root, each folder watched once however many ask for it. */
export class WatchTree {
  private readonly folders = new Map<string, WatchedFolder>();

  constructor(
    private readonly io: Io,
    private readonly root: string,
  ) {}

  watch(path: string, given: FolderListener): Watch {
    const listener: FolderListener = (name, moved) => given(name, moved);
    const known = this.folders.get(path);
    const isRoot = path.length <= this.root.length;
    const folder =
      known ?? new WatchedFolder(this.io, path, isRoot ? undefined : (onEvent) => this.watch(dirname(path), onEvent));
    this.folders.set(path, folder);
    folder.listeners.add(listener);
    return {
      ready: folder.renew(false),
      check: () => folder.check(),
      close: async () => {
        if (!folder.listeners.delete(listener) || folder.listeners.size > 0) return;
        this.folders.delete(path);
        await folder.close();
      },
    };
  }
}
