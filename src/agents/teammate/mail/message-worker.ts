import { messageOf } from '../../../errors.js';
import type { InboxClient } from '../../../inbox/inbox-client.js';
import type { UnreadTracker } from '../../../inbox/receive/unread-tracker.js';
import type { InboxMessage } from '../../../protocol/envelope.js';
import { build } from '../../../protocol/messages/build-message.js';
import type { ShutdownRequest } from '../../../protocol/messages/message-types.js';
import { requestIdOf } from '../../../protocol/messages/parse-message.js';
import { isTypedRequest, typedCallOf } from '../../../protocol/messages/typed-message.js';
import { USER } from '../../../protocol/names.js';
import { isUnavailableError } from '../../../tasks/unavailable-error.js';
import { SharedRun } from '../../../util/async/shared-run.js';
import { preview } from '../../../util/text.js';
import { decide } from '../../shared/decision.js';
import { isForTeammatesDesk } from '../../shared/desk.js';
import {
  handleMessage,
  idFrom,
  ignoreAnswered,
  isConversation,
  type MessageHandler,
} from '../../shared/handle-message.js';
import type { RefreshLoop } from '../../shared/refresh-loop.js';
import { retryUntilClosed } from '../../shared/retry-write.js';
import { MessageCrashes, MOST_MESSAGE_CRASHES } from './message-crashes.js';
import { sendReply, serveRequest } from './serve-request.js';
import type { TeammateContext } from '../teammate-context.js';

// A lead may answer each report of a failure, and the handler may fail on each answer, so the reports have to stop.
const MOST_REPORTS_IN_A_ROW = 5;

/** A bot's messages, handled one at a time and in order, and its typed requests, which run beside them. */
export class MessageWorker {
  /** Requests of the bot's own that are open. Whoever waits for the answer acks it. */
  readonly awaited = new Set<string>();
  /** The request that the bot agreed to. It is answered once the bot's handlers have ended. */
  #shutdown: { message: InboxMessage; requestId: string } | undefined;
  readonly #unreadTracker: UnreadTracker;
  readonly crashes: MessageCrashes;
  readonly #acks = new SharedRun(() => this.#unreadTracker.ack());
  /** Messages that were in hand at a crash. Each runs alone and first, and stays in this list until its handler has ended. */
  readonly #suspects: InboxMessage[] = [];
  readonly #queue: InboxMessage[] = [];
  readonly #requests: InboxMessage[] = [];
  readonly #serving = new Map<AbortController, Promise<void>>();
  #working: Promise<void> | undefined;
  #current: AbortController | undefined;
  #failuresInARow = 0;
  /** The orders to a runtime, which are served in order beside its turns, since a turn can take hours. */
  #orders = Promise.resolve();
  #openOrders = 0;

  constructor(
    private readonly context: TeammateContext,
    private readonly inbox: InboxClient,
    private readonly loop: RefreshLoop,
    private readonly teammate: { shutDown: () => void; hasTask: () => boolean },
  ) {
    this.#unreadTracker = inbox.trackUnread();
    this.crashes = new MessageCrashes(context.agent);
  }

  get isBusy(): boolean {
    return this.#working !== undefined || this.#openOrders > 0 || this.#serving.size > 0;
  }

  get hasSuspects(): boolean {
    return this.#suspects.length > 0;
  }

