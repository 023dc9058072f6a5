import { InboxClient } from '../../inbox/inbox-client.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { memberKind } from '../../protocol/member-kind.js';
import { predates } from '../../protocol/members.js';
import type { Member } from '../../protocol/team-config.js';
import { sessionFile } from '../../runtimes/claude/marker-files.js';
import type { FileInfo } from '../../storage/storage.js';
import type { Sending } from '../../teams/client-hooks.js';
import type { AgentContext } from '../shared/agent-context.js';
import { isConversation } from '../shared/handle-message.js';
import { failureOf } from './failed-turns.js';
import { TurnTracker, type TurnEvent } from './turn-tracker.js';

// Claude Code handles messages of these types itself, and its model never sees them.
const TYPES_WITHOUT_TURN = ['permission_response', 'sandbox_permission_response', 'mode_set_request'];

const startsTurn = ({ payload }: InboxMessage) => !TYPES_WITHOUT_TURN.includes(payload.type);
const stampOf = (info: FileInfo | undefined) => info && `${info.identity} ${info.modifiedAt} ${info.size}`;

interface InboxState {
  info: FileInfo | undefined;
  messages: InboxMessage[];
}

function eventOf(message: InboxMessage, now: number): TurnEvent[] {
  const at = Date.parse(message.timestamp) || now;
  // A message that names its question needs no guess.
  if (isConversation(message)) return message.replyTo === undefined ? [{ kind: 'text', at, text: message.body }] : [];
  if (message.payload.type !== 'idle_notification') return [];
  const result = failureOf(message) ?? message.payload.result ?? '';
  return [{ kind: 'notice', at, result, isOlderClaude: message.raw.msgV === undefined }];
}

/**
 * Follows the inbox of a teammate that is no bot, to tell its {@link TurnTracker} of each delivery. The roster does not
 * tell a Claude Code from `launchCommand` from a program that runs its own `InboxClient`, so this also watches for that.
 */
export class DeliveryObserver {
  turns = new TurnTracker(false);
  readonly #inbox: InboxClient;
  #last: InboxState | undefined;
  /** The ids of the teammate's unread messages, and whether each message starts a turn. */
  #unread = new Map<string, boolean>();
  readonly #expected: Sending[] = [];
  #reportsTurns = false;
  #hasAcked = false;
  #isActive = false;

  constructor(
    private readonly agent: AgentContext,
    readonly member: Member,
  ) {
    this.#inbox = new InboxClient({ store: agent.store, team: agent.team, name: member.name });
  }

  /** Whether the teammate is known to end its turns with idle notices, as Claude Code does. */
  get reportsTurns(): boolean {
    return this.#reportsTurns;
  }

  /** Whether the teammate acks its messages and reports no turns, so that an ack is the only sign that it is done. */
  get onlyAcks(): boolean {
    return this.#hasAcked && !this.#reportsTurns;
  }

