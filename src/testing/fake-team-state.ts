import { messageOf, TeamsError } from '../errors.js';
import { checkDuration } from '../util/check-input.js';
import { sleep } from '../util/async/clock.js';
import { quote } from '../util/text.js';
import { ArrivalLog } from './arrival-log.js';
import { POLL_MS, type Generation } from './fake-team-options.js';
import type { TeamFiles } from './team-files.js';
import type { FakeWaitOptions } from './wait-filters.js';

/** The fake team to which each of its stores' storages belongs. */
export const fakeTeamsByStorage = new WeakMap<object, FakeTeamState>();

/** What the parts of one fake team share: its files, its history, and whether it has been closed. */
export class FakeTeamState {
  readonly arrivals: ArrivalLog;
  /** The errors that scripts have thrown and that have not been passed on to the test yet. */
  readonly failures: Error[] = [];
  isClosed = false;
  private nextStop = new AbortController();
  private lastStop: Error | undefined;

  constructor(
    readonly files: TeamFiles,
    readonly generation: Generation,
    private readonly timeoutMs: number,
    readonly pollMs: number,
  ) {
    this.arrivals = new ArrivalLog(files);
  }

  checkOpen(): void {
    if (this.isClosed) throw new TeamsError('CLOSED', `The fake team ${quote(this.files.team)} is closed.`);
  }

  hasTeam(): boolean {
    return this.files.environment.fs.existsSync(this.files.folder);
  }

  fail(name: string, cause: unknown): Error {
    const failure = new Error(`The stand-in ${quote(name)} stopped: ${messageOf(cause)}`, { cause });
    this.failures.push(failure);
    return failure;
  }

  /** Records the failure of a stand-in that will answer no more, and ends the waits that may depend on it. */
  failAndEndWaits(name: string, cause: unknown): void {
    this.lastStop = this.fail(name, cause);
    this.nextStop.abort(this.lastStop);
    this.nextStop = new AbortController();
  }

  /**
   * Aborts with a script's error, for the waits of the code under test, which would otherwise hang on a stand-in that
   * has stopped. That code may swallow the error, so it still counts as not passed on.
   */
  failureSignal(): AbortSignal {
    const { lastStop } = this;
    return lastStop && this.failures.includes(lastStop) ? AbortSignal.abort(lastStop) : this.nextStop.signal;
  }

  /** A script runs where no test can catch its error, so the next wait, `stop` or `close` throws it. */
  throwFailure(): void {
    const failure = this.failures.shift();
    if (failure) throw failure;
  }

  /**
   * Polls until `find` returns a value. For the error after a timeout, `explain` describes what was wanted and what was
   * seen instead.
   */
  async until<T>(
    find: () => T | undefined | Promise<T | undefined>,
    explain: () => [wanted: string, seen: string],
    { timeoutMs: given, signal }: FakeWaitOptions = {},
  ): Promise<T> {
    const { clock } = this.files.environment;
    const timeoutMs = checkDuration(given, 'timeoutMs') ?? this.timeoutMs;
    const deadline = clock.elapsed() + timeoutMs;
    for (;;) {
      signal?.throwIfAborted();
      this.throwFailure();
      this.arrivals.recordAll();
      const found = await find();
      if (found !== undefined) return found;
      if (this.isClosed || clock.elapsed() >= deadline) break;
      await sleep(clock, POLL_MS, signal);
    }
    const [wanted, seen] = explain();
    if (this.isClosed) throw new TeamsError('CLOSED', `The fake team was closed while waiting for ${wanted}.\n${seen}`);
    throw new TeamsError('TIMEOUT', `Waited ${timeoutMs} ms for ${wanted}.\n${seen}`);
  }
}
