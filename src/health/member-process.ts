import { livenessOf, type Liveness } from '../platform/identity/process-identity.js';
import { runsInLeadProcess } from '../protocol/member-kind.js';
import { stateOf } from '../protocol/members.js';
import { leadOf, type Member, type TeamConfig } from '../protocol/team-config.js';

/** Whether a member's process runs. The lead's process also runs Claude Code's in-process teammates. */
export function livenessOfMember(config: TeamConfig, member: Member): Liveness {
  const sharesLeadProcess = member === leadOf(config) || runsInLeadProcess(member);
  return livenessOf(stateOf(member)?.process ?? (sharesLeadProcess ? config.leadProcess : undefined));
}
