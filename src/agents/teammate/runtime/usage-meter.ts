import { changeTask } from '../../../files/tasks/change-task.js';
import { budgetReached, spendingOf, withUncounted, withUsage } from '../../../protocol/spending.js';
import type { TeamConfig } from '../../../protocol/team-config.js';
import { addUsage, usageSchema, type Usage } from '../../../protocol/usage.js';
import { checkInput } from '../../../util/check-input.js';
import type { AgentContext } from '../../shared/agent-context.js';
import { retryWrite } from '../../shared/retry-write.js';
import { OverBudgetError, type OutageKeeper } from '../outage-keeper.js';
import { rethrowUnlessLost } from '../tasks/lost-claim.js';

/** A turn that reaches the budget with its last report must keep its result, and ACP's turns end well after theirs. */
const LAST_REPORT_MS = 1000;

/** Adds what a runtime reports to the team's count and to its task, and holds the runtime to the team's budget. */
export class UsageMeter {
  #writes: Promise<unknown> = Promise.resolve();
  #reported: Usage | undefined;
  #turn: { taskId: string | undefined; stop: AbortController; cancelStop?: () => void } | undefined;

  constructor(
    private readonly agent: AgentContext,
    private readonly outage: OutageKeeper,
  ) {}

  /** Pauses the teammate and ends its turn if this config's budget is reached, and otherwise lets it work. */
  follow(config: TeamConfig): void {
    const reason = budgetReached(spendingOf(config));
    this.outage.isOverBudget = reason !== undefined;
    const turn = this.#turn;
    if (turn && reason !== undefined)
      turn.cancelStop ??= this.agent.clock.timer(LAST_REPORT_MS, () => turn.stop.abort(new OverBudgetError(reason)));
  }

  /** Runs a turn, unless the budget is reached. It settles once all that the turn has reported is written. */
  async during<T>(taskId: string | undefined, stop: AbortController, run: () => Promise<T>): Promise<T> {
    const config = await this.agent.roster.get();
    this.follow(config);
    if (this.outage.isOverBudget) throw new OverBudgetError("The team's budget is reached.");
    this.#turn = { taskId, stop };
    try {
      const output = await run();
      this.#noteIfUncounted(config);
      return output;
    } finally {
      this.#turn.cancelStop?.();
      this.#turn = undefined;
      await this.settled();
    }
  }

  add(report: Usage): void {
    const { agent } = this;
    const taskId = this.#turn?.taskId;
    void agent.attempt('record its usage', () => {
      const usage = checkInput(usageSchema, report, 'usage');
      this.#reported = addUsage(this.#reported, usage);
      this.#write(async () => {
        this.follow(await agent.roster.change((raw, config) => withUsage(raw, config, agent.name, usage)));
      });
      if (taskId === undefined) return;
      this.#write(async () => {
        const list = await agent.openList();
        const added = changeTask(list, taskId, {}, (task) => ({ ...task, usage: addUsage(task.usage, usage) }));
        await added.catch(rethrowUnlessLost);
      });
    });
  }

  /** Resolves once all that was reported is written. */
  async settled(): Promise<void> {
    await this.#writes;
  }

  #noteIfUncounted(config: TeamConfig): void {
    const { name, roster } = this.agent;
    const { budget, uncounted } = spendingOf(config);
    const { inputTokens = 0, outputTokens = 0, costUsd } = this.#reported ?? {};
    const lacksCost = budget?.costUsd !== undefined && costUsd === undefined;
    const lacksTokens = budget?.tokens !== undefined && inputTokens + outputTokens === 0;
    if ((lacksCost || lacksTokens) && !uncounted?.includes(name))
      this.#write(() => roster.change((raw, latest) => withUncounted(raw, latest, name)));
  }

  #write(write: () => Promise<unknown>): void {
    const { agent } = this;
    const what = 'record its usage';
    this.#writes = this.#writes.then(() => agent.attempt(what, () => retryWrite(agent, what, write, agent.signal)));
  }
}
