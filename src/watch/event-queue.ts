import type { TeamEvent } from '../protocol/team-events.js';

/** The events that wait for one `for await` loop. */
export class EventQueue implements AsyncIterableIterator<TeamEvent> {
  private incoming: TeamEvent[] = [];
  private outgoing: TeamEvent[] = [];
  private readonly waiting: ((result: IteratorResult<TeamEvent, undefined>) => void)[] = [];
  private isEnded = false;

  constructor(private readonly onLeave: () => Promise<void>) {}

  push(value: TeamEvent): void {
    const waiter = this.waiting.shift();
    if (waiter) waiter({ value, done: false });
    else this.incoming.push(value);
  }

  /** The loop still gets what has gathered. */
  end(): void {
    this.isEnded = true;
    for (const waiter of this.waiting.splice(0)) waiter({ value: undefined, done: true });
  }

  next(): Promise<IteratorResult<TeamEvent, undefined>> {
    // Two stacks, since taking from the front of a long array copies it.
    if (this.outgoing.length === 0) [this.outgoing, this.incoming] = [this.incoming.reverse(), []];
    const value = this.outgoing.pop();
    if (value) return Promise.resolve({ value, done: false });
    return this.isEnded ? Promise.resolve({ value, done: true }) : new Promise((resolve) => this.waiting.push(resolve));
  }

  async return(): Promise<IteratorResult<TeamEvent, undefined>> {
    [this.outgoing, this.incoming] = [[], []];
    this.end();
    await this.onLeave();
    return { value: undefined, done: true };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}
