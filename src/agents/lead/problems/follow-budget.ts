import { livenessOf } from '../../../platform/identity/process-identity.js';
import { mayBeClaudeCode, memberKind } from '../../../protocol/member-kind.js';
import { stateOf } from '../../../protocol/members.js';
import { budgetReached, spendingOf, totalUsage } from '../../../protocol/spending.js';
import type { TeamConfig } from '../../../protocol/team-config.js';
import { quote } from '../../../util/text.js';
import type { AgentContext } from '../../shared/agent-context.js';
import type { Desk } from '../../shared/desk.js';
import type { ReportProblem } from './teammate-problem.js';

/** Gives a function that says once that the budget is reached, and once for each teammate whose spending it misses. */
export function followBudget(
  agent: AgentContext,
  report: ReportProblem | undefined,
  desk: Desk | undefined,
): (config: TeamConfig) => void {
  const warned = new Set([agent.name]);
  let toldAtReset: number | undefined;
  return (config) => {
    const spending = spendingOf(config);
    const { budget, uncounted = [], resets = 0 } = spending;
    if (!budget) return;
    // Neither Claude Code in a terminal nor the client of an MCP server has a way to report.
    const silent = config.members.filter(
      ({ name, agentType }) => agentType === 'mcp' || mayBeClaudeCode(memberKind(config, name)),
    );
    for (const member of [...uncounted, ...silent.map(({ name }) => name)]) {
      if (warned.has(member)) continue;
      warned.add(member);
      const units = [budget.costUsd !== undefined && 'cost', budget.tokens !== undefined && 'tokens'].filter(Boolean);
      const problem = `has a budget that misses what ${quote(member)} spends: it does not report its ${units.join(' or its ')}.`;
      const warning = { code: 'BUDGET_INCOMPLETE', member, message: `The team ${problem}` } as const;
      agent.warn(warning.code, problem, { member });
      if (desk) void agent.attempt('pass on a warning', () => desk.warn(warning, agent.signal), { member });
    }
    const reason = budgetReached(spending);
    if (reason === undefined || toldAtReset === resets) return;
    // With no bot to stop, the count is an earlier run's, and the lead may be about to reset it.
    if (!config.members.map(stateOf).some((bot) => bot && livenessOf(bot.process) !== 'dead')) return;
    toldAtReset = resets;
    if (report) report({ type: 'budget', member: agent.name, reason, usage: totalUsage(spending) });
    else agent.warn('BUDGET_REACHED', `has agents that take no more turns. ${reason}`);
  };
}
