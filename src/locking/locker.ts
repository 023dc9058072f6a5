import { dirname } from 'node:path';
import { messageOf, TeamsError, TeamsWarning } from '../errors.js';
import { isMissing } from '../storage/io.js';
import type { Storage } from '../storage/storage.js';
import { RecentMap } from '../util/bounded-map.js';
import { sleep, type Clock } from '../util/clock.js';
import type { WaitOptions } from '../util/wait-options.js';
import { Hold } from './held-locks.js';
import { Turns } from './lock-queue.js';
import { Pace } from './lock-throttle.js';
import { isRetry, lockTimeout } from './retry.js';

const LONGEST_BACKOFF_MS = 24;
const PACES_KEPT = 1000;

export interface LockOptions extends WaitOptions {
  /** Runs when it is this caller's turn, just before the first try: for work that need not be under the lock. */
  prepare?: () => Promise<void>;
}

/** Runs work under Claude Code's own locks. */
export class Locker {
  private readonly clock: Clock;
  private readonly turns: Turns;
  private readonly paces = new RecentMap<string, Pace>(PACES_KEPT);
  private readonly holds = new Set<Hold>();

  constructor(
    private readonly storage: Storage,
    readonly timeoutMs: number,
    private readonly warn: (warning: TeamsWarning) => void,
  ) {
    this.clock = storage.clock;
    this.turns = new Turns(storage.clock);
  }

  isHolding(path: string): boolean {
    return [...this.holds].some((hold) => hold.locks.has(path));
  }

  /** Runs `attempt` until it throws no `Retry`. */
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

  /** Runs `work` under the lock at `path`. Until it has written something, it can be run again. */
  async with<T>(path: string, options: LockOptions, work: (hold: Hold) => Promise<T>): Promise<T> {
    const { signal, timeoutMs, prepare } = options;
    const pace = this.paces.set(path, this.paces.get(path) ?? new Pace());
    const start = this.clock.elapsed();
    let deadline = timeoutMs === undefined ? undefined : start + timeoutMs;
    // The default limit is for a lock that does not come free, not for a long line of our own that is moving.
    const currentDeadline = () => deadline ?? Math.max(start, pace.lastSuccess) + this.timeoutMs;
    const timeLeft = () => currentDeadline() - this.clock.elapsed();
    for (let tries = 1; ; tries++) {
      const hold = new Hold(this.storage);
      await this.turns.take(path, timeLeft, signal);
      deadline = currentDeadline();
      try {
        await this.acquire(hold, path, pace, timeLeft, { signal, prepare: tries === 1 ? prepare : undefined });
        return await this.run(hold, pace, work);
      } catch (error) {
        const failure = await this.explain(error, path);
        if (!isRetry(failure)) throw failure;
        if (hold.written.size > 0 || timeLeft() <= 0) throw failure.final;
      } finally {
        this.turns.pass(path);
        for (const folder of hold.written) await this.storage.finishWrites(folder).catch(this.warnOf(folder));
      }
      await this.backOff(tries, signal);
    }
  }

  private async acquire(hold: Hold, path: string, pace: Pace, timeLeft: () => number, options: LockOptions) {
    const keepQuiet = async () => {
      const ms = pace.quietFor(this.clock.elapsed(), this.clock.now());
      if (ms > 0 && ms < timeLeft()) await sleep(this.clock, ms, options.signal);
    };
    await keepQuiet();
    await options.prepare?.();
    for (let tries = 1; ; tries++) {
      options.signal?.throwIfAborted();
      const from = this.clock.elapsed();
      const lock = await this.storage.tryLock(path);
      if (lock) {
        hold.locks.set(path, lock);
        return;
      }
      if (timeLeft() <= 0) throw lockTimeout(path);
      await this.backOff(tries, options.signal);
      pace.record(from, this.clock.elapsed());
      await keepQuiet();
    }
  }

  private async run<T>(hold: Hold, pace: Pace, work: (hold: Hold) => Promise<T>): Promise<T> {
    const from = this.clock.elapsed();
    this.holds.add(hold);
    try {
      const result = await work(hold);
      pace.lastSuccess = this.clock.elapsed();
      return result;
    } finally {
      this.holds.delete(hold);
      // The write has happened by now: failing the call would invite a second one.
      for (const [path, lock] of [...hold.locks].reverse()) await lock.release().catch(this.warnOf(path));
      pace.record(from, this.clock.elapsed());
    }
  }

  private backOff(tries: number, signal: AbortSignal | undefined): Promise<void> {
    return sleep(this.clock, 1 + this.clock.random() * Math.min(2 ** tries, LONGEST_BACKOFF_MS), signal);
  }

  private async explain(cause: unknown, lock: string): Promise<unknown> {
    if (!isMissing(cause)) return cause;
    const path = dirname(lock);
    if (await this.storage.stat(path)) return cause;
    return new TeamsError('TEAM_NOT_FOUND', `${path} does not exist: its team has been deleted.`, { cause, path });
  }

  private warnOf(path: string): (cause: unknown) => void {
    return (cause) => {
      const message = `Could not tidy up after a write at ${path}: ${messageOf(cause)}`;
      this.warn(new TeamsWarning('BACKGROUND_ERROR', message, { cause, path }));
    };
  }
}
