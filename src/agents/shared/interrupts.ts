import { memberKind } from '../../protocol/member-kind.js';
import { requireTeammate } from '../../protocol/members.js';
import { sleep } from '../../util/async/clock.js';
import type { AgentContext } from './agent-context.js';

const LARGEST_MARKER = 1024 * 1024;
// A file's time can lag by a tick of the kernel's clock, which is at most 10 ms.
const TICK_MS = 12;

export async function readMarker({ storage }: AgentContext, path: string): Promise<string | undefined> {
  return (await storage.read(path, LARGEST_MARKER))?.bytes.toString();
}

export async function leaveInterrupt(agent: AgentContext, name: string, reason: string): Promise<void> {
  const { roster, storage, paths, team } = agent;
  const config = await roster.get();
  const member = requireTeammate(config, agent.name, name);
  await storage.replace(paths.interrupt(team, name), Buffer.from(reason));
  // The pause dates any later assignment after the interrupt's file, which is how a bot tells their order.
  await sleep(agent.clock, 2 * TICK_MS);
  if (memberKind(config, member.name) === 'bot' || (await storage.stat(paths.session(team, name)))) return;
  agent.warn(
    'ORDER_UNCONFIRMED',
    `may not reach ${name} with an interrupt: it shows no sign of the hooks that spawn() and launchCommand() set up.`,
    { member: name },
  );
}

/** Takes the reason of an interrupt that waits for this agent, if one does. One for an earlier holder of the name is dropped. */
export async function takeInterrupt(agent: AgentContext): Promise<{ reason: string; at: number } | undefined> {
  const path = agent.paths.interrupt(agent.team, agent.name);
  if (!(await agent.storage.stat(path))) return undefined;
  const joinedAt = (await agent.roster.find(agent.name))?.joinedAt ?? 0;
  // Moved aside first, so that a newer interrupt is not removed unread.
  const taken = `${path}.taken`;
  await agent.storage.rename(path, taken);
  const content = await agent.storage.read(taken, LARGEST_MARKER).finally(() => agent.storage.remove(taken));
  if (!content) return undefined;
  const at = content.info.modifiedAt + TICK_MS;
  // If the agent seems not to have joined yet, the clock was set back, and the interrupt only seems older.
  return at < joinedAt && joinedAt <= agent.clock.now() ? undefined : { reason: content.bytes.toString(), at };
}
