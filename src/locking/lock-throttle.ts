// A busy store pauses for the first PAUSE_MS of every PERIOD_MS. Current Claude Code tries a lock 11 times in 0.7 s, at
// most 100 ms apart, so at least one of its tries falls within a pause.
export const PERIOD_MS = 650;
const PAUSE_MS = 130;
// While the lock is busy for less than this share of the time, each try by Claude Code is likely to succeed.
const BUSY_SHARE = 0.5;
const DECAY_MS = 300;

/**
 * Keeps a busy store from starving Claude Code of one lock. It tracks the share of the recent past that this store has
 * spent holding the lock or waiting for it.
 */
export class LockThrottle {
  /** When this store last got the lock. */
  lastSuccess = -Infinity;
  private share = 0;
  private recordedAt = -Infinity;

  record(from: number, to: number): void {
    this.share = 1 - (1 - this.shareAt(from)) * Math.exp((from - to) / DECAY_MS);
    this.recordedAt = to;
  }

  /**
   * How many milliseconds to wait before trying the lock. The pause is set by the wall clock, so busy writers in
   * different processes pause together without communicating. Backoff alone leaves gaps that are too short for a writer
   * that gives up quickly.
   */
  quietFor(elapsed: number, now: number): number {
    return this.shareAt(elapsed) > BUSY_SHARE ? Math.max(PAUSE_MS - (now % PERIOD_MS), 0) : 0;
  }

  private shareAt(elapsed: number): number {
    return this.share * Math.exp(Math.min(this.recordedAt - elapsed, 0) / DECAY_MS);
  }
}
