import { BoundedMap } from './bounded-map.js';
import type { Clock } from './async/clock.js';

/** Lets a lasting fault be reported once, although every read or poll finds it again. */
export class RepeatFilter {
  private readonly reported: BoundedMap<string, { message: string; at: number }>;
  private readonly repeatAfterMs: number;

  constructor(
    private readonly clock: Clock,
    { topicsKept = 1000, repeatAfterMs = Infinity } = {},
  ) {
    this.reported = new BoundedMap(topicsKept);
    this.repeatAfterMs = repeatAfterMs;
  }

  /** Whether to report a message: it is not the one that was last reported on this topic. */
  isNew(message: string, topic = ''): boolean {
    const last = this.reported.get(topic);
    const at = this.clock.elapsed();
    if (last?.message === message && at - last.at < this.repeatAfterMs) return false;
    this.reported.set(topic, { message, at });
    return true;
  }

  /** Notes that a topic's fault is over, so that it is reported if it comes back. */
  clear(topic = ''): void {
    this.reported.delete(topic);
  }
}
