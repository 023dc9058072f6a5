import { EventEmitter } from 'eventemitter3';
import * as z from 'zod';
import { isTeamsError, TeamsError, withErrorSubject, withSubject } from '../errors.js';
import type { Files } from '../files/open-files.js';
import type { InboxMessage } from '../protocol/envelope.js';
import type { Payload, PayloadOf } from '../protocol/messages/message-types.js';
import { checkName } from '../protocol/names.js';
import { NO_HOOKS, type ClientHooks } from '../teams/client-hooks.js';
import { MemberNames } from '../teams/refuse-slips.js';
import { checkClientOptions, internalsOf } from '../teams/store-internals.js';
import type { TeamStore } from '../teams/team-store.js';
import { CallTracker } from '../util/async/call-tracker.js';
import { checkDuration, checkInput, mergeOptions } from '../util/check-input.js';
import { lockDeadline, raceDeadline } from '../util/async/deadline.js';
import { emitSafely } from '../util/async/emit-safely.js';
import { quote } from '../util/text.js';
import type { WaitOptions } from '../util/wait-options.js';
import { firstMatch, unreadMessages } from './receive/arrivals.js';
import { MemberInbox } from './receive/member-inbox.js';
import {
  describeFilter,
  FILTER_KEYS,
  matcherOf,
  READ_KEYS,
  type MessageFilter,
  type ReadOptions,
} from './receive/message-filter.js';
import { UnreadTracker } from './receive/unread-tracker.js';
import { definitionSchema, type MessageDefinition } from './request/define-message.js';
import { ReplyWaiter } from './request/reply-waiter.js';
import { sendRequest } from './request/send-request.js';
import { gather, type BroadcastResult } from './send/broadcast.js';
import { LossMonitor, type LostEvent } from './send/loss-monitor.js';
import { toOutgoingMessage, type OutgoingMessage } from './send/outgoing-message.js';
import { statusOf } from './send/read-status.js';
import type { MessageStatus } from './send/receipt-status.js';
import { receiptSchema, type Receipt } from './send/receipt.js';

/** Who an {@link InboxClient} is, and how it sends. */
export interface InboxClientOptions {
  /** Where the team lies. */
  store: TeamStore;
  /** The team's name. */
  team: string;
  /** The sender of what is sent, and the owner of the inbox that is read. It need not be on the roster. */
  name: string;
  /**
   * Whether an overwritten message is sent again under its id. By default it is, unless `lost` has a listener or the
   * inbox may be Claude Code's, which would not drop a repeat.
   */
  resendLost?: boolean | undefined;
  /** The least time between two writes to one inbox. Sends that come in between go out together. Default: 0. */
  minWriteIntervalMs?: number | undefined;
}

/** What `send` and `broadcast` take. */
export interface SendOptions extends WaitOptions {
  /** A few words for Claude Code to show as a preview. */
  summary?: string | undefined;
  /**
   * Default: a new UUID. While your message with this id is in the inbox, a repeat adds nothing, and other content is
   * refused with `DUPLICATE_ID`. If another sender has the id there, yours becomes `id@sender`, as the receipt shows.
   */
  id?: string | undefined;
  /** The id of the message that this one answers. It tells a lead's `ask` that this is the answer. */
  replyTo?: string | undefined;
  /**
   * With `false`, the message costs a connected session no turn: it comes, in order, with the next message that wakes
   * the session or with the next prompt. Other recipients get it at once, and so does a session while it has Claude
   * Code teammates, since Claude Code then reads the inbox itself. Default: `true`.
   */
  wake?: boolean | undefined;
}

const SEND_KEYS = ['summary', 'id', 'replyTo', 'wake'];
const CLIENT_KEYS = ['name', 'resendLost', 'minWriteIntervalMs'];
const idsSchema = z.array(
  z.union([z.string(), z.object({ id: z.string() }).transform(({ id }) => id)], 'expected a message or its id'),
);

/**
 * Sends as one member of a team, and reads that member's inbox. A client that has only sent or read does not keep the
 * process alive.
 *
 * @example
 * ```ts
 * const inbox = new InboxClient({ store, team: 'review', name: 'bot' });
 * for await (const message of inbox.messages()) {
 *   await inbox.send(message.from, `You said: ${message.body}`, { replyTo: message.id });
 *   await inbox.ack(message);
 * }
 * ```
 */
export class InboxClient {
  /** The team's name. */
  readonly team: string;
  /** Whose inbox this is. */
  readonly name: string;
  readonly #files: Files;
  readonly #hooks: ClientHooks;
  readonly #calls: CallTracker;
  readonly #lossMonitor: LossMonitor;
  readonly #inbox: MemberInbox;
  readonly #replies: ReplyWaiter;
  readonly #events = new EventEmitter<{ lost: [LostEvent] }>();

