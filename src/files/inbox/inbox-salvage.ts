import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  isSpace,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  scanValue,
  skipSpace,
} from '../json/json-scan.js';
import { appended, type Piece } from './inbox-edit.js';
import { EMPTY_INBOX, entryOf, type InboxSnapshot } from './inbox-snapshot.js';

// Each try at an entry can run to the end of the file, so a file made to mislead could take for ever.
const MOST_PASSES = 16;

function pieceAt(bytes: Buffer, start: number, end: number): Piece {
  const entry = entryOf(JSON.parse(bytes.toString('utf8', start, end)), start, end);
  return { bytes: bytes.subarray(start, end), entry };
}

/** The spaces before `at`, if it is the first thing on its line. */
function indentAt(bytes: Buffer, at: number): string | undefined {
  let from = at;
  while (bytes[from - 1] === 0x20 || bytes[from - 1] === 0x09) from--;
  return bytes[from - 1] === 0x0a ? bytes.toString('latin1', from, at) : undefined;
}

/** The indent of the entries: no object that starts a line is further left. */
function leastIndent(bytes: Buffer): number {
  let least = Infinity;
  for (let at = bytes.indexOf(OPEN_OBJECT); at >= 0; at = bytes.indexOf(OPEN_OBJECT, at + 1)) {
    least = Math.min(least, indentAt(bytes, at)?.length ?? Infinity);
  }
  return least;
}

/** Whole values with commas between them. */
interface Run {
  pieces: Piece[];
  /** Just past the last piece; or, if a value is broken, where that one starts. */
  end: number;
  brokenAt?: number;
}

function runFrom(bytes: Buffer, start: number): Run {
  const pieces: Piece[] = [];
  for (let at = start; ; at = skipSpace(bytes, at + 1)) {
    const end = scanValue(bytes, at);
    if (typeof end !== 'number') return { pieces, end: at, brokenAt: end.brokenAt };
    // A number at the very end may have lost digits.
    if (end < bytes.length || !/\d/.test(String.fromCharCode(bytes[end - 1] ?? 0)))
      pieces.push(pieceAt(bytes, at, end));
    at = skipSpace(bytes, end);
    if (bytes[at] !== COMMA) return { pieces, end: at };
  }
}

/** Whether what follows a run shows that it lies within an entry: a key, the entry's end, or more after a `]`. */
function endsInsideEntry(bytes: Buffer, { end }: Run): boolean {
  const next = bytes[skipSpace(bytes, end + 1)];
  if (bytes[end] !== CLOSE_ARRAY) return bytes[end] === COLON || bytes[end] === CLOSE_OBJECT;
  const isKeyNext = next === COMMA && bytes[skipSpace(bytes, skipSpace(bytes, end + 1) + 1)] === QUOTE;
  return isKeyNext || next === CLOSE_OBJECT;
}

/**
 * Every whole entry of a broken inbox. Past the break, an object counts only if it is a message and stands where
 * entries do, so that one nested in another entry is not taken for mail.
 */
export function salvage(bytes: Buffer): InboxSnapshot {
  const opening = skipSpace(bytes, 0);
  const head: Run =
    bytes[opening] === OPEN_ARRAY ? runFrom(bytes, skipSpace(bytes, opening + 1)) : { pieces: [], end: opening };
  const { pieces } = head;
  const indent = leastIndent(bytes);
  // A short write over a longer file leaves the old tail, with entries that the head has too.
  const known = new Set(pieces.map(({ entry }) => entry.id ?? entry.hash));
  /** Up to here the bytes are the sound beginning of an entry that breaks, so what is whole in them is nested. */
  let brokenAt = head.brokenAt ?? 0;
  let budget = bytes.length * MOST_PASSES;
  for (let at = bytes.indexOf(OPEN_OBJECT, head.end); at >= 0 && budget > 0; at = bytes.indexOf(OPEN_OBJECT, at + 1)) {
    let before = at - 1;
    while (isSpace(bytes[before])) before--;
    const ownIndent = indentAt(bytes, at)?.length;
    if (bytes[before] === COLON || (ownIndent ?? indent) > indent) continue;
    const run = runFrom(bytes, at);
    budget -= (run.brokenAt ?? run.end) - at;
    const messages = run.pieces.filter(({ entry }) => (entry.id ?? entry.hash) !== undefined);
    const isInBrokenEntry = ownIndent === undefined && (run.pieces[0]?.entry.end ?? 0) <= brokenAt;
    if (messages.length > 0 && !isInBrokenEntry && !endsInsideEntry(bytes, run)) {
      for (const piece of messages) if (!known.has(piece.entry.id ?? piece.entry.hash)) pieces.push(piece);
      brokenAt = run.brokenAt ?? brokenAt;
    }
    // Not past a string: in a run that began inside one, what looks like a string can hold the start of an entry.
    at = (run.pieces.findLast((piece) => piece.bytes[0] === OPEN_OBJECT)?.entry.end ?? at + 1) - 1;
  }
  return appended(EMPTY_INBOX, pieces);
}
