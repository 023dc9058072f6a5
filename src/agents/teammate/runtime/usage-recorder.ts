import { findMember, isSameMember, usageSchema } from '../../../protocol/members.js';
import { SDK_KEY } from '../../../protocol/names.js';
import type { Member } from '../../../protocol/team-config.js';
import type { Usage } from '../../../runtimes/runtime.js';
import { withPatch } from '../../../teams/roster-edits.js';
import { checkInput } from '../../../util/check-input.js';
import { isObject } from '../../../util/objects.js';
import { SharedRun } from '../../../util/shared-run.js';
import type { AgentContext } from '../../shared/agent-context.js';

/** Keeps the totals of what a runtime reports on the teammate's roster entry. */
export class UsageRecorder {
  readonly #totals: Usage = { inputTokens: 0, outputTokens: 0 };
  readonly #writes = new SharedRun(() => this.agent.attempt('record its usage', () => this.#write()));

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

  async #write(): Promise<void> {
    const { roster, name } = this.agent;
    await roster.change((raw, config) => {
      const member = findMember(config, name);
      const state = member?.[SDK_KEY];
      if (!isSameMember(member, this.entry) || !isObject(state)) return undefined;
      return withPatch(raw, config, name, { [SDK_KEY]: { ...state, usage: { ...this.#totals } } });
    });
  }
}