  get isIdle(): boolean {
    if (!this.#last || this.#unread.size + this.#expected.length > 0) return false;
    return this.onlyAcks ? !this.#isActive : this.turns.isIdle;
  }

  /** Notes a message that the lead sends, so that its delivery is known even if no refresh finds the message unread. */
  expect(sending: Sending): void {
    this.#expected.push(sending);
  }

  /** `newMessages` are what the teammate wrote to the lead since the last refresh. `readHistory` gives all it ever wrote. */
  async update(
    newMessages: InboxMessage[],
    isActive: boolean | undefined,
    readHistory: () => Promise<InboxMessage[]>,
  ): Promise<void> {
    for (const { receipt, message } of this.#expected.splice(0)) {
      const sent = await receipt;
      // A send that is repeated under its id adds nothing to the inbox.
      if (!sent || this.#last?.messages.some(({ id }) => id === sent.id)) continue;
      this.#unread.set(sent.id, typeof message === 'string' || !TYPES_WITHOUT_TURN.includes(message.type));
    }
    const now = this.agent.clock.now();
    const before = this.#last;
    const { name } = this.member;
    const current = await this.agent.attempt(`read the inbox of ${name}`, () => this.#read(), { member: name });
    const history = current && !before ? await readHistory() : [];
    await this.#noteKind(current, [...history, ...newMessages]);
    this.#isActive = isActive === true;
    if (current && !before) this.turns = new TurnTracker(this.#seemsInTurn(current, isActive, history));
    const messageEvents = before ? newMessages.flatMap((message) => eventOf(message, now)) : [];
    const events = before && current ? [...this.#deliveries(before, current), ...messageEvents] : messageEvents;
    for (const event of events.sort((a, b) => a.at - b.at)) this.turns.apply(event);
    this.turns.settle(now, isActive);
    if (!current) return;
    this.#last = current;
    this.#unread = new Map(current.messages.filter(({ read }) => !read).map((one) => [one.id, startsTurn(one)]));
  }

  async #noteKind(inbox: InboxState | undefined, written: InboxMessage[]): Promise<void> {
    const { member } = this;
    const { storage, paths, team } = this.agent;
    const exists = async (path: string) => (await storage.stat(path)) !== undefined;
    this.#reportsTurns ||=
      memberKind(await this.agent.roster.get(), member.name) === 'claude-code' ||
      written.some(
        (message) => message.payload.type === 'idle_notification' && !predates(message, member, this.agent.clock.now()),
      ) ||
      (await exists(sessionFile(paths, team, member.name)));
    if (this.#reportsTurns) return;
    // Newer Claude Code removes what it takes, so it leaves neither a read message nor an archive.
    this.#hasAcked ||=
      inbox?.messages.some(({ read }) => read) === true || (await exists(paths.archive(team, member.name)));
  }

  async #read(): Promise<InboxState> {
    const stat = () => this.agent.storage.stat(this.agent.paths.inbox(this.agent.team, this.member.name));
    let info = await stat();
    if (this.#last && info?.version !== undefined && info.version === this.#last.info?.version) return this.#last;
    for (let tries = 1; ; tries++) {
      const messages = await this.#inbox.read();
      const after = await stat();
      // The file's modification time serves as the time of delivery, so it has to belong to the content that was read.
      if (stampOf(after) === stampOf(info) || tries === 3) return { info, messages };
      info = after;
    }
  }

  #deliveries(before: InboxState, { info, messages }: InboxState): TurnEvent[] {
    const stillUnread = new Set(messages.filter(({ read }) => !read).map(({ id }) => id));
    const taken = [...this.#unread].filter(([id]) => !stillUnread.has(id));
    const known = new Set([...this.#unread.keys(), ...before.messages.map(({ id }) => id)]);
    // A message can arrive and be taken between two refreshes. Older Claude Code leaves it in the inbox, marked as read.
    // Newer Claude Code empties the inbox, so the only trace is that the file has changed.
    const missedDelivery =
      messages.some((message) => message.read && !known.has(message.id) && startsTurn(message)) ||
      (known.size === 0 && messages.length === 0 && !!before.info && !!info && stampOf(info) !== stampOf(before.info));
    if (!missedDelivery && !taken.some(([, beginsTurn]) => beginsTurn)) return [];
    return [
      { kind: 'delivery', at: Math.floor(info?.modifiedAt ?? this.agent.clock.now()), ids: taken.map(([id]) => id) },
    ];
  }

  /** Guesses whether a teammate is in a turn when the lead first sees it, such as one that an earlier lead started. */
  #seemsInTurn({ info, messages }: InboxState, isActive: boolean | undefined, history: InboxMessage[]): boolean {
    const notice = history.findLast(({ payload }) => payload.type === 'idle_notification');
    const idleAt = Math.max(Date.parse(notice?.timestamp ?? '') || 0, this.member.joinedAt ?? 0);
    const delivered = messages.filter((message) => message.read && startsTurn(message));
    if (delivered.length === 0) return info !== undefined && isActive === true;
    return delivered.some(({ timestamp }) => Date.parse(timestamp) > idleAt);
  }
}
