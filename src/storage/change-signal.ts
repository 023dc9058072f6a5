import { onAbort } from '../util/abort-listener.js';
import type { Storage, Watch } from './storage.js';

// Events are hints, and some mounts give none.
const SAFETY_POLL_MS = 1000;

/** Sleeps until files may have changed. While it sleeps it keeps the process alive. */
export class ChangeSignal {
  private readonly watches = new Map<string, Watch>();
  private changed: Set<string> | undefined = new Set();
  private ring: (() => void) | undefined;
  private polledAt: number;

  constructor(
    private readonly storage: Storage,
    private readonly matters: (name: string) => boolean,
  ) {
    this.polledAt = storage.clock.elapsed();
  }

  /** Resolves to the names in `folders` that changed since the last call, or to `undefined` if any may have. */
  async next(folders: string[], signal: AbortSignal): Promise<Set<string> | undefined> {
    const { clock } = this.storage;
    signal.throwIfAborted();
    for (const folder of folders.filter((each) => !this.watches.has(each))) {
      const watch = this.storage.watch(folder, (name) => this.hint(name));
      this.watches.set(folder, watch);
      await watch.ready;
      // For whatever happened between the caller's look and the start of the watch.
      this.changed = undefined;
    }
    const untilPoll = () => this.polledAt + SAFETY_POLL_MS - clock.elapsed();
    if (this.changed?.size === 0 && untilPoll() > 0) {
      await new Promise<void>((resolve) => {
        const ring = () => {
          this.ring = undefined;
          cancel();
          unhook();
          resolve();
        };
        const cancel = clock.timer(Math.ceil(untilPoll()) + 1, ring);
        const unhook = onAbort(signal, ring);
        this.ring = ring;
      });
    }
    signal.throwIfAborted();
    if (untilPoll() <= 0) {
      for (const watch of this.watches.values()) await watch.check();
      this.polledAt = clock.elapsed();
      this.changed = undefined;
    }
    const { changed } = this;
    this.changed = new Set();
    return changed;
  }

  async close(): Promise<void> {
    const watches = [...this.watches.values()];
    this.watches.clear();
    for (const watch of watches) await watch.close();
  }

  private hint(name: string | undefined): void {
    if (name === undefined) this.changed = undefined;
    else if (this.matters(name)) this.changed?.add(name);
    else return;
    this.ring?.();
  }
}
