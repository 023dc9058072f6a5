import { isTeamsError, TeamsError } from '../../errors.js';
import type { Envelope } from '../../protocol/envelope.js';
import type { Clock } from '../../util/async/clock.js';
import { lockDeadline, onDeadline } from '../../util/async/deadline.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { OutgoingMessage } from './outgoing-message.js';
import type { Receipt } from './receipt.js';

/** A message that is in its inbox. */
export interface SentMessage {
  receipt: Receipt;
  /** The inbox's file, and the message's place among its entries. */
  path: string;
  index: number;
  envelope: Envelope;
}

/** One message on its way. Until its write begins, its own signal or timeout can take it out of the batch. */
export class PendingSend {
  readonly timestamp: string;
  readonly sent: Promise<SentMessage>;
  isSettled = false;
  onDropped: (() => void) | undefined;
  private hasOwnTimer: boolean;
  private settle!: { resolve: (sent: SentMessage) => void; reject: (error: unknown) => void };
  private readonly cancelDeadline: (() => void) | undefined;

  constructor(
    clock: Clock,
    readonly team: string,
    readonly to: string,
    readonly message: OutgoingMessage,
    options: WaitOptions,
  ) {
    this.timestamp = new Date(clock.now()).toISOString();
    this.sent = new Promise((resolve, reject) => (this.settle = { resolve, reject }));
    this.hasOwnTimer = options.timeoutMs !== undefined;
    if (!this.hasOwnTimer && !options.signal) return;
    const timeoutError = () => {
      const problem = `Gave up after ${options.timeoutMs ?? 0} ms of waiting to write to the inbox of ${quote(to)}.`;
      return new TeamsError('LOCK_TIMEOUT', `${problem} Nothing was sent.`, { member: to });
    };
    this.cancelDeadline = onDeadline(clock, lockDeadline(options, timeoutError), (reason) => this.drop(reason));
  }

  /** Rejects the send. If the store's lock timeout ran out, a send with a `timeoutMs` of its own keeps waiting. */
  fail(error: unknown): void {
    if (!this.hasOwnTimer || !isTeamsError(error, 'LOCK_TIMEOUT')) this.reject(error);
  }

  /** The write begins. From here on the caller must learn the outcome, whatever its signal says. */
  begin(): void {
    this.hasOwnTimer = false;
    this.cancelDeadline?.();
  }

  resolve(sent: SentMessage): void {
    this.isSettled = true;
    this.settle.resolve(sent);
  }

  reject(error: unknown): void {
    this.begin();
    this.isSettled = true;
    this.settle.reject(error);
  }

  private drop(error: unknown): void {
    this.reject(error);
    this.onDropped?.();
  }
}
