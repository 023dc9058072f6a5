import { livenessOf } from '../platform/identity/process-identity.js';
import { findMember, stateOf } from '../protocol/members.js';
import type { TeamConfig } from '../protocol/team-config.js';
import { quote } from '../util/text.js';

/** The text of the warning for mail to a bot or a spawned teammate whose process has ended, if `to` is one. */
export function deadRecipientProblem(config: TeamConfig | undefined, to: string): string | undefined {
  const member = findMember(config, to);
  if (!config || !member || livenessOf(stateOf(member)?.process) !== 'dead') return undefined;
  return `The process of ${quote(to)} in team ${quote(config.name)} has ended, so its mail waits until it is started again.`;
}