  get #mostRequests(): number {
    return this.context.settings.messageConcurrency ?? 1;
  }

  /** Starts on what has arrived, and returns it. */
  async update(): Promise<InboxMessage[]> {
    const { agent, idleReporter } = this.context;
    const hasBacklog = this.#queue.length > 0 || this.#requests.length > 0;
    const fresh = await (hasBacklog ? this.#unreadTracker.takeIfChanged() : this.#unreadTracker.take());
    const isAwaited = ({ from, payload }: InboxMessage) =>
      from === agent.lead && this.awaited.has(requestIdOf(payload) ?? '');
    const isForDesk = (message: InboxMessage) =>
      this.context.settings.desk !== undefined && isForTeammatesDesk(message);
    const queued = fresh.filter((message) => !isAwaited(message) && !isForDesk(message));
    // A notice starts no turn, or two bots would send each other idle notices for ever.
    const startsTurn = (message: InboxMessage) =>
      isConversation(message) || ['task_assignment', 'shutdown_request'].includes(message.payload.type);
    const mayWork = (message: InboxMessage) => startsTurn(message) && this.#mayStart(message);
    const waiting = this.isBusy ? [] : [...this.#queue, ...this.#requests];
    if (queued.some(mayWork) || waiting.some(mayWork)) await idleReporter.begin();
    const suspects = this.crashes.findSuspects(queued, () => [
      ...queued.filter((message) => isConversation(message) && !isTypedRequest(message)).slice(0, 1),
      ...queued.filter(isTypedRequest).slice(0, this.#mostRequests),
    ]);
    this.#suspects.push(...suspects);
    for (const message of queued) {
      if (suspects.includes(message)) continue;
      const isOrder = ['shutdown_request', 'mode_set_request'].includes(message.payload.type);
      if (this.context.driver && isOrder) this.#serveOrder(message);
      else (isTypedRequest(message) ? this.#requests : this.#queue).push(message);
    }
    this.#serveRequests();
    if (this.#queue.some(this.#mayStart) || this.hasSuspects) this.#working ??= this.#work();
    else if (!this.isBusy) await this.#ack();
    return fresh;
  }

  interrupt(reason: Error): void {
    this.#current?.abort(reason);
    for (const controller of this.#serving.keys()) controller.abort(reason);
  }

  /** Resolves once the running handlers have ended. */
  async settled(): Promise<void> {
    await Promise.all([this.#working, this.#orders, ...this.#serving.values()]);
  }

  async confirmShutdown(): Promise<void> {
    if (!this.#shutdown) return;
    const { message, requestId } = this.#shutdown;
    const approval = build.shutdownApproved({ requestId, from: this.context.agent.name });
    await this.#answer(message, approval);
    this.#unreadTracker.done(message);
    await this.#ack();
  }

  /** During a pause or a drain the bot's mail waits, but notices and requests to shut down do not. */
  readonly #mayStart = (message: InboxMessage): boolean =>
    !(this.context.outage.isPaused || this.context.isDraining) || !isConversation(message);

  #takeNext(line: InboxMessage[]): InboxMessage | undefined {
    const place = line.findIndex(this.#mayStart);
    return place < 0 ? undefined : line.splice(place, 1)[0];
  }

  /** Keeps a message for after the pause, at the head of its line. */
  #putBack(message: InboxMessage): false {
    (isTypedRequest(message) ? this.#requests : this.#queue).unshift(message);
    return false;
  }

  #serveOrder(message: InboxMessage): void {
    const { agent } = this.context;
    this.#openOrders++;
    this.#orders = this.#orders.then(async () => {
      if (!agent.signal.aborted && (await this.#handle(message, agent.signal))) this.#unreadTracker.done(message);
      await this.#ack();
      this.#openOrders--;
      void this.loop.refresh();
    });
  }

  #serveRequests(): void {
    const hasRoom = () =>
      this.#serving.size < this.#mostRequests && !this.hasSuspects && !this.context.agent.signal.aborted;
    for (let message; hasRoom() && (message = this.#takeNext(this.#requests));) {
      const controller = new AbortController();
      const served = this.#handleAndAck(message, controller.signal).then(() => {
        this.#serving.delete(controller);
        this.#serveRequests();
        void this.loop.refresh();
      });
      this.#serving.set(controller, served);
    }
  }

  async #workOnSuspects(): Promise<void> {
    for (let message; !this.context.agent.signal.aborted && (message = this.#suspects[0]); this.#suspects.shift()) {
      const [suspect, { signal }] = [message, (this.#current = new AbortController())];
      await this.crashes.runSuspect(suspect, () => this.#handleAndAck(suspect, signal));
    }
    this.#serveRequests();
    void this.loop.refresh();
  }

  async #handleAndAck(message: InboxMessage, signal: AbortSignal): Promise<boolean> {
    if (isConversation(message)) await this.crashes.ensureRecord();
    if (!this.#mayStart(message)) return this.#putBack(message);
    let isDone = false;
    try {
      isDone = !this.context.agent.signal.aborted && (await this.#handle(message, signal));
    } catch (error) {
      if (!isUnavailableError(error)) throw error;
      this.#putBack(message);
      await this.context.outage.noteUnavailable(error);
    }
    if (isDone) this.#unreadTracker.done(message);
    await this.#ack();
    return isDone;
  }

  /** Waits until the runtime is free for a message. It returns false if the teammate closes first. */
  async #waitForTurn(): Promise<boolean> {
    const { agent, driver } = this.context;
    const isFree = () => (this.teammate.hasTask() || driver?.isInTurn || this.#openOrders > 0 ? undefined : true);
    return (isFree() ?? (await this.loop.until(isFree, agent.signal).catch(() => false))) && !agent.signal.aborted;
  }

  async #work(): Promise<void> {
    const { agent } = this.context;
    if (this.hasSuspects) await this.#workOnSuspects();
    for (let message; !agent.signal.aborted && (message = this.#takeNext(this.#queue));) {
      // The message becomes current only after this wait, so that an interrupt of a task does not drop it.
      if (this.context.driver && isConversation(message) && !(await this.#waitForTurn())) break;
      this.#current = new AbortController();
      await this.#handleAndAck(message, this.#current.signal);
    }
    // The caller stores this method's promise in `#working`, so the field must not be cleared before that.
    await Promise.resolve();
    this.#working = undefined;
    void this.loop.refresh();
  }

  /**
   * Whether the message is dealt with. One that is cut short by the bot's closing waits for its next start. It throws a
   * handler's `UnavailableError`.
   */
  async #handle(message: InboxMessage, signal: AbortSignal): Promise<boolean> {
    const { agent, settings, idleReporter, driver } = this.context;
    const { retryDelayMs } = settings;
    if (this.crashes.countOf(message) >= MOST_MESSAGE_CRASHES) return this.#giveUpAfterCrashes(message);
    const call = typedCallOf(message.payload);
    if (call?.type === 'sdk_request') return serveRequest(this.context, this.inbox, { message, call }, signal);
    const typed = call && settings.handlers.find(({ name }) => name === call.name);
    const handler: MessageHandler | undefined = typed
      ? () => typed.run(call.value, { from: message.from, message, signal })
      : (settings.onMessage ?? driver?.answer.bind(driver));
    if (message.payload.type === 'mode_set_request' && message.from === agent.lead)
      await driver?.obeyModeRequest(message.payload.mode);
    if (message.payload.type === 'shutdown_request') return this.#considerShutdown(message, message.payload, signal);
    // An assignment only prompts a look at the tasks. The task's file says whether it still holds.
    if (!isConversation(message)) return true;
    if (!handler) {
      idleReporter.note(`Has no onMessage, and so dropped message ${message.id} from ${message.from}`);
      const isTold = await idleReporter.endQuestion(
        message,
        'failed',
        'The bot has no onMessage, so it cannot answer.',
      );
      return isTold || !agent.signal.aborted;
    }
    // A turn costs tokens, and what it did before it failed stays done.
    const attempts = driver && !typed ? 1 : undefined;
    const handling = { agent, inbox: this.inbox, handler, retryDelayMs, attempts, isFinal: isUnavailableError, signal };
    const result = await handleMessage(message, handling);
    const { from } = message;
    if (result.outcome === 'failed') {
      const isPutOff = isUnavailableError(result.cause);
      settings.onWorkEnd?.({ from, outcome: isPutOff ? 'put off' : 'failed', error: messageOf(result.cause) });
      if (isPutOff) throw result.cause;
      return this.#reportFailure(message, result.problem, result.cause);
    }
    // A handler can also return when its signal aborts, with its work undone.
    if (agent.signal.aborted && (result.outcome === 'aborted' || signal.reason === agent.signal.reason)) return false;
    if (result.outcome === 'handled') {
      this.#failuresInARow = 0;
      this.context.outage.noteSuccess();
      settings.onWorkEnd?.({ from, outcome: 'done' });
    } else idleReporter.note(`Was interrupted, and dropped message ${message.id} from ${message.from}`);
    if (signal.aborted) await idleReporter.endQuestion(message, 'interrupted', messageOf(signal.reason));
    return true;
  }

  async #giveUpAfterCrashes(message: InboxMessage): Promise<boolean> {
    const why = `crashed ${MOST_MESSAGE_CRASHES} times while handling it.`;
    const error = `the bot ${why}`;
    if (isTypedRequest(message) && !(await sendReply(this.context, this.inbox, message, { error }))) return false;
    return this.#reportFailure(message, `gave up on message ${message.id} from ${message.from} after having ${why}`);
  }

  /** Whether the message is dealt with. */
  async #reportFailure(message: InboxMessage, problem: string, cause?: unknown): Promise<boolean> {
    const { agent, idleReporter } = this.context;
    agent.warn('HANDLER_FAILED', problem, { cause });
    const text = `I ${problem}`;
    const mayReport = ++this.#failuresInARow <= MOST_REPORTS_IN_A_ROW;
    // A person at the command line waits for the answer in their own inbox, and does not see the lead's.
    if (mayReport && message.from === USER && agent.lead !== USER && !isTypedRequest(message)) {
      const options = { id: idFrom(agent.name, message.id, message.timestamp), replyTo: message.id };
      await agent.attempt('tell the user of a failure', () =>
        this.inbox.send(USER, text, options).catch(ignoreAnswered),
      );
    }
    const isTold =
      (mayReport && (await idleReporter.report(text, 'A message was not handled', message.id))) ||
      // A report that was not sent may have been over the store's limit, so the notice is short.
      (await idleReporter.endQuestion(message, 'failed', mayReport ? preview(text) : text));
    return isTold || !agent.signal.aborted;
  }

  async #considerShutdown(message: InboxMessage, request: ShutdownRequest, signal: AbortSignal): Promise<boolean> {
    const { agent, settings } = this.context;
    const { onShutdown = () => true } = settings;
    const { requestId } = request;
    const verdict = await decide('onShutdown', () => onShutdown(request, { from: message.from, signal }));
    if (verdict.approved || agent.signal.aborted) {
      this.#shutdown = { message, requestId };
      this.teammate.shutDown();
      return false;
    }
    await this.#answer(message, build.shutdownRejected({ requestId, from: agent.name, reason: verdict.reason }));
    return true;
  }

  async #answer(request: InboxMessage, answer: Parameters<InboxClient['send']>[1]): Promise<void> {
    const { agent } = this.context;
    const id = idFrom(agent.name, request.id, request.timestamp);
    const what = 'answer a shutdown request';
    const send = () => this.inbox.send(request.from, answer, { id, replyTo: request.id }).catch(ignoreAnswered);
    await agent.attempt(what, () => retryUntilClosed(agent, what, send));
  }

  async #ack(): Promise<void> {
    await this.context.agent.attempt('ack its messages', () => this.#acks.run());
  }
}
