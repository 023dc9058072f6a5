import type { Cost, PromptResponse } from '@agentclientprotocol/sdk';
import type { RuntimeHost } from '../runtime.js';
import { valueAt } from './value-at.js';

const countOf = (value: unknown) => (typeof value === 'number' && value > 0 ? value : 0);

/** Passes on what an agent says that it has spent. */
export class UsageReporter {
  /** The conversation's cost so far, all of which has been reported. */
  costUsd = 0;
  private hasHeardCost = false;

  constructor(private readonly host: RuntimeHost) {}

  /** `usage` is not yet a stable part of the protocol. Codex and Gemini CLI both give the turn's own tokens in it. */
  addTokens(response: PromptResponse): void {
    const inputTokens = countOf(valueAt(response, 'usage', 'inputTokens'));
    const outputTokens = countOf(valueAt(response, 'usage', 'outputTokens'));
    if (inputTokens + outputTokens > 0) this.host.reportUsage({ inputTokens, outputTokens });
  }

  /** A cost is the session's total so far. One in another currency is left out. */
  setCost(cost: Cost | null | undefined): void {
    if (cost?.currency !== 'USD') return;
    // An agent that has loaded a conversation may count from zero again.
    if (!this.hasHeardCost && cost.amount < this.costUsd) this.costUsd = 0;
    this.hasHeardCost = true;
    if (cost.amount <= this.costUsd) return;
    const costUsd = cost.amount - this.costUsd;
    // The conversation's id carries the total, and is stored at each report.
    this.costUsd = cost.amount;
    this.host.reportUsage({ inputTokens: 0, outputTokens: 0, costUsd });
  }
}
