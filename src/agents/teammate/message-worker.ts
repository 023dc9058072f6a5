import type { InboxClient } from '../../inbox/inbox-client.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { build } from '../../protocol/messages/build-message.js';
import type { ShutdownRequest } from '../../protocol/messages/message-types.js';
import { requestIdOf } from '../../protocol/messages/parse-message.js';
import { decide } from '../shared/decision.js';
import { handleMessage, idFrom, isConversation } from '../shared/handle-message.js';
import type { Pulse } from '../shared/refresh-loop.js';
import { insist } from '../shared/retry-write.js';
import { Mailbox } from '../shared/unread-tracker.js';
import type { Workbench } from './teammate-context.js';

// A lead may answer each report, and the handler fail on each answer.
const MOST_REPORTS = 5;

/** A bot's messages, handled one at a time and in order. */
export class BotMail {
  /** Requests of the bot's own that are open. Whoever waits for the answer acks it. */
  readonly awaited = new Set<string>();
  /** The request that the bot agreed to. It is answered once the bot's handlers have ended. */
  #shutdown: { message: InboxMessage; requestId: string } | undefined;
  readonly #mailbox: Mailbox;
  readonly #queue: InboxMessage[] = [];
  #working: Promise<void> | undefined;
  #current: AbortController | undefined;
  #failuresInARow = 0;

  constructor(
    private readonly bench: Workbench,
    private readonly inbox: InboxClient,
    private readonly pulse: Pulse,
    private readonly shutDown: () => void,
  ) {
    this.#mailbox = new Mailbox(bench.seat, inbox);
  }

  get isBusy(): boolean {
    return this.#working !== undefined;
  }

  /** Starts on what has arrived, and returns it. */
  async look(): Promise<InboxMessage[]> {
    const { seat, turn } = this.bench;
    const fresh = await this.#mailbox.take();
    const isAwaited = ({ from, payload }: InboxMessage) =>
      from === seat.lead && this.awaited.has(requestIdOf(payload) ?? '');
    const queued = fresh.filter((message) => !isAwaited(message));
    // A notice starts no turn, and so draws no notice in return.
    const wakes = (message: InboxMessage) =>
      isConversation(message) || ['task_assignment', 'shutdown_request'].includes(message.payload.type);
    if (queued.some(wakes)) await turn.begin();
    for (const message of queued) this.#queue.push(message);
    if (this.#queue.length > 0) this.#working ??= this.#work();
    else if (!this.isBusy) await this.#ack();
    return fresh;
  }

  interrupt(reason: Error): void {
    this.#current?.abort(reason);
  }

  /** Aborts the running handler, and resolves once it has ended. */
  async stop(): Promise<void> {
    this.#current?.abort(this.bench.seat.signal.reason);
    await this.#working;
  }

  async confirmShutdown(): Promise<void> {
    if (!this.#shutdown) return;
    const { message, requestId } = this.#shutdown;
    const approval = build.shutdownApproved({ requestId, from: this.bench.seat.name });
    await this.#answer(message, approval);
    this.#mailbox.done(message);
    await this.#ack();
  }

  async #work(): Promise<void> {
    const { seat } = this.bench;
    for (let message; !seat.signal.aborted && (message = this.#queue.shift());) {
      this.#current = new AbortController();
      if (await this.#handle(message, this.#current.signal)) this.#mailbox.done(message);
      await this.#ack();
    }
    // Never in the same tick as the call, whose result is still to be stored in this field.
    await Promise.resolve();
    this.#working = undefined;
    void this.pulse.beat();
  }

  /** Whether the message is dealt with. One that is cut short by the bot's closing waits for its next start. */
  async #handle(message: InboxMessage, signal: AbortSignal): Promise<boolean> {
    const { seat, settings, turn } = this.bench;
    const { onMessage: handler, retryDelayMs } = settings;
    if (message.payload.type === 'shutdown_request') return this.#considerShutdown(message, message.payload, signal);
    // An assignment is only a nudge. The task's file says whether it still holds.
    if (!handler || !isConversation(message)) return true;
    const result = await handleMessage(message, { seat, inbox: this.inbox, handler, retryDelayMs, signal });
    if (result.outcome === 'failed') {
      seat.warn(result.problem, result.cause);
      if (++this.#failuresInARow <= MOST_REPORTS) await turn.report(`I ${result.problem}`, 'A message was not handled');
    } else if (result.outcome === 'handled') this.#failuresInARow = 0;
    else turn.note(`Was interrupted, and dropped message ${message.id} from ${message.from}`);
    return result.outcome !== 'aborted' || !seat.signal.aborted;
  }

  async #considerShutdown(message: InboxMessage, request: ShutdownRequest, signal: AbortSignal): Promise<boolean> {
    const { seat, settings } = this.bench;
    const { onShutdown = () => true } = settings;
    const { requestId } = request;
    const ruling = await decide('onShutdown', () => onShutdown(request, { from: message.from, signal }));
    if (ruling.approved || seat.signal.aborted) {
      this.#shutdown = { message, requestId };
      this.shutDown();
      return false;
    }
    await this.#answer(message, build.shutdownRejected({ requestId, from: seat.name, reason: ruling.reason }));
    return true;
  }

  async #answer(request: InboxMessage, answer: Parameters<InboxClient['send']>[1]): Promise<void> {
    const { seat } = this.bench;
    const id = idFrom(seat.name, request.id, request.timestamp);
    const what = 'answer a shutdown request';
    await seat.attempt(what, () =>
      insist(seat, what, () => this.inbox.send(request.from, answer, { id }), seat.signal),
    );
  }

  async #ack(): Promise<void> {
    await this.bench.seat.attempt('ack its messages', () => this.#mailbox.ack());
  }
}
