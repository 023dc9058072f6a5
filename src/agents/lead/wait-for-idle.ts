import { findMember } from '../../protocol/members.js';
import { USER } from '../../protocol/names.js';
import type { Member } from '../../protocol/team-config.js';
import type { AgentContext } from '../shared/agent-context.js';
import { isTreatedAsClaudeCode } from './teammate-supervisor.js';
import { getTeammate, unreadIdsOf, type WaitContext } from './wait-context.js';

/**
 * A bot's `isActive` is true from before it acks a message until after its idle notice. The roster is checked both
 * before and after the inboxes, to catch a bot that writes to another bot and goes idle in between.
 */
async function areBotsIdle(agent: AgentContext, bots: Member[]): Promise<boolean> {
  if (bots.some(({ isActive }) => isActive)) return false;
  for (const { name } of bots) if ((await unreadIdsOf(agent, name)).length > 0) return false;
  const config = await agent.roster.get();
  return !bots.some(({ name }) => findMember(config, name)?.isActive);
}

/** Waits until the named teammates, or else all teammates, have no unread messages and have ended their turns. */
export async function waitForIdle(
  { agent, supervisor, loop }: WaitContext,
  names: string[] | undefined,
  signal: AbortSignal,
): Promise<void> {
  for (const name of names ?? []) await getTeammate(agent, name);
  const isAwaited = ({ name }: Member) => name !== agent.name && (names?.includes(name) ?? name !== USER);
  await loop.until(async () => {
    const { config } = supervisor;
    if (!config) return undefined;
    const members = config.members.filter(isAwaited);
    const bots = members.filter((member) => !isTreatedAsClaudeCode(config, member));
    const areOthersIdle = members.every(
      (member) => bots.includes(member) || supervisor.observerOf(member.name)?.isIdle,
    );
    return (areOthersIdle && (await areBotsIdle(agent, bots))) || undefined;
  }, signal);
}
