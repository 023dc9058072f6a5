import { isTeamsError, messageOf } from '../../errors.js';
import type { InboxClient } from '../../inbox/inbox-client.js';
import type { UnreadTracker } from '../../inbox/receive/unread-tracker.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { memberKind } from '../../protocol/member-kind.js';
import { findMember, isSameMember, predates } from '../../protocol/members.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import { requestIdOf } from '../../protocol/messages/parse-message.js';
import type { Member, TeamConfig } from '../../protocol/team-config.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { quote } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';
import { ignoreGone } from '../shared/agent-roster.js';
import { handleMessage, idFrom, ignoreAnswered, isConversation } from '../shared/handle-message.js';
import { LEAD_NOTICE_SUMMARY } from '../shared/old-orders.js';
import type { RefreshLoop } from '../shared/refresh-loop.js';
import { retryWrite } from '../shared/retry-write.js';
import {
  answerIdOf,
  answerRequest,
  isForLeadsDesk,
  needsDecision,
  requestTypeOf,
  type Answer,
} from './answer-request.js';
import { mayDropSends } from './engine/activity.js';
import type { LeadEngine } from './engine/lead-engine.js';
import { shutdownAnswerOf } from './engine/replies.js';
import type { LeadSettings } from './lead-options.js';
import type { TeammateSupervisor } from './teammate-supervisor.js';

