import { randomUUID } from 'node:crypto';
import { isTeamsError, TeamsError } from '../errors.js';
import type { Draft, Envelope } from '../protocol/envelope.js';
import { quote } from '../protocol/names.js';
import { encodeMessage } from '../protocol/parse-message.js';
import { onAbort } from '../storage/abort.js';
import type { Files } from './files.js';
import type { Witness } from './receipt.js';
import { SHORTEST_TIMEOUT_MS, type WaitOptions } from './waiting.js';

const LONGEST_ID = 256;

/** A message's content, checked. */
export interface Letter {
  from: string;
  text: string;
  summary?: string | undefined;
  id: string;
  /** Whether the inbox may have this id already. A new UUID needs no search. */
  mayExist: boolean;
}

/** Where a message was written. */
export interface Written {
  path: string;
  index: number;
  envelope: Envelope;
  timestamp: string;
  witnesses: Witness[];
}

export function toLetter(
  { limits }: Files,
  from: string,
  message: unknown,
  { summary, id }: { summary?: unknown; id?: unknown },
) {
  if (summary !== undefined && typeof summary !== 'string') {
    throw new TeamsError('INVALID_INPUT', `summary must be a string, not ${quote(summary)}.`);
  }
  if (id !== undefined && (typeof id !== 'string' || id === '' || id.length > LONGEST_ID)) {
    throw new TeamsError('INVALID_INPUT', `id must be a string of 1 to ${LONGEST_ID} characters, not ${quote(id)}.`);
  }
  const checked = (text: string) => {
    const size = Buffer.byteLength(text) + Buffer.byteLength(summary ?? '');
    if (size <= limits.messageBytes) return text;
    const way = 'Put the content in a file and send its path, or raise limits.messageBytes.';
    throw new TeamsError(
      'TOO_LARGE',
      `The message has ${size} bytes, over the limit of ${limits.messageBytes}. ${way}`,
    );
  };
  const text =
    typeof message === 'string'
      ? encodeMessage(checked(message), limits.depth)
      : checked(encodeMessage(message, limits.depth));
  return { from, text, summary, id: id ?? randomUUID(), mayExist: id !== undefined } satisfies Letter;
}

/** One message on its way. Until its write begins, its own signal or timeout can take it out of the batch. */
export class Parcel {
  readonly draft: Letter & Draft;
  readonly written: Promise<Written>;
  isSettled = false;
  private hasOwnTimer = false;
  onDropped: (() => void) | undefined;
  private settle!: { resolve: (written: Written) => void; reject: (error: unknown) => void };
  private readonly cleanUps: (() => void)[] = [];

  constructor({ storage }: Files, to: string, letter: Letter, { signal, timeoutMs }: WaitOptions) {
    this.draft = { ...letter, timestamp: new Date(storage.clock.now()).toISOString() };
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
