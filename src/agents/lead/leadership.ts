import { isTeamsError, TeamsError } from '../../errors.js';
import { livenessOf, thisProcess } from '../../platform/identity/process-identity.js';
import { NO_CLAUDE_CODE_BACKEND, runsInLeadProcess } from '../../protocol/member-kind.js';
import { LEAD, SDK_KEY } from '../../protocol/names.js';
import { withBudget, type Budget } from '../../protocol/spending.js';
import { leadOf, type ProcessIdentity, type TeamConfig } from '../../protocol/team-config.js';
import { withMember, withPatch } from '../../teams/roster-edits.js';
import { patched } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';
import { ignoreGone } from '../shared/agent-roster.js';
import { readMarker } from '../shared/interrupts.js';

/**
 * `launchedPid` is the process id of a lead that `launchCommand` started. Such a lead records nothing but that id, which
 * may belong to another process by now.
 */
function whyCannotLead(
  config: TeamConfig,
  launchedPid: number,
  takeOver: boolean,
): { problem: string; hint: string } | undefined {
  const { leadProcess } = config;
  const liveness = livenessOf(leadProcess);
  if (leadProcess && liveness === 'alive')
    return { problem: `is led by process ${leadProcess.pid}.`, hint: 'End it, or join as a Teammate.' };
  if (takeOver) return undefined;
  const unsure = (problem: string) => ({ problem, hint: 'If it has ended, pass takeOver: true.' });
  if (launchedPid > 0 && livenessOf({ pid: launchedPid }) === 'alive')
    return unsure(`is led by Claude Code, as process ${launchedPid}.`);
  if (leadProcess) return liveness === 'dead' ? undefined : unsure('is led from another host or container.');
  if (config.leadSessionId === undefined || SDK_KEY in config) return undefined;
  return unsure('was made by a Claude Code that does not record its process, so it may still be leading.');
}

async function getOrCreate(
  { store, team, roster }: AgentContext,
  description: string | undefined,
): Promise<TeamConfig> {
  const found = await roster.get().catch(ignoreGone);
  if (found) return found;
  return store.create(team, { description }).catch((error: unknown) => {
    if (!isTeamsError(error, 'TEAM_EXISTS')) throw error;
    return roster.get();
  });
}

/** Makes this process the team's lead, and gives the identity that the config now records as `leadProcess`. */
export async function takeLead(
  agent: AgentContext,
  options: { description?: string; takeOver?: boolean; permissionMode?: string; budget?: Budget },
): Promise<ProcessIdentity> {
  const { team } = agent;
  const { permissionMode = 'default' } = options;
  // Teammates that other processes start find the lead's mode here.
  const leadProcess = { ...thisProcess(), ...(permissionMode !== 'default' && { permissionMode }) };
  await getOrCreate(agent, options.description);
  const launchedPid = Number(await readMarker(agent, agent.paths.session(team, LEAD)));
  const { members } = await agent.roster.change((raw, config) => {
    const reason = whyCannotLead(config, launchedPid, options.takeOver ?? false);
    if (reason)
      throw new TeamsError('TEAM_ACTIVE', `Team ${quote(team)} ${reason.problem}`, { hint: reason.hint, team });
    const name = leadOf(config)?.name;
    if (name !== undefined && name !== LEAD) {
      const problem = `Team ${quote(team)} calls its lead ${quote(name)}, and a TeamLead is always "${LEAD}".`;
      throw new TeamsError('INVALID_INPUT', problem, {
        hint: 'Lead a new team, or use an InboxClient under that name.',
        team,
        member: name,
      });
    }
    // A backend on the lead's entry would tell senders that Claude Code still reads the lead's inbox.
    const withLead = name
      ? withPatch(raw, config, LEAD, NO_CLAUDE_CODE_BACKEND)
      : withMember(raw, config, { name: LEAD, agentType: LEAD }, agent.clock.now());
    return { ...withBudget(withLead ?? raw, config, options.budget), leadProcess, [SDK_KEY]: raw[SDK_KEY] ?? { v: 1 } };
  });
  // These teammates ran in the process of the earlier lead, and ended with it.
  for (const member of members.filter(runsInLeadProcess)) {
    await agent.attempt(`take ${member.name} off the team`, () => agent.roster.remove(member, { crashed: true }), {
      member: member.name,
    });
  }
  return leadProcess;
}

export function isLedBy({ leadProcess }: TeamConfig, leader: ProcessIdentity | undefined): boolean {
  return leadProcess?.pid === leader?.pid && leadProcess?.claimedAt === leader?.claimedAt;
}

/** Leaves the team for the next lead, which may be in this same process. */
export async function giveUpLead({ roster }: AgentContext, leader: ProcessIdentity | undefined): Promise<void> {
  await roster
    .change((raw, config) => (isLedBy(config, leader) ? patched(raw, { leadProcess: null }) : undefined))
    .catch(ignoreGone);
}
