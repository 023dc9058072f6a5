import { describeOutage, type Outage } from '../../protocol/members.js';
import { UnavailableError } from '../../tasks/unavailable-error.js';
import { sleep } from '../../util/async/clock.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { shorten } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';
import { retryWrite } from '../shared/retry-write.js';
import type { IdleReporter } from './idle-reporter.js';
import { afterFailure, afterSuccess, afterUnavailable, isPaused, type OutageState } from './outage-rule.js';

/** How long after a pause the other tasks have a bot to themselves, before one that has met a server fault is tried again. */
const HEAD_START_MS = 1000;

/** Frees the work as in an outage, but begins none: the budget itself pauses the bot, and tells the lead. */
export class OverBudgetError extends UnavailableError {}

/** Holds a bot's outage: it records each pause on the roster, tells the lead of the first, and wakes the bot after each. */
export class OutageKeeper {
  isOverBudget = false;
  #state: OutageState = {};
  /** The tasks that have met a server fault. */
  readonly #suspects = new BoundedMap<string, true>(1000);

  constructor(
    private readonly agent: AgentContext,
    private readonly retryDelayMs: number,
    private readonly idleReporter: IdleReporter,
    private readonly teammate: { record: (outage: Outage) => Promise<unknown>; refresh: () => Promise<void> },
  ) {}

  /** Whether the bot must take no work now. */
  get isPaused(): boolean {
    return this.isOverBudget || isPaused(this.#state, this.agent.clock.now());
  }

  /** It stays true between two pauses, while the bot tries whether it can work again. */
  get isOngoing(): boolean {
    return this.#state.outage !== undefined;
  }

  noteSuccess(): void {
    this.#state = afterSuccess(this.#state, this.agent.clock.now());
  }

  async noteUnavailable(error: UnavailableError): Promise<void> {
    if (error instanceof OverBudgetError) return;
    const { message, retryAt } = error;
    const reason = shorten(message) || 'No reason was given.';
    return this.#enter(afterUnavailable(this.#state, { reason, retryAt }, this.#timing));
  }

  /** Whether a task is to blame for an error: it meets a server fault again, although the service has just worked for another. */
  blames(taskId: string, error: UnavailableError): boolean {
    if (!('isServerFault' in error)) return false;
    const isRepeat = this.#suspects.get(taskId) === true;
    this.#suspects.set(taskId, true);
    return isRepeat && !this.isOngoing && this.#state.streak === undefined;
  }

  /** From when a task may be tried. One that may have provoked the outage lets the others go first. */
  heldUntil(taskId: string): number {
    const { outage } = this.#state;
    return outage && this.#suspects.get(taskId) ? outage.retryAt + HEAD_START_MS : 0;
  }

  noteRuntimeFailure(taskId: string, error: string): Promise<void> {
    return this.#enter(afterFailure(this.#state, taskId, error, this.#timing));
  }

  get #timing() {
    return { now: this.agent.clock.now(), retryDelayMs: this.retryDelayMs };
  }

  async #enter(state: OutageState): Promise<void> {
    const { agent, teammate } = this;
    const before = this.#state.outage;
    this.#state = state;
    if (!state.outage || state.outage === before) return;
    const { reason, since, retryAt } = state.outage;
    const outage = { reason, since, retryAt };
    const what = 'record its outage';
    const resume = async () => {
      // The pause has had its length, even if the clock was set back meanwhile.
      if (this.#state.outage?.retryAt === retryAt && this.isPaused) {
        this.#state.outage.retryAt = outage.retryAt = agent.clock.now();
        await agent.attempt(what, () => teammate.record(outage));
      }
      await teammate.refresh();
    };
    sleep(agent.clock, retryAt - agent.clock.now() + 1, agent.signal).then(resume, () => null);
    await agent.attempt(what, () => retryWrite(agent, what, () => teammate.record(outage), agent.signal));
    if (before) return;
    agent.warn('OUTAGE', describeOutage(outage));
    const text = `${agent.name} ${describeOutage(outage)}\nIt will go on by itself. Until then its mail waits, and others can take the tasks.`;
    await this.idleReporter.report(text, 'Unavailable for now');
  }
}
