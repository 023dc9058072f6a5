import { isTeamsError, TeamsError } from '../../errors.js';
import { livenessOf, thisProcess } from '../../platform/process-identity.js';
import { LEAD, SDK_KEY } from '../../protocol/names.js';
import { leadOf, type ProcessIdentity, type TeamConfig } from '../../protocol/team-config.js';
import { sessionFile } from '../../runtimes/claude/marker-files.js';
import { withMember, withPatch } from '../../teams/roster-edits.js';
import { patched } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';
import { ignoreGone } from '../shared/agent-roster.js';
import { readMarker } from '../shared/interrupts.js';

/** `launched` is a lead that `launchCommand` started. It leaves only its id, which may be another process's by now. */
function whyLed(config: TeamConfig, launched: number, takeOver: boolean): string | undefined {
  const { leadProcess } = config;
  const liveness = livenessOf(leadProcess);
  if (leadProcess && liveness === 'alive')
    return `is led by process ${leadProcess.pid}. End it, or join as a Teammate.`;
  if (takeOver) return undefined;
  const unsure = 'If it has ended, pass takeOver: true.';
  if (launched > 0 && livenessOf({ pid: launched }) === 'alive')
    return `is led by Claude Code, as process ${launched}. ${unsure}`;
  if (leadProcess) return liveness === 'dead' ? undefined : `is led from another host or container. ${unsure}`;
  if (config.leadSessionId === undefined || SDK_KEY in config) return undefined;
  return `was made by a Claude Code that does not record its process, so it may still be leading. ${unsure}`;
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

/** Makes this process the team's lead, and gives the mark by which the config says so. */
export async function takeLead(
  agent: AgentContext,
  options: { description?: string; takeOver?: boolean },
): Promise<ProcessIdentity> {
  const { team } = agent;
  const leadProcess = thisProcess();
  await getOrCreate(agent, options.description);
  const launched = Number(await readMarker(agent, sessionFile(agent.paths, team, LEAD)));
  const { members } = await agent.roster.change((raw, config) => {
    const reason = whyLed(config, launched, options.takeOver ?? false);
    if (reason) throw new TeamsError('TEAM_ACTIVE', `Team ${quote(team)} ${reason}`);
    const name = leadOf(config)?.name;
    if (name !== undefined && name !== LEAD) {
      const problem = `Team ${quote(team)} calls its lead ${quote(name)}, and a TeamLead is always "${LEAD}".`;
      throw new TeamsError('INVALID_INPUT', `${problem} Lead a new team, or use an InboxClient under that name.`);
    }
    // These two fields would tell senders that Claude Code still takes from the lead's inbox.
    const withLead = name
      ? withPatch(raw, config, LEAD, { backendType: null, tmuxPaneId: '' })
      : withMember(raw, config, { name: LEAD, agentType: LEAD }, agent.clock.now());
    return { ...(withLead ?? raw), leadProcess, [SDK_KEY]: raw[SDK_KEY] ?? { v: 1 } };
  });
  // They ran inside the lead that has ended.
  for (const member of members.filter(({ backendType }) => backendType === 'in-process')) {
    await agent.attempt(`take ${member.name} off the team`, () => agent.roster.remove(member));
  }
  return leadProcess;
}

export function isLedBy({ leadProcess }: TeamConfig, mark: ProcessIdentity | undefined): boolean {
  return leadProcess?.pid === mark?.pid && leadProcess?.claimedAt === mark?.claimedAt;
}

/** Leaves the team for the next lead, which may be in this same process. */
export async function giveUpLead({ roster }: AgentContext, mark: ProcessIdentity | undefined): Promise<void> {
  await roster
    .change((raw, config) => (isLedBy(config, mark) ? patched(raw, { leadProcess: null }) : undefined))
    .catch(ignoreGone);
}
