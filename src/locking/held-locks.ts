import { dirname } from 'node:path';
import { TeamsError } from '../errors.js';
import type { Storage } from '../storage/storage.js';
import type { Lock, Patch, Staged } from '../storage/types.js';
import { lockTimeout, Retry } from './retry.js';

/** Hears of each write while its locks are still held, and never rejects. A removal has no `bytes`. */
export type CommitListener = (path: string, bytes: Buffer | undefined, at: number) => Promise<void>;

interface ReplaceOptions {
  /** As for `Storage.stage`. */
  source?: string | undefined;
  /** Runs once the file is staged, and throws to stop the write. */
  beforeCommit?: () => Promise<void>;
}

/**
 * The locks that one piece of work holds. Every write of a config, an inbox or a task goes through `commit`,
 * `patch` or `remove`, which first check that no other process has broken one of the locks.
 */
export class HeldLocks {
  readonly locks = new Map<string, Lock>();
  /** The folders in which something was written. After its first write, the work cannot be run again. */
  readonly written = new Set<string>();

  constructor(
    private readonly storage: Storage,
    private readonly onCommit?: CommitListener,
  ) {}

  /** Takes one more lock. It tries only once and then throws `Retry`, so that no one waits while holding a lock. */
  async acquire(path: string): Promise<void> {
    if (this.locks.has(path)) return;
    const lock = await this.storage.tryLock(path);
    if (!lock) throw new Retry(lockTimeout(path));
    this.locks.set(path, lock);
  }

  /** The path of the first lock that another process has broken, if there is one. */
  async lost(): Promise<string | undefined> {
    for (const [path, lock] of this.locks) if (!(await lock.isHeld())) return path;
    return undefined;
  }

  /** Puts a staged file in place. */
  commit(staged: Staged): Promise<void> {
    return this.write(staged.path, staged.bytes, () => staged.commit(() => this.checkLocks()));
  }

  /** Stages a file and commits it. */
  async replace(path: string, bytes: Buffer, { source, beforeCommit }: ReplaceOptions = {}): Promise<void> {
    const staged = await this.storage.stage(path, bytes, source);
    try {
      if (beforeCommit) await beforeCommit();
      await this.commit(staged);
    } finally {
      await staged.discard();
    }
  }

  /** As `Storage.patch`. The listener for commits is not told, since it needs the whole file. */
  async patch(path: string, patches: readonly Patch[]): Promise<boolean> {
    await this.checkLocks();
    const isPatched = await this.storage.patch(path, patches);
    if (isPatched) this.written.add(dirname(path));
    return isPatched;
  }

  remove(path: string): Promise<void> {
    return this.write(path, undefined, () => this.storage.remove(path, () => this.checkLocks()));
  }

  /** Every commit and every removal passes through here. */
  private async write(path: string, bytes: Buffer | undefined, action: () => Promise<void>): Promise<void> {
    await this.checkLocks();
    // The time is taken first, so that whatever another process does about this write has a later one.
    const at = this.storage.clock.now();
    await action();
    this.written.add(dirname(path));
    await this.onCommit?.(path, bytes, at);
  }

  private async checkLocks(): Promise<void> {
    const path = await this.lost();
    if (path === undefined) return;
    const message = `The lock ${path} was taken away while this process stalled, so the write was stopped.`;
    throw new Retry(new TeamsError('LOCK_TIMEOUT', message, { path, hint: 'Try again.' }));
  }
}
