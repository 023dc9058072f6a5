import {
  contentHashOf,
  entryProblem,
  isReadable,
  ownIdOf,
  timestampOf,
  toMessage,
  type InboxMessage,
  type ReadableEntry,
} from '../../protocol/envelope.js';
import { claimedTypeOf } from '../../protocol/messages/parse-message.js';
import { HeapTally, mostWeight, tooHeavy } from '../../util/heap-limits.js';
import { weighBytes } from '../json/json-weight.js';

/** Where one entry lies in an inbox's bytes, and the little that is needed of it without parsing it again. */
export interface Entry {
  readonly start: number;
  readonly end: number;
  /** The message's id, or `undefined` for an entry that is not a message. */
  readonly id: string | undefined;
  /** The hash of the content. It is set only for a message with no id of its own. */
  readonly hash: string | undefined;
  readonly from: string;
  readonly read: boolean;
  readonly timestamp: string;
  /** Why Claude Code would reject the entry or stall on it, if it would. */
  readonly problem: string | undefined;
}

export type MessageEntry = Entry & { readonly id: string };

/**
 * An inbox at one moment: valid JSON as UTF-8, and where its entries lie. Edits splice these bytes, which is quick,
 * and keeps whatever the SDK does not understand exactly as it was, down to a number too long for JavaScript.
 */
export interface InboxSnapshot {
  readonly bytes: Buffer;
  readonly entries: readonly Entry[];
}

export const EMPTY_INBOX: InboxSnapshot = { bytes: Buffer.from('[]'), entries: [] };

const ENTRY_WEIGHT = 160;
const MESSAGE_WEIGHT = 400;
// A shorter text is not weighed, because whatever it parses to is small.
const LARGE_TEXT = 1024;

const DERIVED_ID = /^([\da-f]{20})-(\d+)$/;

/** Whether the SDK made the id from the content. A later message with the same content can get it too. */
export function isDerivedId(id: string): boolean {
  return DERIVED_ID.test(id);
}

/** A key for one arrival of a message. A message that is sent again under the same id has a different key. */
export function arrivalKey({ id, timestamp }: { id: string; timestamp: string }): string {
  return `${timestamp} ${id}`;
}

/** A key that a message shares with its resends, but not with another sender's message that has the same id. */
export function repeatKey({ id, from }: { id: string; from: string }): string {
  return JSON.stringify([id, from]);
}

export function isMessage(entry: Entry): entry is MessageEntry {
  return entry.id !== undefined;
}

export const isUnread = (entry: Entry): entry is MessageEntry => !entry.read && isMessage(entry);

/** How much of an inbox has been read. */
export interface ReadShare {
  count: number;
  bytes: number;
}

export function readShareOf(entries: readonly Entry[]): ReadShare {
  const read = entries.filter((entry) => entry.read);
  return { count: read.length, bytes: read.reduce((sum, { start, end }) => sum + end - start, 0) };
}

export function entryOf(value: unknown, start: number, end: number): Entry {
  const problem = entryProblem(value);
  if (!isReadable(value))
    return { start, end, id: undefined, hash: undefined, from: '', read: false, timestamp: '', problem };
  const id = ownIdOf(value);
  const hash = id === undefined ? contentHashOf(value) : undefined;
  return { start, end, id, hash, from: value.from, read: value.read === true, timestamp: timestampOf(value), problem };
}

/** Returns a check for each entry that is found in one file, which fails once they are too many for the heap. */
export function entryCounter(path: string, extraWeight = 0): (entry: Entry) => void {
  let left = mostWeight('read');
  return ({ id = '', from, timestamp }) => {
    left -= ENTRY_WEIGHT + extraWeight + id.length + from.length + timestamp.length;
    if (left < 0) throw tooHeavy(`The entries of ${path}`, 'read', path);
  };
}

export function shifted(entry: Entry, by: number): Entry {
  if (by === 0) return entry;
  const { start, end, id, hash, from, read, timestamp, problem } = entry;
  return { start: start + by, end: end + by, id, hash, from, read, timestamp, problem };
}

/** Gives each message that has no id one made of its content hash and its position among identical messages. */
export function withDerivedIds(entries: Entry[]): Entry[] {
  if (entries.every((entry) => entry.hash === undefined)) return entries;
  const ranks = new Map<string, number>();
  return entries.map((entry) => {
    if (entry.hash === undefined) {
      // Archiving writes derived ids into the identical messages that stay behind, so those positions are taken.
      const [, hash, rank] = DERIVED_ID.exec(entry.id ?? '') ?? [];
      if (hash) ranks.set(hash, Math.max(ranks.get(hash) ?? 0, Number(rank) + 1));
      return entry;
    }
    const rank = ranks.get(entry.hash) ?? 0;
    ranks.set(entry.hash, rank + 1);
    const id = `${entry.hash}-${rank}`;
    return entry.id === id ? entry : { ...entry, id };
  });
}

/** The weight of the messages made since the last `await`. One read of an inbox makes all its messages in that time. */
let tally: HeapTally | undefined;

function payloadWeightOf(text: string): number {
  return text.length > LARGE_TEXT && /^\s*\{/.test(text) ? weighBytes(Buffer.from(text)) : 0;
}

export const rawAt = ({ bytes }: InboxSnapshot, { start, end }: MessageEntry) =>
  JSON.parse(bytes.toString('utf8', start, end)) as ReadableEntry;

/** As `claimedTypeOf`, for an entry. Text that is too large to parse claims none. */
export function claimedTypeAt(snapshot: InboxSnapshot, entry: MessageEntry): string | undefined {
  const { text } = rawAt(snapshot, entry);
  return payloadWeightOf(text) <= mostWeight('read') ? claimedTypeOf(text) : undefined;
}

/** A message from an entry of `size` bytes. If its text is JSON that is too large to parse, it reads as plain text. */
export function weighedMessage(id: string, raw: ReadableEntry, size: number): InboxMessage {
  const payloadWeight = payloadWeightOf(raw.text);
  const isParsed = payloadWeight <= mostWeight('read');
  if (!tally) void Promise.resolve().then(() => (tally = undefined));
  (tally ??= new HeapTally()).add(
    MESSAGE_WEIGHT + 2 * size + (isParsed ? payloadWeight : 0),
    'The messages of one read',
  );
  if (isParsed) return toMessage(id, raw);
  // Refusing it would keep every later message from its reader too.
  const { text } = raw;
  return { ...toMessage(id, { ...raw, text: '' }), text, body: text, payload: { type: 'text', text }, raw };
}

export function messageAt(snapshot: InboxSnapshot, entry: MessageEntry): InboxMessage {
  const { id, start, end } = entry;
  const raw = rawAt(snapshot, entry);
  // Most of an entry is its text. If not, the rest may be many small values, which weigh far more than their bytes.
  const isMostlyText = end - start < 2 * raw.text.length + LARGE_TEXT;
  return weighedMessage(id, raw, isMostlyText ? end - start : weighBytes(snapshot.bytes, start, end));
}

/** Hears of each change to an inbox, while the inbox's lock is still held. */
export interface InboxHistory {
  noteInbox(path: string, before: InboxSnapshot, after: InboxSnapshot, at: number): Promise<void>;
}
