import { stateOf, usageSchema } from '../../../protocol/members.js';
import type { Member, TeamConfig } from '../../../protocol/team-config.js';
import type { Usage } from '../../../runtimes/runtime.js';
import { idFrom } from '../../shared/handle-message.js';

/** What one holder of a name has spent. */
interface Account {
  name: string;
  /** The totals on its roster entry, when the lead last saw that. */
  listed?: Usage;
  /** The sum of its runtime's reports, if it runs in the lead's process. The roster lags behind this. */
  reported?: Usage;
}

function addUsage(total: Usage | undefined, more: Usage): Usage {
  const hasCost = (total?.costUsd ?? more.costUsd) !== undefined;
  return {
    inputTokens: (total?.inputTokens ?? 0) + more.inputTokens,
    outputTokens: (total?.outputTokens ?? 0) + more.outputTokens,
    ...(hasCost && { costUsd: (total?.costUsd ?? 0) + (more.costUsd ?? 0) }),
  };
}

/** Keeps what each teammate has spent, since a roster entry goes when its member leaves. */
export class UsageLedger {
  readonly #accounts = new Map<string, Account>();

  update(config: TeamConfig): void {
    for (const member of config.members) {
      const usage = stateOf(member)?.usage;
      if (usage) this.#accountOf(member).listed = usage;
    }
  }

  add(member: Member, usage: Usage): void {
    // The teammate itself warns of a report that is not valid.
    if (!usageSchema.safeParse(usage).success) return;
    const account = this.#accountOf(member);
    account.reported = addUsage(account.reported, usage);
  }

  totals(): Record<string, Usage> {
    const totals = new Map<string, Usage>();
    for (const { name, listed, reported } of this.#accounts.values()) {
      const usage = reported ?? listed;
      if (usage) totals.set(name, addUsage(totals.get(name), usage));
    }
    return Object.fromEntries(totals);
  }

  #accountOf({ name, joinedAt }: Member): Account {
    const id = idFrom(name, joinedAt);
    const account = this.#accounts.get(id) ?? { name };
    this.#accounts.set(id, account);
    return account;
  }
}
