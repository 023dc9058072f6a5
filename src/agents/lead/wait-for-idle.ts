import { findMember } from '../../protocol/members.js';
import { USER } from '../../protocol/names.js';
import type { Member } from '../../protocol/team-config.js';
import { few, quote } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';
import { isTreatedAsClaudeCode } from './teammate-supervisor.js';
import { getTeammate, unreadOf, type LeadWait, type WaitContext } from './wait-context.js';

/**
 * A bot's `isActive` is true from before it acks a message until after its idle notice. The roster is checked both
 * before and after the inboxes, to catch a bot that writes to another bot and goes idle in between.
 */
async function findBusyBots(agent: AgentContext, bots: Member[]): Promise<Member[]> {
  const busy: Member[] = [];
  for (const bot of bots) if (bot.isActive || (await unreadOf(agent, bot.name)).length > 0) busy.push(bot);
  if (busy.length > 0 || bots.length === 0) return busy;
  const config = await agent.roster.get();
  return bots.filter(({ name }) => findMember(config, name)?.isActive);
}

/** Waits until the named teammates, or else all teammates, have no unread messages and have ended their turns. */
export async function waitForIdle(
  { agent, supervisor, loop }: WaitContext,
  names: string[] | undefined,
  wait: LeadWait,
): Promise<void> {
  for (const name of names ?? []) await getTeammate(agent, name);
  const isAwaited = ({ name }: Member) => name !== agent.name && (names?.includes(name) ?? name !== USER);
  await loop.until(async () => {
    const { config } = supervisor;
    if (!config) return undefined;
    const members = config.members.filter(isAwaited);
    const bots = members.filter((member) => !isTreatedAsClaudeCode(config, member));
    const others = members.filter((member) => !bots.includes(member) && !supervisor.observerOf(member.name)?.isIdle);
    const busy = [...others, ...(await findBusyBots(agent, bots))];
    if (busy.length === 0) return true;
    wait.obstacle = `Still busy: ${few(busy.map(({ name }) => quote(name)))}`;
    return undefined;
  }, wait.signal);
}
