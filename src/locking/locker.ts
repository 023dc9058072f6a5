import { dirname } from 'node:path';
import { messageOf, TeamsError, TeamsWarning } from '../errors.js';
import { isMissing } from '../storage/io.js';
import type { Storage } from '../storage/storage.js';
import { BoundedMap } from '../util/bounded-map.js';
import { sleep, type Clock } from '../util/async/clock.js';
import type { WaitOptions } from '../util/wait-options.js';
import { HeldLocks, type CommitListener } from './held-locks.js';
import { LockQueue } from './lock-queue.js';
import { LockThrottle } from './lock-throttle.js';
import { isRetry, lockTimeout } from './retry.js';

const LONGEST_BACKOFF_MS = 24;
const THROTTLES_KEPT = 1000;

export interface LockOptions extends WaitOptions {
  /** Runs when it is this caller's turn, before the first try at the lock. It is for work that needs no lock. */
  prepare?: () => Promise<void>;
}

/** Runs work under Claude Code's own locks. */
export class Locker {
  private readonly clock: Clock;
  private readonly queue: LockQueue;
  private readonly throttles = new BoundedMap<string, LockThrottle>(THROTTLES_KEPT);
  private readonly holders = new Set<HeldLocks>();

  constructor(
    private readonly storage: Storage,
    readonly timeoutMs: number,
    private readonly warn: (warning: TeamsWarning) => void,
    private readonly onCommit?: CommitListener,
  ) {
    this.clock = storage.clock;
    this.queue = new LockQueue(storage.clock);
  }

  isHolding(path: string): boolean {
    return [...this.holders].some((held) => held.locks.has(path));
  }

  /** Repeats `attempt` for as long as it throws `Retry`, up to the time limit. It takes no lock. */
  async settle<T>({ signal, timeoutMs = this.timeoutMs }: WaitOptions, attempt: () => Promise<T>): Promise<T> {
    const deadline = this.clock.elapsed() + timeoutMs;
    for (let tries = 1; ; tries++) {
      try {
        return await attempt();
      } catch (error) {
        if (!isRetry(error)) throw error;
        if (this.clock.elapsed() >= deadline) throw error.final;
      }
      await this.backOff(tries, signal);
    }
  }

  /** Runs `work` under the lock at `path`. If `work` throws `Retry` before its first write, it is run again. */
  async with<T>(path: string, options: LockOptions, work: (held: HeldLocks) => Promise<T>): Promise<T> {
    const { signal, timeoutMs, prepare } = options;
    const throttle = this.throttles.set(path, this.throttles.get(path) ?? new LockThrottle());
    const start = this.clock.elapsed();
    let deadline = timeoutMs === undefined ? undefined : start + timeoutMs;
    // The default time limit is meant for a lock that never comes free. While the caller waits in this store's own
    // queue, the limit starts again each time that a caller ahead of it succeeds.
    const currentDeadline = () => deadline ?? Math.max(start, throttle.lastSuccess) + this.timeoutMs;
    const timeLeft = () => currentDeadline() - this.clock.elapsed();
    for (let tries = 1; ; tries++) {
      const held = new HeldLocks(this.storage, this.onCommit);
      await this.queue.waitForTurn(path, timeLeft, signal);
      deadline = currentDeadline();
      try {
        await this.acquire(held, path, throttle, timeLeft, { signal, prepare: tries === 1 ? prepare : undefined });
        return await this.run(held, throttle, work);
      } catch (error) {
        const failure = await this.detectDeletedTeam(error, path);
        if (!isRetry(failure)) throw failure;
        if (held.written.size > 0 || timeLeft() <= 0) throw failure.final;
      } finally {
        this.queue.endTurn(path);
        for (const folder of held.written)
          await this.storage.finishWrites(folder).catch(this.cleanupWarningFor(folder));
      }
      await this.backOff(tries, signal);
    }
  }

  private async acquire(
    held: HeldLocks,
    path: string,
    throttle: LockThrottle,
    timeLeft: () => number,
    options: LockOptions,
  ) {
    const pauseIfBusy = async () => {
      const ms = throttle.quietFor(this.clock.elapsed(), this.clock.now());
      if (ms > 0 && ms < timeLeft()) await sleep(this.clock, ms, options.signal);
    };
    const start = this.clock.elapsed();
    await options.prepare?.();
    const preparingMs = this.clock.elapsed() - start;
    for (let tries = 1; ; tries++) {
      // The throttle is asked right before each try, because its pause may have begun during the preparation or backoff.
      await pauseIfBusy();
      options.signal?.throwIfAborted();
      // Preparing for a lock that turns out to be taken was time spent waiting for it.
      const from = this.clock.elapsed() - (tries === 1 ? preparingMs : 0);
      const lock = await this.storage.tryLock(path, { wasTaken: tries > 1 });
      if (lock) {
        held.locks.set(path, lock);
        return;
      }
      if (timeLeft() <= 0) throw lockTimeout(path);
      await this.backOff(tries, options.signal);
      throttle.record(from, this.clock.elapsed());
    }
  }

  private async run<T>(held: HeldLocks, throttle: LockThrottle, work: (held: HeldLocks) => Promise<T>): Promise<T> {
    const from = this.clock.elapsed();
    this.holders.add(held);
    try {
      const result = await work(held);
      throttle.lastSuccess = this.clock.elapsed();
      return result;
    } finally {
      this.holders.delete(held);
      // A failed release is only a warning: the write has happened, and an error would make the caller repeat it.
      for (const [path, lock] of [...held.locks].reverse()) await lock.release().catch(this.cleanupWarningFor(path));
      throttle.record(from, this.clock.elapsed());
    }
  }

  private backOff(tries: number, signal: AbortSignal | undefined): Promise<void> {
    return sleep(this.clock, 1 + this.clock.random() * Math.min(2 ** tries, LONGEST_BACKOFF_MS), signal);
  }

  private async detectDeletedTeam(cause: unknown, lock: string): Promise<unknown> {
    if (!isMissing(cause)) return cause;
    const path = dirname(lock);
    if (await this.storage.stat(path)) return cause;
    return new TeamsError('TEAM_NOT_FOUND', `${path} does not exist: its team has been deleted.`, { cause, path });
  }

  private cleanupWarningFor(path: string): (cause: unknown) => void {
    return (cause) => {
      const message = `Could not tidy up after a write at ${path}: ${messageOf(cause)}`;
      this.warn(new TeamsWarning('CLEANUP_FAILED', message, { cause, path }));
    };
  }
}
