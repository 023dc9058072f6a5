import type { TeamEvent } from '../protocol/team-events.js';

type Result = IteratorResult<TeamEvent, undefined>;

/** The events that wait for one `for await` loop. */
export class EventQueue implements AsyncIterableIterator<TeamEvent> {
  private incoming: TeamEvent[] = [];
  private outgoing: TeamEvent[] = [];
  private readonly waiting: ((result: Result | Promise<Result>) => void)[] = [];
  private isEnded = false;
  private failure: Error | undefined;

  constructor(private readonly onLeave: () => Promise<void>) {}

  push(value: TeamEvent): void {
    const waiter = this.waiting.shift();
    if (waiter) waiter({ value, done: false });
    else this.incoming.push(value);
  }

  /** The loop still gets what has gathered, and then throws `failure`, if there is one. */
  end(failure?: Error): void {
    this.isEnded = true;
    this.failure ??= failure;
    for (const waiter of this.waiting.splice(0)) waiter(this.next());
  }

  next(): Promise<Result> {
    // Two stacks, since taking from the front of a long array copies it.
    if (this.outgoing.length === 0) [this.outgoing, this.incoming] = [this.incoming.reverse(), []];
    const value = this.outgoing.pop();
    if (value) return Promise.resolve({ value, done: false });
    if (this.failure) return Promise.reject(this.failure);
    return this.isEnded ? Promise.resolve({ value, done: true }) : new Promise((resolve) => this.waiting.push(resolve));
  }

  async return(): Promise<Result> {
    [this.outgoing, this.incoming] = [[], []];
    this.end();
    await this.onLeave();
    return { value: undefined, done: true };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}
