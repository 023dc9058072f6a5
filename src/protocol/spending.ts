// A team's count of usage, and its budget. They are in the config, which every member watches already.
import * as z from 'zod';
import { TeamsError } from '../errors.js';
import { describeIssue, isObject, patched, type JsonObject } from '../util/objects.js';
import { quote } from '../util/text.js';
import { stateOf } from './members.js';
import { SDK_KEY } from './names.js';
import type { TeamConfig } from './team-config.js';
import { addUsage, usageSchema, type Usage } from './usage.js';

/** The SDK's usual key will not do, since it marks a team that the SDK has led. */
const KEY = `${SDK_KEY}Spending`;
/** Ten reports of $0.10 add up to a little less than $1. */
const ROUNDING_USD = 1e-9;

/** What a team's runtimes may spend in all. The limit that is reached first counts. */
export interface Budget {
  /** In US dollars, as the agents report them. */
  costUsd?: number | undefined;
  /** Input and output tokens together. */
  tokens?: number | undefined;
}

export const budgetSchema = z
  .strictObject({ costUsd: z.number().nonnegative().optional(), tokens: z.number().nonnegative().optional() })
  .refine(({ costUsd, tokens }) => (costUsd ?? tokens) !== undefined, 'needs costUsd or tokens');

const spendingSchema = z.looseObject({
  v: z.literal(1),
  /** An account with `joinedAt` is a copy of the totals that version 0.2.0 kept on a roster entry. */
  accounts: z.array(z.object({ name: z.string(), joinedAt: z.number().optional(), usage: usageSchema })),
  budget: budgetSchema.optional(),
  /** The members who have ended a turn without reporting what the budget limits. */
  uncounted: z.array(z.string()).optional(),
  resets: z.number().optional(),
});

export type Spending = z.infer<typeof spendingSchema>;

/** A count that cannot be read throws, because taking it for zero would lift the budget. */
export function spendingOf(config: TeamConfig): Spending {
  const { data, error } = spendingSchema.safeParse(config[KEY] ?? { v: 1, accounts: [] });
  if (error) {
    const problem = `"${KEY}" in the config of team ${quote(config.name)} cannot be read: ${describeIssue(error)}`;
    throw new TeamsError('CORRUPT_FILE', problem, { team: config.name, hint: 'Mend that key, or remove it.' });
  }
  for (const member of config.members) {
    const [{ name, joinedAt = 0 }, usage] = [member, stateOf(member)?.usage];
    if (!usage) continue;
    const others = data.accounts.filter((each) => each.name !== name || each.joinedAt !== joinedAt);
    data.accounts = [...others, { name, joinedAt, usage }];
  }
  return data;
}

export function usageByName({ accounts }: Spending): Map<string, Usage> {
  const totals = new Map<string, Usage>();
  for (const { name, usage } of accounts) totals.set(name, addUsage(totals.get(name), usage));
  return totals;
}

export function totalUsage({ accounts }: Spending): Usage {
  return accounts.map(({ usage }) => usage).reduce(addUsage, { inputTokens: 0, outputTokens: 0 });
}

/** A sentence that says which limit is reached, if one is. */
export function budgetReached(spending: Spending): string | undefined {
  const { costUsd = Infinity, tokens = Infinity } = spending.budget ?? {};
  const { inputTokens, outputTokens, costUsd: cost = 0 } = totalUsage(spending);
  if (cost + ROUNDING_USD >= costUsd) return `The team has spent $${cost.toFixed(4)}, and its budget is $${costUsd}.`;
  const used = inputTokens + outputTokens;
  return used >= tokens ? `The team has used ${used} tokens, and its budget is ${tokens}.` : undefined;
}

export function withUsage(raw: JsonObject, config: TeamConfig, name: string, more: Usage): JsonObject {
  const spending = spendingOf(config);
  const account = spending.accounts.find((each) => each.name === name && each.joinedAt === undefined);
  if (account) account.usage = addUsage(account.usage, more);
  else spending.accounts.push({ name, usage: more });
  return { ...raw, [KEY]: spending };
}

export function withUncounted(raw: JsonObject, config: TeamConfig, name: string): JsonObject {
  const spending = spendingOf(config);
  return { ...raw, [KEY]: { ...spending, uncounted: [...new Set(spending.uncounted).add(name)] } };
}

export function withBudget(raw: JsonObject, config: TeamConfig, budget: Budget | undefined): JsonObject {
  const spending = { ...spendingOf(config), budget, uncounted: undefined };
  return { ...raw, [KEY]: budget || spending.accounts.length > 0 ? spending : undefined };
}

export function withoutUsage(raw: JsonObject, config: TeamConfig): JsonObject {
  const { resets = 0, ...spending } = spendingOf(config);
  const members = (raw.members as unknown[]).map((member) =>
    isObject(member) && isObject(member[SDK_KEY])
      ? { ...member, [SDK_KEY]: patched(member[SDK_KEY], { usage: null }) }
      : member,
  );
  return { ...raw, members, [KEY]: { ...spending, accounts: [], resets: resets + 1 } };
}
