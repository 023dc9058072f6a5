import type { Clock } from '../../util/async/clock.js';

/** An agent reads the clock at least once a second, so a longer gap means that it was not running. */
const LONGEST_GAP_MS = 3000;

/** Notices that the machine slept, or that its clock jumped ahead. Every lease then looks expired, although no owner failed. */
export class WakeDetector {
  #lastSeen: number;
  #wokeAt = -Infinity;

  constructor(private readonly clock: Clock) {
    this.#lastSeen = clock.now();
  }

  /** When the last gap ended, in milliseconds since the epoch. Call it at each refresh. */
  wokeAt(): number {
    const now = this.clock.now();
    if (now - this.#lastSeen > LONGEST_GAP_MS) this.#wokeAt = now;
    this.#lastSeen = now;
    // The clock may have been set back since.
    return (this.#wokeAt = Math.min(this.#wokeAt, now));
  }
}