const REMEMBERED_REQUESTS = 10_000;
// Claude Code 2.1.47 drops what it sends while the inbox is locked, and its writes come in bursts: a request or a reply,
// and then an idle notice. So an ack that waits is made when the inbox has been quiet for a moment, and at the latest
// after `LONGEST_ACK_DELAY_MS`.
const QUIET_MS = 300;
const LONGEST_ACK_DELAY_MS = 5000;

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
  #owesAcksSince: number | undefined;
  #lastConfig: TeamConfig | undefined;

  constructor(
    private readonly agent: AgentContext,
    private readonly settings: LeadSettings,
    private readonly parts: {
      inbox: InboxClient;
      supervisor: TeammateSupervisor;
      engine: LeadEngine;
      loop: RefreshLoop;
    },
  ) {
    this.#unreadTracker = parts.inbox.trackUnread();
  }

  take(): Promise<InboxMessage[]> {
    return this.#unreadTracker.take();
  }

  /** `answers` are the messages that `ask` has given to its callers. */
  async dispatch(config: TeamConfig, mail: InboxMessage[], answers: InboxMessage[]): Promise<void> {
    const { desk, onMessage } = this.settings;
    for (const { member, controller } of this.#requests.values())
      if (!isSameMember(findMember(config, member.name), member)) controller.abort();
    if (mail.length > 0) this.#lastMailAt = this.agent.clock.elapsed();
    for (const message of mail) {
      const sender = findMember(config, message.from);
      // A request that comes after the lead has seen its sender is that member's, whatever a clock says.
      const isKnown =
        requestTypeOf(message.payload) && isSameMember(findMember(this.#lastConfig, message.from), sender);
      const isOld = sender && !isKnown && predates(message, sender, this.agent.clock.now());
      const member = sender?.name === this.agent.name || isOld ? undefined : sender;
      // A bot leaves by itself. Any other member may be a Claude Code from `launchCommand`, which the roster does not show.
      const mayBeClaudeCode = memberKind(config, message.from) !== 'bot';
      if (member && mayBeClaudeCode && shutdownAnswerOf(message.payload)?.approved)
        this.parts.supervisor.completeShutdown(member);
      if (desk && member && needsDecision(message)) desk.openRequests.add(answerIdOf(member, message));
      if (desk && isForLeadsDesk(message)) continue;
      if (requestTypeOf(message.payload)) {
        if (member) this.#answer(message, member, mayBeClaudeCode);
        else this.#passOver(message, sender);
      } else if (isConversation(message)) this.#handleText(message);
      else this.#unreadTracker.done(message);
    }
    // Nothing else would ack the answers, and an inbox that is never acked grows and makes each send slower.
    if (!onMessage && !desk) for (const answer of answers) this.#unreadTracker.done(answer);
    this.#lastConfig = config;
    await this.#ackWhenQuiet();
  }

  /** Aborts the handlers, and resolves once they have ended. */
  async stop(): Promise<void> {
    const requests = [...this.#requests.values()];
    for (const { controller } of requests) controller.abort(this.agent.signal.reason);
    await Promise.all([this.#messageQueue, ...requests.map(({ done }) => done)]);
  }

  async ack(): Promise<void> {
    this.#owesAcksSince = undefined;
    await this.agent.attempt('ack its messages', () => this.#unreadTracker.ack());
  }

  async #ackWhenQuiet(): Promise<void> {
    if (!this.#unreadTracker.owesAcks) return;
    const now = this.agent.clock.elapsed();
    this.#owesAcksSince ??= now;
    const wait = Math.min(this.#lastMailAt + QUIET_MS, this.#owesAcksSince + LONGEST_ACK_DELAY_MS) - now;
    if (wait > 0) this.parts.loop.refreshIn(wait);
    else await this.ack();
  }

  /** Acks a message before the next handler runs, where that is safe, so that a crash repeats only the one in hand. */
  async #finish(message: InboxMessage): Promise<void> {
    this.#unreadTracker.done(message);
    if (!this.parts.engine.state.some(mayDropSends)) await this.ack();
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
      if (result.outcome === 'failed')
        agent.warn('HANDLER_FAILED', result.problem, { cause: result.cause, member: message.from });
      if (result.outcome !== 'aborted') await this.#finish(message);
    });
  }

  #warnUnanswered({ id, from, payload }: InboxMessage, why: string, cause?: unknown): void {
    const request = `${requestTypeOf(payload) ?? 'request'} ${quote(requestIdOf(payload) ?? id)} from ${quote(from)}`;
    this.agent.warn('REQUEST_UNANSWERED', `could not serve the ${request}: ${why}`, { cause, member: from });
  }

  /** A broken request is an `unknown` payload, and `onMessage` gets every one of those. */
  async #finishRequest(message: InboxMessage): Promise<void> {
    if (isConversation(message) && this.settings.onMessage) this.#handleText(message);
    else await this.#finish(message);
  }

  #passOver(request: InboxMessage, sender: Member | undefined): void {
    let why = 'the sender is not on the roster.';
    if (sender?.name === this.agent.name) why = 'it comes from the lead itself.';
    else if (sender) why = 'it is older than the member who now has that name.';
    this.#warnUnanswered(request, why);
    if (isConversation(request) && this.settings.onMessage) this.#handleText(request);
    else this.#unreadTracker.done(request);
  }

  #answer(message: InboxMessage, member: Member, isClaudeCode: boolean): void {
    const { agent, settings } = this;
    const id = answerIdOf(member, message);
    if (this.#requests.has(id) || this.#answered.get(id)) {
      this.#unreadTracker.done(message);
      return;
    }
    const controller = new AbortController();
    const { signal } = controller;
    const answer = async () => {
      try {
        const { response, note, problem } = await answerRequest(message.payload, { member, settings, signal });
        // A handler that the lead's closing cut short has decided nothing. The next lead is asked again.
        agent.signal.throwIfAborted();
        if (problem) this.#warnUnanswered(message, problem);
        if (signal.aborted) this.#warnUnanswered(message, 'the sender left before the answer was ready.');
        else await this.#send(message, id, { response, note: isClaudeCode ? note : undefined });
        // The sender of a broken request may mend it, and send it again under the same id.
        if (!problem) this.#answered.set(id, true);
      } finally {
        this.#requests.delete(id);
      }
      await this.#finishRequest(message);
    };
    const done = agent.attempt(`answer ${member.name}`, answer, { member: member.name });
    this.#requests.set(id, { member, controller, done });
  }

  async #send(request: InboxMessage, id: string, { response, note }: Answer): Promise<void> {
    const { agent, parts } = this;
    const send = (message: string | Payload, options: { id: string; summary?: string }) =>
      retryWrite(
        agent,
        `answer ${request.from}`,
        () => parts.inbox.send(request.from, message, options),
        agent.signal,
      ).catch(ignoreAnswered);
    try {
      if (response) await send(response, { id: isConversation(request) ? idFrom(id, request.id) : id });
    } catch (error) {
      agent.signal.throwIfAborted();
      if (!isTeamsError(error, 'TEAM_NOT_FOUND'))
        this.#warnUnanswered(request, `the answer could not be sent. ${messageOf(error)}`, error);
      return;
    }
    if (!note) return;
    const sendNote = () => send(note, { id: idFrom(id, 'reason'), summary: LEAD_NOTICE_SUMMARY }).catch(ignoreGone);
    await agent.attempt(`give ${request.from} the reason for an answer`, sendNote, { member: request.from });
  }
}
