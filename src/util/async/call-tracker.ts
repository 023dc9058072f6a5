import { setMaxListeners } from 'node:events';
import { shared, TeamsError, withSubject, type ErrorSubject } from '../../errors.js';
import type { Clock } from './clock.js';
import { onDeadline } from './deadline.js';
import { checkCall, type WaitOptions } from '../wait-options.js';

/** A wait that has begun. Its signal aborts with the reason to reject with. */
export interface Wait {
  signal: AbortSignal;
  end(): void;
}

/**
 * The start, the calls, the waits and the closing of one public object. Each call and wait is checked, named and tracked
 * here: `keys` are the options that it takes beside `signal` and `timeoutMs`, and its errors name the object's subject
 * and the member or task that the call is `about`.
 */
export class CallTracker {
  /** Aborts, with a `CLOSED` error, as soon as the object begins to close. */
  readonly signal: AbortSignal;
  /** Resolves once the object has closed. It never rejects. */
  readonly closed: Promise<void>;
  private readonly controller = new AbortController();
  private readonly calls = new Set<Promise<unknown>>();
  private markClosed: (() => void) | undefined;
  private starting: Promise<void> | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly className: string,
    private readonly subject: ErrorSubject = {},
    /** When this signal aborts, the waits that are pending end. Later calls and waits still work. */
    private readonly endsWaits?: AbortSignal,
    /** Gives each new wait one more signal that ends it. */
    private readonly failsWaits?: () => AbortSignal,
  ) {
    this.signal = this.controller.signal;
    // Users' handlers may all listen to it.
    setMaxListeners(0, this.signal);
    this.closed = new Promise((resolve) => (this.markClosed = resolve));
  }

  /** Whether a start has begun, and has not failed. */
  get isStarted(): boolean {
    return this.starting !== undefined;
  }

  /** Runs `enter` once, for all who ask. A start that failed can be tried again. */
  async start(enter: () => Promise<void>): Promise<void> {
    this.signal.throwIfAborted();
    await (this.starting ??= enter().catch((error: unknown) => {
      this.starting = undefined;
      throw withSubject(error, this.subject);
    }));
  }

  /** Runs a call that `close` lets finish. `work` starts at once, so calls keep their order. */
  async call<T>(
    options: WaitOptions,
    work: (options: WaitOptions) => Promise<T>,
    keys?: readonly string[],
    about?: { taskId?: unknown; member?: unknown },
  ): Promise<T> {
    let running: Promise<T> | undefined;
    try {
      this.signal.throwIfAborted();
      this.calls.add((running = work(checkCall(options, keys))));
      return await running;
    } catch (error) {
      throw withSubject(error, { ...this.subject, ...about }, options);
    } finally {
      if (running) this.calls.delete(running);
    }
  }

  /** Begins a wait that ends with the caller's signal, with `TIMEOUT`, or with `CLOSED`. */
  wait(options: WaitOptions, waitingFor: () => string, keys?: readonly string[]): Wait {
    this.signal.throwIfAborted();
    const { signal, timeoutMs = Infinity } = checkCall(options, keys);
    const controller = new AbortController();
    const timeoutError = () => new TeamsError('TIMEOUT', `Waited ${timeoutMs} ms for ${waitingFor()}.`, this.subject);
    const signals = [signal, this.signal, this.endsWaits?.aborted ? undefined : this.endsWaits, this.failsWaits?.()];
    const deadline = { signals, timeoutMs, timeoutError, background: true, mayBeFaked: true };
    return { signal: controller.signal, end: onDeadline(this.clock, deadline, (reason) => controller.abort(reason)) };
  }

  /** Runs `work` as one wait. */
  async runWait<T>(
    options: WaitOptions,
    waitingFor: () => string,
    work: (signal: AbortSignal) => Promise<T>,
    keys?: readonly string[],
    about?: { taskId?: unknown; member?: unknown },
  ): Promise<T> {
    let wait: Wait | undefined;
    try {
      wait = this.wait(options, waitingFor, keys);
      return await work(wait.signal);
    } catch (error) {
      throw withSubject(error, { ...this.subject, ...about }, options);
    } finally {
      wait?.end();
    }
  }

  /** Ends every wait, lets the calls under way finish, and runs `leave` if the object had started. Only the first call counts. */
  close(leave?: () => Promise<void>, why = `This ${this.className} is closed. Make a new one.`): Promise<void> {
    if (this.signal.aborted) return this.closed;
    this.controller.abort(shared(new TeamsError('CLOSED', why, this.subject)));
    // A start or a call that fails is reported to whoever made it.
    void Promise.allSettled([this.starting?.then(leave), ...this.calls]).then(() => this.markClosed?.());
    return this.closed;
  }
}
