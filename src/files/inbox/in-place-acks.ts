import type { HeldLocks } from '../../locking/held-locks.js';
import { lockOf } from '../../protocol/paths.js';
import type { Patch } from '../../storage/types.js';
import { bytesBeforeBoundary } from '../../storage/write/patch-file.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { groupBy } from '../../util/objects.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { FileContext } from '../file-context.js';
import { COMMA, findField, isSpace } from '../json/json-scan.js';
import {
  isUnread,
  readShareOf,
  shifted,
  type Entry,
  type InboxHistory,
  type InboxSnapshot,
  type MessageEntry,
  type ReadShare,
} from './inbox-snapshot.js';

/** Below this size, replacing an inbox costs little more than changing it in place. */
export const LARGE_INBOX_BYTES = 256 * 1024;
// Beyond this many messages, one replacement holds the lock for less time than their patches would.
const MOST_IDS = 100;
const INDEX_BYTES = 64 * 1024 * 1024;

const UNREAD = Buffer.from('false');
// Any mixture of the two values is invalid JSON, so a reader that meets the write half-way reads the file again.
const READ = Buffer.from('true ');
const USUAL_FIELD = Buffer.from('"read": false');

/** Where an inbox's unread messages lie. An ack in place moves nothing, so one index serves a whole backlog. */
interface Index {
  fingerprint: string | undefined;
  /** The file as it was when the index was made. */
  readonly bytes: Buffer;
  readonly unread: Map<string, MessageEntry[]>;
  read: ReadShare;
}

function indexOf(snapshot: InboxSnapshot, fingerprint: string | undefined): Index {
  const unread = groupBy(snapshot.entries.filter(isUnread), ({ id }) => id);
  return { fingerprint, bytes: snapshot.bytes, unread, read: readShareOf(snapshot.entries) };
}

function patchFor(bytes: Buffer, { start, end }: MessageEntry): Patch | undefined {
  const field = findField(bytes, start, 'read');
  if (!field || !bytes.subarray(field.start, field.end).equals(UNREAD)) return undefined;
  return { offset: field.start, bytes: READ, expected: { offset: start, bytes: bytes.subarray(start, end) } };
}

/** The patched entries alone, in the form of a snapshot. There is one patch for each entry. */
function afterPatches(entries: MessageEntry[], patches: Patch[]) {
  const parts = patches.map(({ offset, bytes, expected }) => {
    const part = Buffer.from(expected.bytes);
    part.set(bytes, offset - expected.offset);
    return part;
  });
  let end = 0;
  return {
    bytes: Buffer.concat(parts),
    entries: entries.map((entry) => ({ ...entry, read: true, start: end, end: (end += entry.end - entry.start) })),
  };
}

/** Moves an entry and its comma over the white space beside them, and says whether there was enough of it. */
function tryToMove(bytes: Buffer, entry: Entry, by: number): boolean {
  const [start, end] = [entry.start, entry.end + (bytes[entry.end] === COMMA ? 1 : 0)];
  const taken = by < 0 ? bytes.subarray(Math.max(0, start + by), start) : bytes.subarray(end, end + by);
  if (!taken.every(isSpace)) return false;
  bytes.copyWithin(start + by, start, end);
  if (by < 0) bytes.fill(' ', end + by, end);
  else bytes.fill(' ', start, start + by);
  return true;
}

/**
 * Moves each unread message whose `false` lies across two sectors, where it cannot be changed in place, by a few bytes.
 * Otherwise one ack in 128 would replace the file. The search for the field can be wrong, which only costs a replacement. The file keeps
 * its size, since a full inbox that grew past `limits.fileBytes` could no longer be read.
 */
export function alignedForAcks(snapshot: InboxSnapshot): InboxSnapshot {
  const bytes = Buffer.from(snapshot.bytes);
  const entries = snapshot.entries.map((entry) => {
    const field = entry.read ? -1 : bytes.subarray(entry.start, entry.end).lastIndexOf(USUAL_FIELD);
    const value = entry.start + field + USUAL_FIELD.length - UNREAD.length;
    const overhang = field < 0 ? 0 : bytesBeforeBoundary(value, UNREAD.length);
    if (overhang === 0) return entry;
    for (const by of [overhang - UNREAD.length, overhang]) if (tryToMove(bytes, entry, by)) return shifted(entry, by);
    return entry;
  });
  return { bytes, entries };
}

/** Marks messages as read by writing `true ` over `false`, at a cost that does not grow with the inbox. */
export class InPlaceAcks {
  private readonly indexes = new BoundedMap<string, Index>(INDEX_BYTES, ({ bytes }) => bytes.length);

  /** `readWhole` reads the file by its content. It gives `undefined` for a file that is damaged or missing. */
  constructor(
    private readonly context: FileContext,
    private readonly history: InboxHistory,
    private readonly readWhole: (path: string) => Promise<InboxSnapshot | undefined>,
  ) {}

  /**
   * Marks the messages, and returns them with how much of the inbox is read now. If any of them cannot be marked in
   * place, it changes nothing and returns `undefined`. It is not for an inbox that Claude Code consumes.
   */
  async tryAck(path: string, ids: ReadonlySet<string>, options: WaitOptions) {
    if (ids.size > MOST_IDS) return undefined;
    return this.context.locker.with(lockOf(path), options, async (held) => {
      const index = await this.takeIndex(path);
      const marked = index && (await this.mark(path, index, ids, held));
      if (!marked) return undefined;
      for (const id of ids) index.unread.delete(id);
      const { count, bytes } = readShareOf(marked.entries);
      index.read = { count: index.read.count + count, bytes: index.read.bytes + bytes };
      // The ack has happened, so a failed stat is no error: the next ack reads the file instead.
      index.fingerprint = (await this.context.storage.stat(path).catch(() => undefined))?.fingerprint;
      if (index.unread.size > 0) this.indexes.set(path, index);
      return { marked, read: index.read };
    });
  }

  /** The index leaves the cache, so that it is not used again after an ack that failed. */
  private async takeIndex(path: string): Promise<Index | undefined> {
    const known = this.indexes.get(path);
    this.indexes.delete(path);
    const fingerprint = (await this.context.storage.stat(path))?.fingerprint;
    if (fingerprint !== undefined && known?.fingerprint === fingerprint) return known;
    const snapshot = await this.readWhole(path);
    return snapshot && indexOf(snapshot, fingerprint);
  }

  private async mark(path: string, { bytes, unread }: Index, ids: ReadonlySet<string>, held: HeldLocks) {
    if (![...ids].every((id) => unread.has(id))) return undefined;
    const entries = [...ids].flatMap((id) => unread.get(id) ?? []).sort((a, b) => a.start - b.start);
    const patches = entries.map((entry) => patchFor(bytes, entry));
    const at = this.context.storage.clock.now();
    if (!patches.every((patch) => patch !== undefined) || !(await held.patch(path, patches))) return undefined;
    const marked = afterPatches(entries, patches);
    await this.history.noteInbox(path, { bytes, entries }, marked, at);
    return marked;
  }
}
