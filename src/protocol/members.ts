import * as z from 'zod';
import { TeamsError } from '../errors.js';
import { nearNames, suggestNames } from '../util/near-names.js';
import { quote } from '../util/text.js';
import { checkName, SDK_KEY } from './names.js';
import { processIdentitySchema, type Member, type TeamConfig } from './team-config.js';
import { usageSchema } from './usage.js';

/** A time in which a bot cannot work. The times are in milliseconds since the epoch. */
export interface Outage {
  reason: string;
  since: number;
  /** When its latest pause ends. */
  retryAt: number;
}

/** It goes on from the bot's name. */
export function describeOutage({ reason, retryAt }: Outage): string {
  return `takes no work until ${new Date(retryAt).toJSON()}: ${reason}`;
}

const stateSchema = z.object({
  /** The process of the bot, or of the Claude Code that a lead spawned. */
  process: processIdentitySchema,
  /** The private tmux server of a spawned Claude Code. A bot has none. */
  tmux: z.object({ socket: z.string(), server: processIdentitySchema }).optional(),
  /** Version 0.2.0 kept a runtime's totals here. Damage to them must not hide the process. */
  usage: usageSchema.optional().catch(undefined),
  /** The bot's latest outage. It stays when it is over, so that a lead also hears of a short one. */
  outage: z.object({ reason: z.string(), since: z.number(), retryAt: z.number() }).optional().catch(undefined),
});

/** What the SDK records on a member that it runs. */
export type MemberState = z.infer<typeof stateSchema>;

export function stateOf(member: Member): MemberState | undefined {
  return SDK_KEY in member ? stateSchema.safeParse(member[SDK_KEY]).data : undefined;
}

export function findMember(config: TeamConfig | undefined, name: string): Member | undefined {
  return config?.members.find((member) => member.name === name);
}

/** The sentence that follows "no such member". People often give a member's `agentType` in place of its name. */
export function suggestMembers(wanted: string, members: readonly Pick<Member, 'name' | 'agentType'>[]): string {
  const names = members.map(({ name }) => name);
  const typed = members.filter(({ agentType }) => agentType?.toLowerCase() === wanted.toLowerCase());
  if (typed.length === 0) return suggestNames(wanted, names);
  const choices = new Map(typed.map(({ name, agentType }) => [name, `${quote(name)} (of type ${quote(agentType)})`]));
  for (const name of nearNames(wanted, names)) if (!choices.has(name)) choices.set(name, quote(name));
  return `Did you mean ${[...choices.values()].slice(0, 5).join(' or ')}?`;
}

export function requireTeammate(config: TeamConfig, lead: string, name: string): Member {
  const member = findMember(config, name);
  if (member && name !== lead) return member;
  const teammates = config.members.filter((other) => other.name !== lead);
  throw new TeamsError('MEMBER_NOT_FOUND', `Team ${quote(config.name)} has no teammate ${quote(name)}.`, {
    hint: suggestMembers(checkName(name, 'The teammate'), teammates),
    member: name,
  });
}

/**
 * Whether a message is older than the member, and so is from or for an earlier holder of the name. A timestamp of whole
 * seconds stands for any moment in that second. If the member joined after `now`, the clock was set back, and a message
 * that is dated up to `now` only seems older.
 */
export function predates({ timestamp }: { timestamp: string }, { joinedAt = 0 }: Member, now = Infinity): boolean {
  const decimals = /[.,](\d+)/.exec(timestamp)?.[1]?.length ?? 0;
  const precisionMs = 10 ** Math.max(3 - decimals, 0);
  const sentAt = Date.parse(timestamp);
  return sentAt + precisionMs <= joinedAt && (joinedAt <= now || now < sentAt);
}

/** Whether two roster entries are the same holder of a name, and not a member that left and its successor. */
export function isSameMember(a: Member | undefined, b: Member | undefined): boolean {
  return a !== undefined && a.name === b?.name && a.joinedAt === b.joinedAt;
}
