import { stateOf } from '../../../protocol/members.js';
import type { TeamConfig } from '../../../protocol/team-config.js';
import type { ReportProblem } from './teammate-problem.js';

/** Gives a function that reports each outage on a roster once, unless its last pause was over by `startedAt`. */
export function followOutages(report: ReportProblem, startedAt: number): (config: TeamConfig) => void {
  const reported = new Map<string, number>();
  return ({ members }) => {
    for (const member of members) {
      const outage = stateOf(member)?.outage;
      if (!outage || outage.retryAt < startedAt || reported.get(member.name) === outage.since) continue;
      reported.set(member.name, outage.since);
      report({ type: 'unavailable', member: member.name, reason: outage.reason, retryAt: outage.retryAt });
    }
  };
}
