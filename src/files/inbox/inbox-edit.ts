import type { Envelope } from '../../protocol/envelope.js';
import { findField, isSpace } from '../json/json-scan.js';
import {
  EMPTY_INBOX,
  entryOf,
  isUnread,
  shifted,
  withDerivedIds,
  type Entry,
  type InboxSnapshot,
  type MessageEntry,
} from './inbox-snapshot.js';

const OPENING = Buffer.from('[\n  ');
const BETWEEN = Buffer.from(',\n  ');
const CLOSING = Buffer.from('\n]');

/** One entry's bytes and what is known of it. The entry's offsets are adjusted when the piece is appended. */
export interface Piece {
  bytes: Buffer;
  entry: Entry;
}

/** Serializes an envelope as an element of an array with an indent of two, which is Claude Code's layout. */
export function pieceOf(envelope: Envelope): Piece {
  const bytes = Buffer.from(JSON.stringify([envelope], null, 2).slice(OPENING.length, -CLOSING.length));
  return { bytes, entry: entryOf(envelope, 0, bytes.length) };
}

/** The size to which an append adds its pieces. It can differ from the file's, since an append writes the `]` anew. */
export function sizeBeforeGrowth({ entries }: InboxSnapshot): number {
  return (entries.at(-1)?.end ?? 0) + CLOSING.length;
}

/** The bytes by which appending this piece makes an inbox grow. */
export function growthBy({ bytes }: Piece): number {
  return bytes.length + BETWEEN.length;
}

export function appended(snapshot: InboxSnapshot, pieces: Piece[]): InboxSnapshot {
  if (pieces.length === 0) return snapshot;
  let at = snapshot.entries.at(-1)?.end ?? 0;
  const parts = [snapshot.bytes.subarray(0, at)];
  const entries = snapshot.entries.slice();
  for (const { bytes, entry } of pieces) {
    const separator = entries.length === 0 ? OPENING : BETWEEN;
    parts.push(separator, bytes);
    entries.push(shifted(entry, at + separator.length - entry.start));
    at += separator.length + bytes.length;
  }
  const named = pieces.some(({ entry }) => entry.hash) ? withDerivedIds(entries) : entries;
  return { bytes: Buffer.concat([...parts, CLOSING]), entries: named };
}

/** Sets one field in each of the messages for which `valueFor` gives a value, and touches no other byte. */
function withField(
  snapshot: InboxSnapshot,
  key: string,
  valueFor: (entry: Entry) => [unknown, Partial<Entry>] | false,
) {
  const { bytes } = snapshot;
  const parts: Buffer[] = [];
  let [copied, shift] = [0, 0];
  const entries = snapshot.entries.map((entry) => {
    const change = valueFor(entry);
    if (!change) return shifted(entry, shift);
    let last = entry.end - 1;
    while (isSpace(bytes[last - 1])) last--;
    const field = findField(bytes, entry.start, key);
    const { start, end } = field ?? { start: last, end: last };
    const text = Buffer.from(`${field ? '' : `,\n    "${key}": `}${JSON.stringify(change[0])}`);
    parts.push(bytes.subarray(copied, start), text);
    copied = end;
    const newStart = entry.start + shift;
    shift += text.length - (end - start);
    return { ...entry, ...change[1], start: newStart, end: entry.end + shift };
  });
  return parts.length === 0 ? snapshot : { bytes: Buffer.concat([...parts, bytes.subarray(copied)]), entries };
}

/** Marks the messages whose key is in `keys`. The key is by default the id. */
export function markedRead(
  snapshot: InboxSnapshot,
  keys: ReadonlySet<string>,
  keyOf = ({ id }: MessageEntry) => id,
): InboxSnapshot {
  return withField(snapshot, 'read', (entry) => isUnread(entry) && keys.has(keyOf(entry)) && [true, { read: true }]);
}

/**
 * The inbox without some entries. Identical messages with no id of their own are numbered by position, so when one of
 * them leaves, the ids of those that stay are written into the file to keep them from changing.
 */
export function without(snapshot: InboxSnapshot, leaving: readonly Entry[]): InboxSnapshot {
  const gone = new Set(leaving);
  const hashes = new Set(leaving.map(({ hash }) => hash));
  const staying = snapshot.entries.map((entry) => !gone.has(entry));
  const { bytes, entries } = withField(snapshot, 'messageId', (entry) => {
    return entry.hash !== undefined && hashes.has(entry.hash) && !gone.has(entry) && [entry.id, { hash: undefined }];
  });
  const kept = entries.filter((_, index) => staying[index]);
  return appended(
    EMPTY_INBOX,
    kept.map((entry) => ({ bytes: bytes.subarray(entry.start, entry.end), entry })),
  );
}
