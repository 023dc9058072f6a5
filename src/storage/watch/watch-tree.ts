import { basename, dirname } from 'node:path';
import type { FolderListener } from '../driver.js';
import { identityOf, type Io } from '../io.js';
import type { Watch } from '../types.js';

const MISSING_ROOT_POLL_MS = 250;

/** One watched folder. It listens to its parent, which is how it learns that it was made, removed or replaced. */
class WatchedFolder {
  readonly listeners = new Set<FolderListener>();
  /** Resolves when the latest renewal of the watch is done. Renewals run one at a time. */
  lastRenewal: Promise<void>;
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
    this.lastRenewal = this.parent?.ready ?? Promise.resolve();
  }

  async check(): Promise<void> {
    await this.parent?.check();
    await this.renew(false);
  }

  /**
   * Watches the folder anew if it was replaced. Pass `force` when the folder is known to have been added or removed,
   * because a new folder can have the same inode and the same birth time as the one before it.
   */
  renew(force: boolean): Promise<void> {
    this.lastRenewal = this.lastRenewal.then(() => this.restartIfReplaced(force));
    return this.lastRenewal;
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
      // The error is reported to whoever reads the folder.
      return undefined;
    }
  }

  private async restartIfReplaced(force: boolean): Promise<void> {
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
      // Anything may have changed while the folder was not being watched.
      for (const listener of [...this.listeners]) listener(undefined, force);
    }
    if (!this.parent && identity === undefined && this.listeners.size > 0) {
      this.cancelPoll = this.io.clock.timer(MISSING_ROOT_POLL_MS, () => void this.renew(false), { background: true });
    }
  }

  private readonly onEvent: FolderListener = (name, moved) => {
    // The root has no watched parent to report its removal. That event arrives here, under the root's own name.
    if (!this.parent && moved && name === basename(this.path)) void this.renew(true);
    for (const listener of [...this.listeners]) listener(name, moved);
  };
}

/** The watches under one root. Each folder is watched once, however many listeners it has. */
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
