import { usageSchema } from '../../../protocol/members.js';
import type { Member } from '../../../protocol/team-config.js';
import type { Usage } from '../../../runtimes/runtime.js';
import { checkInput } from '../../../util/check-input.js';
import { SharedRun } from '../../../util/async/shared-run.js';
import type { AgentContext } from '../../shared/agent-context.js';
import { patchState } from './member-state.js';

/** Keeps the totals of what a runtime reports on the teammate's roster entry. */
export class UsageRecorder {
  readonly #totals: Usage = { inputTokens: 0, outputTokens: 0 };
  readonly #writes = new SharedRun(() =>
    this.agent.attempt('record its usage', () => patchState(this.agent, this.entry, { usage: { ...this.#totals } })),
  );

  constructor(
    private readonly agent: AgentContext,
    private readonly entry: Member,
  ) {}

  add(usage: Usage): void {
    void this.agent.attempt('record its usage', () => {
      const { inputTokens, outputTokens, costUsd } = checkInput(usageSchema, usage, 'usage');
      this.#totals.inputTokens += inputTokens;
      this.#totals.outputTokens += outputTokens;
      if (costUsd !== undefined) this.#totals.costUsd = (this.#totals.costUsd ?? 0) + costUsd;
      return this.#writes.run();
    });
  }

  /** Resolves once all that was reported is written. */
  async settled(): Promise<void> {
    await this.#writes.settled();
  }
}
