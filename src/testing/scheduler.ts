import { PERIOD_MS } from '../locking/lock-throttle.js';
import { nextTurn, systemClock, type Clock } from '../util/async/clock.js';
import { seededRandom } from './seeded-random.js';

interface ScheduledEvent {
  at: number;
  kind: 'step' | 'timer' | 'background';
  run: () => void;
}

/**
 * A clock on which only the seed decides what happens next. Each file operation takes a seeded span of simulated time.
 * One event runs at a time, and the next starts only when all the code that it resumed is waiting again.
 */
export class Scheduler implements Clock {
  readonly random: () => number;
  /** `LockThrottle` pauses by the wall clock, so every run starts at the same point of its period. */
  private readonly startedAt = Math.floor(Date.now() / PERIOD_MS) * PERIOD_MS;
  private readonly events: ScheduledEvent[] = [];
  private time = 0;
  private isRunning = false;
  /** The real time that was spent idle since the last timer fired. */
  private idleMs = 0;
  private stopIdling: (() => void) | undefined;

  /** With `skipsWaits`, timers take no real time. That suits only code that waits on nothing but this clock. */
  constructor(
    seed: number,
    private readonly skipsWaits = false,
  ) {
    this.random = seededRandom(seed);
  }

  now(): number {
    return this.startedAt + Math.floor(this.time);
  }

  elapsed(): number {
    return this.time;
  }

  timer(ms: number, callback: () => void, { background = false } = {}): () => void {
    const event = this.schedule(ms, background ? 'background' : 'timer', callback);
    return () => {
      const index = this.events.indexOf(event);
      if (index < 0) return;
      this.events.splice(index, 1);
      this.stopIdling?.();
    };
  }

  /** Waits for the turn of one file operation. */
  step(): Promise<void> {
    // Most operations are quick, and a few stall. Many races show only when one writer completes a whole write during a
    // single operation of another.
    const roll = this.random();
    const longest = roll < 0.85 ? 1 : roll < 0.98 ? 10 : 60;
    return new Promise((resolve) => this.schedule(this.random() * longest, 'step', resolve));
  }

  private schedule(ms: number, kind: ScheduledEvent['kind'], run: () => void): ScheduledEvent {
    const event = { at: this.time + ms, kind, run };
    this.events.splice(this.events.findLastIndex(({ at }) => at <= event.at) + 1, 0, event);
    this.stopIdling?.();
    if (!this.isRunning) void this.run();
    return event;
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    for (;;) {
      await nextTurn();
      const [next] = this.events;
      if (!next) break;
      if (!this.isDue(next)) {
        await this.idleFor(next.at - this.time - this.idleMs);
        continue;
      }
      this.events.shift();
      if (next.kind !== 'step') this.idleMs = 0;
      this.time = next.at;
      next.run();
    }
    this.isRunning = false;
  }

  /**
   * Whether the next event may run now. While no file operation is under way, a timer takes real time, because the test
   * may be waiting for something outside the team.
   */
  private isDue(next: ScheduledEvent): boolean {
    if (this.events.some(({ kind }) => kind === 'step')) return true;
    if (this.skipsWaits && this.events.some(({ kind, at }) => kind === 'timer' && at < Infinity)) return true;
    return this.idleMs >= next.at - this.time;
  }

  private idleFor(ms: number): Promise<void> {
    const since = systemClock.elapsed();
    return new Promise((resolve) => {
      this.stopIdling = () => {
        this.stopIdling = undefined;
        cancel();
        this.idleMs += systemClock.elapsed() - since;
        resolve();
      };
      const background = this.events.every(({ kind }) => kind === 'background');
      const cancel = systemClock.timer(ms, this.stopIdling, { background });
    });
  }
}
