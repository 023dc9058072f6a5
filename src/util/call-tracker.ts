import { TeamsError } from '../errors.js';
import { onAbort } from './abort-listener.js';
import type { Clock } from './clock.js';
import { checkCall, type WaitOptions } from './wait-options.js';

/** A wait that has begun. Its signal aborts with the reason to reject with. */
export interface Wait {
  signal: AbortSignal;
  end(): void;
}

/** The calls and waits of one object that can be closed. */
export class CallTracker {
  isClosed = false;
  private readonly waits = new Set<AbortController>();
  private readonly calls = new Set<Promise<unknown>>();

  constructor(
    private readonly clock: Clock,
    private readonly owner: string,
  ) {}

  /** Runs a call that `close` lets finish. `work` starts at once, so calls keep their order. `keys` are its own options. */
  async call<T>(
    options: WaitOptions,
    work: (options: WaitOptions) => Promise<T>,
    keys?: readonly string[],
  ): Promise<T> {
    if (this.isClosed) throw this.closedError();
    const running = work(checkCall(options, keys));
    this.calls.add(running);
    try {
      return await running;
    } finally {
      this.calls.delete(running);
    }
  }

  /** Begins a wait that ends with the caller's signal, with `TIMEOUT`, or with `CLOSED`. */
  wait(options: WaitOptions, waitingFor: () => string, keys?: readonly string[]): Wait {
    if (this.isClosed) throw this.closedError();
    const { signal, timeoutMs = Infinity } = checkCall(options, keys);
    const controller = new AbortController();
    const giveUp = () => controller.abort(new TeamsError('TIMEOUT', `Waited ${timeoutMs} ms for ${waitingFor()}.`));
    const cancel = timeoutMs === Infinity ? undefined : this.clock.timer(timeoutMs, giveUp, { background: true });
    const unhook = onAbort(signal, () => controller.abort(signal?.reason));
    this.waits.add(controller);
    const end = () => {
      cancel?.();
      unhook();
      this.waits.delete(controller);
    };
    return { signal: controller.signal, end };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const controller of this.waits) controller.abort(this.closedError());
    await Promise.allSettled(this.calls);
  }

  private closedError(): TeamsError {
    return new TeamsError('CLOSED', `This ${this.owner} is closed. Make a new one.`);
  }
}
