import { isTeamsError, TeamsError } from '../../errors.js';
import type { Files } from '../../files/open-files.js';
import type { Draft, Envelope } from '../../protocol/envelope.js';
import { onAbort } from '../../util/abort-listener.js';
import { SHORTEST_TIMEOUT_MS } from '../../util/deadline.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { OutgoingMessage } from './outgoing-message.js';
import type { Witness } from './receipt.js';

/** Where a message was written. */
export interface Written {
  path: string;
  index: number;
  envelope: Envelope;
  timestamp: string;
  witnesses: Witness[];
}

/** One message on its way. Until its write begins, its own signal or timeout can take it out of the batch. */
export class PendingSend {
  readonly draft: OutgoingMessage & Draft;
  readonly written: Promise<Written>;
  isSettled = false;
  private hasOwnTimer = false;
  onDropped: (() => void) | undefined;
  private settle!: { resolve: (written: Written) => void; reject: (error: unknown) => void };
  private readonly cleanUps: (() => void)[] = [];

  constructor({ storage }: Files, to: string, outgoing: OutgoingMessage, { signal, timeoutMs }: WaitOptions) {
    this.draft = { ...outgoing, timestamp: new Date(storage.clock.now()).toISOString() };
    this.written = new Promise((resolve, reject) => (this.settle = { resolve, reject }));
    if (signal?.aborted) this.reject(signal.reason);
    else if (signal) this.cleanUps.push(onAbort(signal, () => this.drop(signal.reason)));
    if (timeoutMs === undefined || this.isSettled) return;
    const message = `Gave up after ${timeoutMs} ms of waiting to write to the inbox of ${quote(to)}. Nothing was sent.`;
    const giveUp = () => this.drop(new TeamsError('LOCK_TIMEOUT', message));
    this.cleanUps.push(storage.clock.timer(Math.max(timeoutMs, SHORTEST_TIMEOUT_MS), giveUp));
    this.hasOwnTimer = true;
  }

  /** Rejects, unless it is only the store's time that ran out and this send has a time of its own. */
  fail(error: unknown): void {
    if (!this.hasOwnTimer || !isTeamsError(error, 'LOCK_TIMEOUT')) this.reject(error);
  }

  /** From here on the caller must learn the outcome, whatever the signal says. */
  begin(): void {
    this.hasOwnTimer = false;
    for (const cleanUp of this.cleanUps.splice(0)) cleanUp();
  }

  resolve(written: Written): void {
    this.isSettled = true;
    this.settle.resolve(written);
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
