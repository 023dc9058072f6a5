import { isTeamsError } from '../../errors.js';
import { isDerivedId, repeatKey } from '../../files/inbox/inbox-snapshot.js';
import type { InboxClient } from '../../inbox/inbox-client.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { internalsOf } from '../../teams/store-internals.js';
import { BoundedMap } from '../../util/bounded-map.js';
import type { AgentContext } from './agent-context.js';

const REMEMBERED_IDS = 10_000;

/** An agent's own inbox: hands out each unread message once, and acks those that were dealt with. */
export class UnreadTracker {
  #open = new Set<string>();
  readonly #done = new BoundedMap<string, true>(REMEMBERED_IDS);
  readonly #unacked = new Set<string>();
  readonly #acked: string[] = [];

  constructor(
    private readonly agent: AgentContext,
    private readonly inbox: InboxClient,
  ) {}

  /** The unread messages that were not handed out before, in order. */
  async take(): Promise<InboxMessage[]> {
    const before = this.#open;
    // Only between reads: an ack that ends during one must not make its message seem new.
    for (const id of this.#acked.splice(0)) before.delete(id);
    const open = new Set<string>();
    const fresh: InboxMessage[] = [];
    for (const message of await this.#unread()) {
      const { id } = message;
      // A resend of something that was handled.
      if (this.#done.get(repeatKey(message))) this.#unacked.add(id);
      else if (!before.has(id) && !open.has(id)) fresh.push(message);
      open.add(id);
    }
    this.#open = open;
    return fresh;
  }

  done(message: InboxMessage): void {
    this.#unacked.add(message.id);
    if (!isDerivedId(message.id)) this.#done.set(repeatKey(message), true);
  }

  get owesAcks(): boolean {
    return this.#unacked.size > 0;
  }

  /** Acks, in one write, all that is done. After a failure the next call tries again. */
  async ack(): Promise<void> {
    const ids = [...this.#unacked];
    if (ids.length > 0) await this.inbox.ack(ids);
    for (const id of ids) {
      this.#unacked.delete(id);
      this.#acked.push(id);
    }
  }

  async #unread(): Promise<InboxMessage[]> {
    try {
      return await this.inbox.read({ unread: true });
    } catch (error) {
      const { store, paths, team, name } = this.agent;
      const path = paths.inbox(team, name);
      if (!isTeamsError(error, 'CORRUPT_FILE') || error.path !== path) throw error;
      // Any change to a damaged inbox repairs it, and keeps the old bytes beside it.
      await internalsOf(store).inboxes.change(path, {}, { plan: (next) => ({ next }) });
      return this.inbox.read({ unread: true });
    }
  }
}
