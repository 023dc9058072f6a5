import { onDeadline } from '../../util/async/deadline.js';
import type { Storage } from '../storage.js';
import type { Watch } from '../types.js';

// File events can be missed, some mounts give none, and the death of a process makes none.
const DEFAULT_POLL_MS = 1000;

/** Sleeps until files may have changed: until a file event, or else the next poll. Sleeping keeps the process alive. */
export class ChangeSignal {
  private readonly watches = new Map<string, Watch>();
  /** The names that changed, or `undefined` if any may have. */
  private changed: Set<string> | undefined = new Set();
  private wakeUp: (() => void) | undefined;
  private polledAt: number;

  constructor(
    private readonly storage: Storage,
    private readonly matters: (name: string) => boolean,
    private readonly pollMs = DEFAULT_POLL_MS,
  ) {
    this.polledAt = storage.clock.elapsed();
  }

  /** Starts to watch those of the folders that are not watched yet. Returns whether there were any. */
  async watch(folders: string[]): Promise<boolean> {
    const added = [...new Set(folders)]
      .filter((folder) => !this.watches.has(folder))
      .map((folder) => [folder, this.storage.watch(folder, (name) => this.noteEvent(name))] as const);
    for (const [folder, watch] of added) this.watches.set(folder, watch);
    for (const [, watch] of added) await watch.ready;
    return added.length > 0;
  }

  /**
   * Resolves to the names in `folders` that changed since the last call, or to `undefined` if any may have.
   * It sleeps for at most `mostMs`.
   */
  async next(folders: string[], signal: AbortSignal, mostMs = Infinity): Promise<Set<string> | undefined> {
    const { clock } = this.storage;
    signal.throwIfAborted();
    // Something may have happened between the caller's read and the start of the watch.
    if (await this.watch(folders)) this.changed = undefined;
    const untilPoll = () => this.polledAt + this.pollMs - clock.elapsed();
    if (this.changed?.size === 0 && untilPoll() > 0) {
      let cancel: (() => void) | undefined;
      await new Promise<unknown>((resolve) => {
        this.wakeUp = () => resolve(undefined);
        const timeoutMs = Math.min(Math.ceil(untilPoll()) + 1, mostMs);
        cancel = onDeadline(clock, { signals: [signal], timeoutMs }, resolve);
      });
      cancel?.();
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

  /** Calls `onChange` with each result of `next` for the watched folders, until the signal aborts. */
  async follow(signal: AbortSignal, onChange: (names: Set<string> | undefined) => Promise<unknown>): Promise<void> {
    try {
      for (;;) await onChange(await this.next([], signal));
    } catch (error) {
      if (error !== signal.reason) throw error;
    }
  }

  async close(): Promise<void> {
    const watches = [...this.watches.values()];
    this.watches.clear();
    for (const watch of watches) await watch.close();
  }

  private noteEvent(name: string | undefined): void {
    if (name === undefined) this.changed = undefined;
    else if (this.matters(name)) this.changed?.add(name);
    else return;
    this.wakeUp?.();
  }
}
