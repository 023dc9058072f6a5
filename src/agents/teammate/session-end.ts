import { livenessOf } from '../../platform/identity/process-identity.js';
import { memberKind } from '../../protocol/member-kind.js';
import { leadOf, type TeamConfig } from '../../protocol/team-config.js';

/**
 * Whether the team belongs to a Claude Code that was killed before it could delete it. The team of a dead `TeamLead`
 * does not count, because the next lead takes it over.
 */
export function hasSessionEnded(config: TeamConfig): boolean {
  const lead = leadOf(config);
  return !!lead && memberKind(config, lead.name) === 'claude-code' && livenessOf(config.leadProcess) === 'dead';
}
