import { PERIOD_MS } from '../locking/lock-throttle.js';
import { nextTurn, systemClock, type Clock } from '../util/clock.js';
import { seededRandom } from './seeded-random.js';

interface Appointment {
  at: number;
  kind: 'step' | 'timer' | 'background';
  run: () => void;
}

/**
 * A clock on which only the seed decides what happens next. Each file operation takes a seeded span of simulated time,
 * and one thing runs at a time, until all that it set off is waiting again.
 */
export class Scheduler implements Clock {
  readonly random: () => number;
  /** Busy writers pause by the time of day, so every run starts at the same point of that cycle. */
  private readonly startedAt = Math.floor(Date.now() / PERIOD_MS) * PERIOD_MS;
  private readonly agenda: Appointment[] = [];
  private time = 0;
  private isRunning = false;
  /** Real time spent with nothing to do, since the last timer fired. */
  private rested = 0;
  private endRest: (() => void) | undefined;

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
    const appointment = this.book(ms, background ? 'background' : 'timer', callback);
    return () => {
      const index = this.agenda.indexOf(appointment);
      if (index < 0) return;
      this.agenda.splice(index, 1);
      this.endRest?.();
    };
  }

  /** Waits for the turn of one file operation. */
  step(): Promise<void> {
    // Mostly quick, now and then stalled: many races need one side to do a whole write within one step of the other.
    const luck = this.random();
    const longest = luck < 0.85 ? 1 : luck < 0.98 ? 10 : 60;
    return new Promise((resolve) => this.book(this.random() * longest, 'step', resolve));
  }

  private book(ms: number, kind: Appointment['kind'], run: () => void): Appointment {
    const appointment = { at: this.time + ms, kind, run };
    this.agenda.splice(this.agenda.findLastIndex(({ at }) => at <= appointment.at) + 1, 0, appointment);
    this.endRest?.();
    if (!this.isRunning) void this.run();
    return appointment;
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    for (;;) {
      await nextTurn();
      const [next] = this.agenda;
      if (!next) break;
      if (!this.isDue(next)) {
        await this.rest(next.at - this.time - this.rested);
        continue;
      }
      this.agenda.shift();
      if (next.kind !== 'step') this.rested = 0;
      this.time = next.at;
      next.run();
    }
    this.isRunning = false;
  }

  /** With no operation under way, a timer takes real time: the test may be waiting for something outside the team. */
  private isDue(next: Appointment): boolean {
    if (this.agenda.some(({ kind }) => kind === 'step')) return true;
    if (this.skipsWaits && this.agenda.some(({ kind, at }) => kind === 'timer' && at < Infinity)) return true;
    return this.rested >= next.at - this.time;
  }

  private rest(ms: number): Promise<void> {
    const since = systemClock.elapsed();
    return new Promise((resolve) => {
      this.endRest = () => {
        this.endRest = undefined;
        cancel();
        this.rested += systemClock.elapsed() - since;
        resolve();
      };
      const background = this.agenda.every(({ kind }) => kind === 'background');
      const cancel = systemClock.timer(ms, this.endRest, { background });
    });
  }
}