  /** Touches no file. */
  constructor(options: InboxClientOptions);
  /** @internal */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- Only the first signature is published.
  constructor(options: InboxClientOptions, hooks: ClientHooks);
  constructor(options: InboxClientOptions, hooks = NO_HOOKS) {
    checkClientOptions('InboxClient', options, CLIENT_KEYS);
    const files = (this.#files = internalsOf(options.store));
    this.team = checkName(options.team, 'team');
    this.name = checkName(options.name, 'name');
    this.#hooks = hooks;
    const { storage, scriptFailure } = files;
    this.#calls = new CallTracker(storage.clock, 'InboxClient', { team: this.team }, this.#hooks.signal, scriptFailure);
    this.#inbox = new MemberInbox(files, this.team, this.name, new MemberNames(files, this.team, this.#hooks.name));
    this.#replies = new ReplyWaiter(this.#inbox);
    this.#lossMonitor = new LossMonitor(files, {
      team: this.team,
      resendLost: checkInput(z.boolean().optional(), options.resendLost, 'resendLost'),
      minWriteIntervalMs: checkDuration(options.minWriteIntervalMs, 'minWriteIntervalMs'),
      hasListener: () => this.#events.listenerCount('lost') > 0,
      onLost: (event) => emitSafely(this.#events, 'lost', event, files.warn),
    });
  }

  /**
   * Sends text or a payload to a member, or to `user`. Sends to one inbox keep their order, and those that queue up go
   * out in one write.
   *
   * A string stays text: one that would parse as a structured message is wrapped in a payload of type `message`, and the
   * recipient's `body` is always your string. Send a type of your own as `{ type: 'unknown', value: { type: 'mine' } }`.
   */
  send(to: string, message: string | Payload, options: SendOptions = {}): Promise<Receipt> {
    const send = (wait: WaitOptions) =>
      this.#lossMonitor.send(checkName(to, 'The recipient'), this.#outgoing(message, options), wait);
    const receipt = this.#hooks.withRepair(() => this.#calls.call(options, send, SEND_KEYS));
    if (!this.#hooks.onSend) return receipt;
    this.#hooks.onSend({ to, message, options, receipt: receipt.catch(() => undefined) });
    // The caller gets a promise of its own, so that a failure which it ignores is still an unhandled rejection.
    return receipt.then();
  }

  /**
   * Sends a message of a type from {@link defineMessage} to a bot, and resolves to what its handler returns. It also
   * works inside a handler. The reply is acked, and reaches no `onMessage` and no `messages()`.
   *
   * By default it waits without limit, even for a bot that has died to start again. Once it has rejected, the bot does
   * not start the request. A handler that had begun may still finish, and its reply is dropped.
   *
   * @throws Before anything is sent: `MEMBER_NOT_FOUND` if either side is not on the roster, and `INVALID_INPUT` if the
   * value does not fit, if either side is Claude Code, or if the recipient is the lead or the user. Afterwards:
   * `REQUEST_FAILED` if the bot has no handler for the type, the handler fails or is interrupted, or the reply does not
   * fit; `MEMBER_NOT_FOUND` if the bot leaves; and `TIMEOUT`.
   *
   * @example
   * ```ts
   * const { problems } = await inbox.request('lint-bot', lint, { path: 'a.ts' }, { timeoutMs: 30_000 });
   * ```
   */
  async request<Input, Value, ReplyInput, Reply>(
    to: string,
    definition: MessageDefinition<Input, Value, ReplyInput, Reply>,
    value: NoInfer<Input>,
    options: WaitOptions = {},
  ): Promise<Reply> {
    checkName(to, 'The recipient');
    const { name } = checkInput(definitionSchema, definition, 'message definition');
    const waitingFor = () => `the reply of ${quote(to)} to a ${quote(name)} request`;
    return this.#calls.runWait(options, waitingFor, (signal) => {
      const send = (payload: Payload, id: string) => this.send(to, payload, { id, signal });
      const caller = { inbox: this.#inbox, replies: this.#replies, withRepair: this.#hooks.withRepair, send };
      return sendRequest(caller, to, definition, value, signal);
    });
  }

