import { setMaxListeners } from 'node:events';
import { isTeamsError, messageOf, TeamsError, TeamsWarning } from '../../errors.js';
import { LEAD } from '../../protocol/names.js';
import type { Paths } from '../../protocol/paths.js';
import type { Storage } from '../../storage/storage.js';
import { internalsOf } from '../../teams/store-internals.js';
import type { TeamStore } from '../../teams/team-store.js';
import type { Clock } from '../../util/clock.js';
import { quote } from '../../util/text.js';
import { AgentRoster } from './agent-roster.js';

const REPEAT_WARNING_MS = 60_000;

/** An agent's place in a team and its span of life, which all of its parts share. */
export class AgentContext {
  readonly storage: Storage;
  readonly clock: Clock;
  readonly paths: Paths;
  readonly roster: AgentRoster;
  /** What the lead is called, known once the roster was read. */
  lead = LEAD;
  /** Aborts as soon as the agent begins to close. */
  readonly signal: AbortSignal;
  readonly closed: Promise<void>;
  readonly #life = new AbortController();
  #markClosed: (() => void) | undefined;
  #starting: Promise<void> | undefined;
  #lastWarning = { message: '', at: 0 };

  constructor(
    readonly store: TeamStore,
    readonly team: string,
    readonly name: string,
  ) {
    ({ storage: this.storage, paths: this.paths } = internalsOf(store));
    this.clock = this.storage.clock;
    this.roster = new AgentRoster(store, team);
    this.signal = this.#life.signal;
    // Every wait and every running task listens.
    setMaxListeners(0, this.signal);
    this.closed = new Promise((resolve) => (this.#markClosed = resolve));
  }

  /** Runs `enter` once. A start that failed can be tried again. */
  async start(enter: () => Promise<void>): Promise<void> {
    this.signal.throwIfAborted();
    this.#starting ??= enter().catch((error: unknown) => {
      this.#starting = undefined;
      throw error;
    });
    await this.#starting;
  }

  /** For calls that need a running agent. */
  checkStarted(): void {
    this.signal.throwIfAborted();
    if (!this.#starting) throw new TeamsError('CLOSED', `${quote(this.name)} is not running. Call start() first.`);
  }

  /** Aborts the signal, and runs `leave` once if the agent had started. It never rejects. */
  close(leave: () => Promise<void>, why = 'was closed'): Promise<void> {
    if (this.signal.aborted) return this.closed;
    this.#life.abort(new TeamsError('CLOSED', `${quote(this.name)} of team ${quote(this.team)} ${why}.`));
    const left = this.#starting?.then(() => this.attempt('leave the team', leave));
    // A failed start is reported to whoever started it.
    void Promise.allSettled([left]).then(this.#markClosed);
    return this.closed;
  }

  /** For work that no caller waits for: a failure becomes a warning. */
  async attempt<T>(what: string, work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      // The end of the agent or of its team cuts short whatever is under way, and is no fault.
      const isEnd = error === this.signal.reason || isTeamsError(error, 'TEAM_NOT_FOUND');
      if (!isEnd) this.warn(`could not ${what}: ${messageOf(error)}`, error);
      return undefined;
    }
  }

  warn(problem: string, cause?: unknown): void {
    const message = `${quote(this.name)} of team ${quote(this.team)} ${problem}`;
    // A lasting fault is met again at every poll.
    const at = this.clock.elapsed();
    if (message === this.#lastWarning.message && at - this.#lastWarning.at < REPEAT_WARNING_MS) return;
    this.#lastWarning = { message, at };
    internalsOf(this.store).warn(new TeamsWarning('BACKGROUND_ERROR', message, { cause }));
  }
}

/** How long a closing agent waits for handlers whose signal it has aborted. */
export const HANDLER_GRACE_MS = 5000;
