import { TeamsError } from '../../errors.js';
import type { InboxClient } from '../../inbox/inbox-client.js';
import { livenessOf, thisProcess } from '../../platform/identity/process-identity.js';
import { memberKind } from '../../protocol/member-kind.js';
import { findMember, isSameMember, stateOf } from '../../protocol/members.js';
import { LEAD, SDK_KEY } from '../../protocol/names.js';
import { leadOf, type Member, type TeamConfig } from '../../protocol/team-config.js';
import { memberOf, withMember, withoutMember, withPatch } from '../../teams/roster-edits.js';
import { quote } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';
import { dropOldOrders } from '../shared/old-orders.js';

function whyTaken(config: TeamConfig, member: Member): string | undefined {
  if (member === leadOf(config)) return 'is the lead. Choose another name.';
  if (memberKind(config, member.name) === 'claude-code') return 'is a Claude Code teammate. Choose another name.';
  const holder = stateOf(member)?.process;
  if (!holder) return undefined;
  const liveness = livenessOf(holder);
  if (liveness === 'dead') return undefined;
  return liveness === 'alive'
    ? `is running already, as process ${holder.pid}. Stop it, or choose another name.`
    : `was started on another host or in another container, so it may still be running. If it is not, take it off the roster with store.removeMember().`;
}

/** Puts a bot on the roster, or takes over the entry that a crashed bot or `addMember` left under its name. */
export async function joinTeam(
  agent: AgentContext,
  inbox: InboxClient,
  profile: { agentType?: string; color?: string; description?: string },
): Promise<Member> {
  const { team, name } = agent;
  const now = agent.clock.now();
  const own = { ...profile, isActive: true, joinedAt: now, cwd: process.cwd(), [SDK_KEY]: { process: thisProcess() } };
  const isNew = !(await agent.roster.find(name));
  // All under the lock, so that of two restarts which both find the holder dead only one gets the name.
  const joined = await agent.roster.change((raw, config) => {
    const found = findMember(config, name);
    if (!found) return withMember(raw, config, { name, agentType: 'bot', ...own }, now);
    const reason = whyTaken(config, found);
    if (reason)
      throw new TeamsError('MEMBER_EXISTS', `${quote(name)} of team ${quote(team)} ${reason}`, { member: name });
    return withPatch(raw, config, name, own);
  });
  agent.lead = leadOf(joined)?.name ?? LEAD;
  const member = memberOf(joined, name);
  if (isNew) await agent.attempt('read its inbox', () => dropOldOrders(inbox, member));
  return member;
}

/** Puts the roster back as it was before `joined` took the name. The tasks of that name keep their owner. */
export async function undoJoin(
  { roster, name }: AgentContext,
  joined: Member,
  before: Member | undefined,
): Promise<void> {
  await roster.change((raw, config) => {
    if (!isSameMember(findMember(config, name), joined)) return undefined;
    if (!before) return withoutMember(raw, config, name);
    const cleared = Object.fromEntries(Object.keys(joined).map((key) => [key, null]));
    return withPatch(raw, config, name, { ...cleared, ...before });
  });
}
