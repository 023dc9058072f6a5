import { InboxClient } from '../../../inbox/inbox-client.js';
import type { InboxMessage } from '../../../protocol/envelope.js';
import { USER } from '../../../protocol/names.js';
import { REPORT_ID_PREFIX } from '../../../protocol/messages/report-id.js';
import { SharedRun } from '../../../util/async/shared-run.js';
import type { AgentContext } from '../../shared/agent-context.js';
import { isConversation } from '../../shared/handle-message.js';

/**
 * Finds what an agent writes in one turn. Its tools run in another process, so only the recipients' inboxes tell. Newer
 * Claude Code removes what it takes, and a program may archive it, so the inboxes are also read at each change.
 */
export class SentMail {
  /** What was there before the turn, by recipient. */
  readonly #earlier = new Map<string, InboxMessage[]>();
  readonly #sent = new Map<string, Map<string, InboxMessage>>();
  readonly #looks = new SharedRun(() => this.#look());
  #startedAt: number | undefined;

  constructor(private readonly agent: AgentContext) {}

  /** The first call notes what is there before the turn, and each later one what is new. */
  look(): Promise<void> {
    return this.#looks.run();
  }

  get recipients(): string[] {
    return [...this.#sent.keys()];
  }

  earlierTo(name: string): InboxMessage[] {
    return this.#earlier.get(name) ?? [];
  }

  /** What the agent wrote to one member during the turn, oldest first. */
  async to(name: string): Promise<InboxMessage[]> {
    const startedAt = this.#startedAt ?? Infinity;
    if (!this.#sent.has(name)) {
      const all = await this.#read(name, true);
      this.#note(
        name,
        all.filter(({ timestamp }) => Date.parse(timestamp) >= startedAt),
      );
    }
    return [...(this.#sent.get(name)?.values() ?? [])];
  }

  async #look(): Promise<void> {
    const { agent } = this;
    const config = await agent.attempt('read the team', () => agent.roster.get());
    const names = new Set([USER, ...(config?.members ?? []).map(({ name }) => name)]);
    names.delete(agent.name);
    for (const name of names) {
      const messages = await this.#read(name, false);
      if (this.#startedAt === undefined) this.#earlier.set(name, messages);
      else this.#note(name, messages);
    }
    this.#startedAt ??= agent.clock.now();
  }

  #note(name: string, messages: InboxMessage[]): void {
    const earlier = new Set(this.earlierTo(name).map(({ id }) => id));
    for (const message of messages.filter(({ id }) => !earlier.has(id)))
      this.#sent.set(name, (this.#sent.get(name) ?? new Map<string, InboxMessage>()).set(message.id, message));
  }

  async #read(name: string, archived: boolean): Promise<InboxMessage[]> {
    const { agent } = this;
    const read = () =>
      new InboxClient({ store: agent.store, team: agent.team, name }).read({ from: agent.name, archived });
    const messages = (await agent.attempt(`read the inbox of ${name}`, read)) ?? [];
    return messages.filter((message) => isConversation(message) && !message.id.startsWith(REPORT_ID_PREFIX));
  }
}
