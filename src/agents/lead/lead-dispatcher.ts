import { trackUnread, type InboxClient } from '../../inbox/inbox-client.js';
import type { UnreadTracker } from '../../inbox/receive/unread-tracker.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { findMember, isSameMember, predates } from '../../protocol/members.js';
import type { PermissionRequest, PlanApprovalRequest } from '../../protocol/messages/message-types.js';
import { requestIdOf } from '../../protocol/messages/parse-message.js';
import type { Member, TeamConfig } from '../../protocol/team-config.js';
import { BoundedMap } from '../../util/bounded-map.js';
import type { AgentContext } from '../shared/agent-context.js';
import { ignoreGone } from '../shared/agent-roster.js';
import { handleMessage, idFrom, isConversation } from '../shared/handle-message.js';
import type { RefreshLoop } from '../shared/refresh-loop.js';
import { retryWrite } from '../shared/retry-write.js';
import { answerRequest } from './answer-request.js';
import type { LeadSettings } from './lead-options.js';
import { shutdownAnswerOf } from './request-shutdown.js';
import type { TeammateSupervisor } from './teammate-supervisor.js';

// Older Claude Code drops what it sends while the inbox is locked, and its writes come in bursts: a request or a reply,
// and then an idle notice. So the lead acks when its inbox has been quiet for a moment, and at the latest after
// `LONGEST_ACK_DELAY_MS`.
const QUIET_MS = 300;
const LONGEST_ACK_DELAY_MS = 5000;
const REMEMBERED_REQUESTS = 10_000;

/**
 * Hands the lead's mail to its handlers. Plain messages are handled one at a time, in order. A request never waits
 * behind them, because its sender is blocked until it has the answer.
 */
export class LeadDispatcher {
  readonly #unreadTracker: UnreadTracker;
  #messageQueue: Promise<unknown> = Promise.resolve();
  readonly #requests = new Map<string, { member: Member; controller: AbortController; done: Promise<unknown> }>();
  readonly #answered = new BoundedMap<string, true>(REMEMBERED_REQUESTS);
  #lastMailAt = 0;
  #acksDueSince: number | undefined;

  constructor(
    private readonly agent: AgentContext,
    private readonly settings: LeadSettings,
    private readonly parts: { inbox: InboxClient; supervisor: TeammateSupervisor; loop: RefreshLoop },
  ) {
    this.#unreadTracker = trackUnread(parts.inbox);
  }

  take(): Promise<InboxMessage[]> {
    return this.#unreadTracker.take();
  }

  async dispatch(config: TeamConfig, mail: InboxMessage[]): Promise<void> {
    for (const { member, controller } of this.#requests.values()) {
      if (!isSameMember(findMember(config, member.name), member)) controller.abort();
    }
    for (const message of mail) {
      const { payload } = message;
      const sender = findMember(config, message.from);
      const member = sender && sender.name !== this.agent.name && !predates(message, sender) ? sender : undefined;
      if (isConversation(message)) this.#handleText(message);
      else if (member && (payload.type === 'permission_request' || payload.type === 'plan_approval_request')) {
        this.#answer(message, payload, member);
      } else {
        if (member && shutdownAnswerOf(payload)?.approved) this.parts.supervisor.completeShutdown(member);
        this.#unreadTracker.done(message);
      }
    }
    if (mail.length > 0) this.#lastMailAt = this.agent.clock.elapsed();
    await this.#ackWhenQuiet();
  }

  /** Aborts the handlers, and resolves once they have ended. */
  async stop(): Promise<void> {
    const requests = [...this.#requests.values()];
    for (const { controller } of requests) controller.abort(this.agent.signal.reason);
    await Promise.all([this.#messageQueue, ...requests.map(({ done }) => done)]);
  }

  async ack(): Promise<void> {
    await this.agent.attempt('ack its messages', () => this.#unreadTracker.ack());
  }

  async #ackWhenQuiet(): Promise<void> {
    if (!this.#unreadTracker.owesAcks) return;
    const now = this.agent.clock.elapsed();
    this.#acksDueSince ??= now;
    const wait = Math.min(this.#lastMailAt + QUIET_MS, this.#acksDueSince + LONGEST_ACK_DELAY_MS) - now;
    if (wait > 0) {
      this.parts.loop.refreshIn(wait);
      return;
    }
    this.#acksDueSince = undefined;
    await this.ack();
  }

  #finish(message: InboxMessage): void {
    this.#unreadTracker.done(message);
    void this.parts.loop.refresh();
  }

  #handleText(message: InboxMessage): void {
    const { agent, parts } = this;
    const { onMessage: handler, retryDelayMs } = this.settings;
    if (!handler) return;
    this.#messageQueue = this.#messageQueue.then(async () => {
      const result = await handleMessage(message, {
        agent,
        inbox: parts.inbox,
        handler,
        retryDelayMs,
        signal: agent.signal,
      });
      if (result.outcome === 'failed') agent.warn(result.problem, result.cause, { member: message.from });
      if (result.outcome !== 'aborted') this.#finish(message);
    });
  }

  #answer(message: InboxMessage, request: PermissionRequest | PlanApprovalRequest, member: Member): void {
    const { agent, settings } = this;
    const id = idFrom(member.name, member.joinedAt, requestIdOf(request));
    if (this.#requests.has(id) || this.#answered.get(id)) {
      this.#unreadTracker.done(message);
      return;
    }
    const controller = new AbortController();
    const { signal } = controller;
    const answer = async () => {
      try {
        const response = await answerRequest(request, { member, settings, signal });
        // A handler that the lead's closing cut short has decided nothing. The next lead is asked again.
        agent.signal.throwIfAborted();
        const send = () => this.parts.inbox.send(member.name, response, { id }).catch(ignoreGone);
        if (!signal.aborted) await retryWrite(agent, `answer ${member.name}`, send, agent.signal);
        this.#answered.set(id, true);
        this.#finish(message);
      } finally {
        this.#requests.delete(id);
      }
    };
    const done = agent.attempt(`answer ${member.name}`, answer, { member: member.name });
    this.#requests.set(id, { member, controller, done });
  }
}
