import type { Stats } from 'node:fs';
import { errnoOf, isTeamsError, messageOf, TeamsError } from '../errors.js';
import { nextTurn, sleep, type Clock } from '../util/async/clock.js';
import type { Driver, Operation, SyncFs } from './driver.js';
import { patienceFor } from './patience.js';
import type { BeforeRetry, FileInfo } from './types.js';

const YIELD_EVERY_MS = 4;
const YIELD_UNDER_LOCK_MS = 100;
// The kernel stamps files from a clock that ticks every 1 to 10 ms; some file systems keep only 1 or 2 seconds.
const FINE_TICK_MS = 20;
const COARSE_TICK_MS = 2100;
const LONGEST_PAUSE_MS = 32;

const PERMISSION_HINT =
  "Node's permission model forbids this. Under it the store needs `fsync: false`, and its root in both --allow-fs-read and --allow-fs-write.";

function ioError(operation: Operation, path: string, cause: unknown): TeamsError {
  const hint = errnoOf(cause) === 'ERR_ACCESS_DENIED' ? PERMISSION_HINT : undefined;
  return new TeamsError('IO_ERROR', `Cannot ${operation} ${path}: ${messageOf(cause)}`, { cause, path, hint });
}

export function isMissing(error: unknown): boolean {
  const code = errnoOf(isTeamsError(error) ? error.cause : error);
  return code === 'ENOENT' || code === 'ENOTDIR';
}

/**
 * Whether a failure concerns one file and not the whole disk: the file is damaged, is too large, is not a regular file,
 * or may not be read by this user.
 */
export function isFileFault(error: unknown): error is TeamsError {
  if (!isTeamsError(error)) return false;
  if (error.code === 'CORRUPT_FILE' || error.code === 'TOO_LARGE') return true;
  return error.cause === undefined || ['EACCES', 'EPERM', 'ELOOP'].includes(errnoOf(error.cause) ?? '');
}

export function identityOf(stats: Stats): string {
  // The birth time is included because ext4 gives a freed inode straight to the next new file.
  return `${stats.dev}:${stats.ino}:${stats.birthtimeMs}`;
}

/** See `FileInfo.fingerprint`. A lock's fingerprint also changes when its holder refreshes it. */
export function fingerprintOf(stats: Stats): string {
  return `${identityOf(stats)}:${stats.size}:${stats.mtimeMs}`;
}

/**
 * Runs single file operations. They are synchronous, because a trip through Node's thread pool costs ten times as much
 * as the call itself, and Claude Code has to wait that long whenever the SDK holds a lock. To make up for that, this
 * class yields to the event loop every few milliseconds.
 */
export class Io {
  readonly fs: SyncFs;
  readonly clock: Clock;
  locksHeld = 0;
  private lastYield = 0;

  constructor(readonly driver: Driver) {
    this.fs = driver.fs;
    this.clock = driver.clock;
  }

  /** Runs one operation, and repeats it for a while if the system refuses it because the file is in use. */
  async run<T>(
    operation: Operation,
    path: string,
    action: () => T | Promise<T>,
    beforeRetry?: BeforeRetry,
  ): Promise<T> {
    let refusedAt: number | undefined;
    for (let tries = 1; ; tries++) {
      try {
        const pause = this.pauseBefore(operation, path);
        if (pause) await pause;
        return await action();
      } catch (cause) {
        if (isTeamsError(cause)) throw cause;
        refusedAt ??= this.clock.elapsed();
        if (this.clock.elapsed() - refusedAt >= patienceFor(operation, cause)) throw ioError(operation, path, cause);
      }
      await sleep(this.clock, Math.min(2 ** tries, LONGEST_PAUSE_MS));
      await beforeRetry?.();
    }
  }

  /** As `run`, with `undefined` for a path that does not exist. */
  async runIfThere<T>(
    operation: Operation,
    path: string,
    action: () => T | Promise<T>,
    beforeRetry?: BeforeRetry,
  ): Promise<T | undefined> {
    try {
      return await this.run(operation, path, action, beforeRetry);
    } catch (error) {
      if (isMissing(error)) return undefined;
      throw error;
    }
  }

  stat(path: string): Promise<Stats | undefined> {
    return this.runIfThere('stat', path, () => this.fs.statSync(path, { throwIfNoEntry: false }));
  }

  /** What to wait for before an operation, if anything. It throws where a test makes the operation fail. */
  pauseBefore(operation: Operation, path: string): Promise<void> | undefined {
    return this.driver.step?.(operation, path) ?? this.yieldIfDue();
  }

  yieldIfDue(): Promise<void> | undefined {
    if (this.clock.elapsed() - this.lastYield < (this.locksHeld > 0 ? YIELD_UNDER_LOCK_MS : YIELD_EVERY_MS)) return;
    return nextTurn().then(() => {
      this.lastYield = this.clock.elapsed();
    });
  }

  /** `readAt` must be a time from before `stats` were taken. */
  infoOf(stats: Stats, readAt: number): FileInfo {
    const { size, mtimeMs, ctimeMs } = stats;
    const fingerprint = fingerprintOf(stats);
    const tick = ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS;
    const isTickOver = this.driver.hasChangeTimes && readAt - ctimeMs > tick;
    return {
      kind: stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'other',
      size,
      modifiedAt: mtimeMs,
      identity: identityOf(stats),
      fingerprint,
      version: isTickOver ? `${fingerprint}:${ctimeMs}` : undefined,
    };
  }
}
