// Current Claude Code tries a lock 11 times in 0.7 s, at most 100 ms apart, so it cannot miss such a window.
export const PERIOD_MS = 650;
const QUIET_MS = 130;
// Below this share, each of its tries is more likely to get in than not.
const CROWDED = 0.5;
const MEMORY_MS = 300;

/** How much of the recent past this store has spent holding one lock or waiting for it. */
export class LockThrottle {
  /** When this store last got the lock. */
  lastSuccess = -Infinity;
  private share = 0;
  private since = -Infinity;

  record(from: number, to: number): void {
    this.share = 1 - (1 - this.shareAt(from)) * Math.exp((from - to) / MEMORY_MS);
    this.since = to;
  }

  /**
   * How long to keep off the lock. Busy writers all pause in the same window of the wall clock, with no word between
   * them; backoff alone leaves gaps too short for a writer that gives up quickly.
   */
  quietFor(elapsed: number, now: number): number {
    return this.shareAt(elapsed) > CROWDED ? Math.max(QUIET_MS - (now % PERIOD_MS), 0) : 0;
  }

  private shareAt(elapsed: number): number {
    return this.share * Math.exp(Math.min(this.since - elapsed, 0) / MEMORY_MS);
  }
}