  /** Sends to every other member. One inbox that fails does not stop the rest. */
  broadcast(message: string | Payload, options: SendOptions = {}): Promise<BroadcastResult> {
    const send = async (wait: WaitOptions) =>
      gather(await this.#lossMonitor.broadcast(this.#outgoing(message, options), wait));
    return this.#hooks.withRepair(() => this.#calls.call(options, send, SEND_KEYS));
  }

  /** What became of a message, by its receipt from this client or any other. */
  status(receipt: Receipt, options: WaitOptions = {}): Promise<MessageStatus> {
    return this.#call(options, async (wait) => {
      const checked = checkInput(receiptSchema, receipt, 'receipt');
      const late = () => new TeamsError('LOCK_TIMEOUT', 'Gave up waiting for a lost message to be sent again.');
      await raceDeadline(this.#files.storage.clock, lockDeadline(wait, late), this.#lossMonitor.reported());
      return withErrorSubject({ team: checked.team, member: checked.to }, wait, () =>
        statusOf(this.#files, checked, wait),
      );
    });
  }

  /** The messages in this member's inbox, in file order. It changes nothing. */
  read<Type extends Payload['type'] = Payload['type']>(
    options: ReadOptions<Type> = {},
  ): Promise<InboxMessage<PayloadOf<Type>>[]> {
    return this.#call(options, (wait) => this.#inbox.read(options, wait), READ_KEYS);
  }

  /**
   * Marks exactly these messages read. One that is no longer in the inbox is passed over.
   *
   * Every send rewrites the whole inbox, so `ack` archives the read messages once there are 500 of them, or 2 MiB. In a
   * large inbox, it also waits until they are half of the file. It never archives an inbox of Claude Code's.
   */
  ack(
    messages: string | { id: string } | readonly (string | { id: string })[],
    options: WaitOptions = {},
  ): Promise<void> {
    return this.#call(options, (wait) =>
      this.#inbox.ack(new Set(checkInput(idsSchema, [messages].flat(), 'ack')), wait),
    );
  }

  /**
   * Each unread message once, the old ones and then those that arrive. What is not acked comes again in the next loop.
   * `close` ends it; the signal, `timeoutMs` and the team's deletion make it throw. Give an inbox one consumer, since
   * two loops would both get every message.
   */
  async *messages(options: WaitOptions = {}): AsyncGenerator<InboxMessage, void, undefined> {
    const wait = this.#calls.wait(options, () => `messages to ${quote(this.name)}`);
    try {
      yield* unreadMessages(this.#inbox, wait.signal, () => this.#lossMonitor.check());
    } catch (error) {
      if (!isTeamsError(error, 'CLOSED')) throw withSubject(error, { team: this.team, member: this.name }, options);
    } finally {
      wait.end();
    }
  }

  /** The first unread message that matches, or else the first such to arrive. It does not ack. */
  async waitFor<Type extends Payload['type'] = Payload['type']>(
    filter: MessageFilter<Type> = {},
    options: WaitOptions = {},
  ): Promise<InboxMessage<PayloadOf<Type>>> {
    const all = mergeOptions(filter, options);
    const matches = matcherOf(all);
    const waitingFor = () => `${describeFilter(all)} in the inbox of ${quote(this.name)}`;
    const find = async (signal: AbortSignal) =>
      (await Promise.all([firstMatch(this.#inbox, matches, all.from, signal), this.#lossMonitor.check()]))[0];
    return this.#calls.runWait(all, waitingFor, find, FILTER_KEYS, { member: this.name });
  }

  /**
   * Moves the read messages out of the inbox, and returns how many. `read({ archived: true })` and `status` still find
   * them, until the team is deleted. An inbox that may be Claude Code's, as the `backendType` or pane in its roster entry
   * shows, is left alone with a warning while it holds unread messages.
   */
  archive(options: WaitOptions = {}): Promise<number> {
    return this.#call(options, (wait) => this.#inbox.archive(wait));
  }

  /** Hears of messages that were overwritten. With a listener, only `resendLost: true` sends them again. */
  on(event: 'lost', listener: (event: LostEvent) => void): this {
    this.#events.on(checkEvent(event, listener), listener);
    return this;
  }

  /** The same as `on`, but only for the next event. */
  once(event: 'lost', listener: (event: LostEvent) => void): this {
    this.#events.once(checkEvent(event, listener), listener);
    return this;
  }

  /** Removes a listener. */
  off(event: 'lost', listener: (event: LostEvent) => void): this {
    this.#events.off(event, listener);
    return this;
  }

  /** Ends every wait, lets the sends under way finish, and checks a last time that no recent message was overwritten. */
  async close(): Promise<void> {
    await this.#calls.close();
    await this.#lossMonitor.close();
  }

  /** The same as `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #outgoing(message: string | Payload, options: SendOptions): OutgoingMessage {
    return toOutgoingMessage(this.#files, this.name, message, options);
  }

  /** @internal For an agent, which consumes this inbox in its own loop. Both then share one memory of what was handled. */
  trackUnread(): UnreadTracker {
    return new UnreadTracker(this.#inbox, () => this.#lossMonitor.check());
  }

  /** Runs a call on this member's inbox, after a check for lost messages. */
  #call<T>(options: WaitOptions, work: (wait: WaitOptions) => Promise<T>, keys?: string[]): Promise<T> {
    const run = (wait: WaitOptions) => this.#lossMonitor.check().then(() => work(wait));
    return this.#calls.call(options, run, keys, { member: this.name });
  }
}

function checkEvent(event: unknown, listener: unknown): 'lost' {
  checkInput(z.function(), listener, 'listener');
  if (event === 'lost') return event;
  throw new TeamsError(
    'INVALID_INPUT',
    `An InboxClient emits only "lost", not ${quote(event)}. Use messages() or a TeamWatcher.`,
  );
}
