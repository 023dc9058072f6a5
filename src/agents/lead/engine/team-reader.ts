import { InboxClient } from '../../../inbox/inbox-client.js';
import type { Member } from '../../../protocol/team-config.js';
import type { Sending } from '../../../teams/client-hooks.js';
import type { AgentContext } from '../../shared/agent-context.js';
import type { InboxView, Reading, TeammateState } from './state.js';
import { needsHistory } from './step.js';

/** Reads the files that tell what a teammate is doing. */
export class TeamReader {
  /** The lead's sends since the last reading, so that a delivery is known even if no reading finds the message unread. */
  #sendings: Sending[] = [];

  constructor(
    private readonly agent: AgentContext,
    private readonly inbox: InboxClient,
  ) {}

  noteSend(sending: Sending): void {
    this.#sendings.push(sending);
  }

  isSendingTo(name: string): boolean {
    return this.#sendings.some(({ to }) => to === name);
  }

  /** Forgets the sends to all but these teammates, since nobody follows the other inboxes. */
  keepSendsTo(members: Member[]): void {
    this.#sendings = this.#sendings.filter(({ to }) => members.some(({ name }) => name === to));
  }

  /** `known` is what the lead knew of the member at the last reading. */
  async read({ name }: Member, isBot: boolean, known: TeammateState | undefined): Promise<Reading> {
    const { storage, paths, team } = this.agent;
    const sendings = this.#sendings.filter(({ to }) => to === name);
    const sent = [];
    for (const { receipt, message } of sendings) {
      const id = (await receipt)?.id;
      if (id !== undefined) sent.push({ id, type: typeof message === 'string' ? 'text' : message.type });
    }
    const inbox = await this.#readInbox(name, isBot, known?.inbox);
    const history = (known ? needsHistory(known) : !isBot) ? await this.inbox.read({ from: name }) : [];
    const shows = async (path: string) => !isBot && known?.kind !== 'turns' && (await storage.stat(path)) !== undefined;
    const hasSessionFile = await shows(paths.session(team, name));
    const hasArchive = await shows(paths.archive(team, name));
    // Only now, so that a reading which fails leaves them for the next one.
    const counted = new Set(sendings);
    this.#sendings = this.#sendings.filter((sending) => !counted.has(sending));
    return { sent, isSending: this.isSendingTo(name), inbox, history, hasSessionFile, hasArchive };
  }

  async #readInbox(name: string, isBot: boolean, last: InboxView | undefined): Promise<InboxView> {
    const { store, storage, paths, team } = this.agent;
    const client = new InboxClient({ store, team, name });
    if (isBot) return { messages: await client.read({ unread: true }) };
    let info = await storage.stat(paths.inbox(team, name));
    if (info?.version !== undefined && info.version === last?.version) return last;
    for (let tries = 1; ; tries++) {
      const messages = await client.read();
      const after = await storage.stat(paths.inbox(team, name));
      // The file's modification time serves as the time of delivery, so it has to belong to the content that was read.
      if (after?.fingerprint === info?.fingerprint || tries === 3)
        return { messages, stamp: info?.fingerprint, version: info?.version, modifiedAt: info?.modifiedAt };
      info = after;
    }
  }
}
