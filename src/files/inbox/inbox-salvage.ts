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
import { checkParsable } from '../json/json-weight.js';
import { appended, type Piece } from './inbox-edit.js';
import { EMPTY_INBOX, entryCounter, entryOf, type InboxSnapshot } from './inbox-snapshot.js';

// Each try at an entry can scan to the end of the file, so the total work is capped at this many times the file's size.
const MOST_PASSES = 16;
// Beside its entry, a piece holds a view of the bytes.
const PIECE_WEIGHT = 120;

function pieceAt(path: string, bytes: Buffer, start: number, end: number): Piece {
  checkParsable(path, bytes, start, end);
  const entry = entryOf(JSON.parse(bytes.toString('utf8', start, end)), start, end);
  return { bytes: bytes.subarray(start, end), entry };
}

/** The indent before `at`, or `undefined` if `at` is not the first thing on its line. */
function indentAt(bytes: Buffer, at: number): string | undefined {
  let from = at;
  while (bytes[from - 1] === 0x20 || bytes[from - 1] === 0x09) from--;
  return bytes[from - 1] === 0x0a ? bytes.toString('latin1', from, at) : undefined;
}

/** The least indent of any object that starts a line, which is taken to be the indent of the entries. */
function leastIndent(bytes: Buffer): number {
  let least = Infinity;
  for (let at = bytes.indexOf(OPEN_OBJECT); at >= 0; at = bytes.indexOf(OPEN_OBJECT, at + 1)) {
    least = Math.min(least, indentAt(bytes, at)?.length ?? Infinity);
  }
  return least;
}

/** A series of whole JSON values with commas between them. */
interface Run {
  pieces: Piece[];
  /**
   * The offset just past the last piece or, if the run ends in a broken value, the offset at which that value starts.
   */
  end: number;
  brokenAt?: number;
}

function runFrom(path: string, bytes: Buffer, start: number): Run {
  const pieces: Piece[] = [];
  const count = entryCounter(path, PIECE_WEIGHT);
  for (let at = start; ; at = skipSpace(bytes, at + 1)) {
    const end = scanValue(bytes, at);
    if (typeof end !== 'number') return { pieces, end: at, brokenAt: end.brokenAt };
    // A number at the very end may have lost digits.
    if (end < bytes.length || !/\d/.test(String.fromCharCode(bytes[end - 1] ?? 0))) {
      const piece = pieceAt(path, bytes, at, end);
      count(piece.entry);
      pieces.push(piece);
    }
    at = skipSpace(bytes, end);
    if (bytes[at] !== COMMA) return { pieces, end: at };
  }
}

/**
 * Whether the bytes after a run show that the run is nested in an entry. They do if they are a colon or a `}`, or a `]`
 * that is followed by a key or a `}`.
 */
function endsInsideEntry(bytes: Buffer, { end }: Run): boolean {
  const next = bytes[skipSpace(bytes, end + 1)];
  if (bytes[end] !== CLOSE_ARRAY) return bytes[end] === COLON || bytes[end] === CLOSE_OBJECT;
  const isKeyNext = next === COMMA && bytes[skipSpace(bytes, skipSpace(bytes, end + 1) + 1)] === QUOTE;
  return isKeyNext || next === CLOSE_OBJECT;
}

/**
 * Recovers every whole entry of a broken inbox. After the point of damage, an object counts only if it is a message and
 * stands where entries do, so that an object nested in another entry is not taken for a message.
 */
export function salvage(path: string, bytes: Buffer): InboxSnapshot {
  const opening = skipSpace(bytes, 0);
  const head: Run =
    bytes[opening] === OPEN_ARRAY ? runFrom(path, bytes, skipSpace(bytes, opening + 1)) : { pieces: [], end: opening };
  const { pieces } = head;
  const count = entryCounter(path, PIECE_WEIGHT);
  for (const { entry } of pieces) count(entry);
  const indent = leastIndent(bytes);
  // Writing a shorter text over a file leaves the end of the previous text, which can repeat entries of the head.
  const known = new Set(pieces.map(({ entry }) => entry.id ?? entry.hash));
  /** The bytes before this offset are the valid start of a broken entry, so any whole object in them is nested. */
  let brokenAt = head.brokenAt ?? 0;
  let budget = bytes.length * MOST_PASSES;
  for (let at = bytes.indexOf(OPEN_OBJECT, head.end); at >= 0 && budget > 0; at = bytes.indexOf(OPEN_OBJECT, at + 1)) {
    let before = at - 1;
    while (isSpace(bytes[before])) before--;
    const ownIndent = indentAt(bytes, at)?.length;
    if (bytes[before] === COLON || (ownIndent ?? indent) > indent) continue;
    const run = runFrom(path, bytes, at);
    budget -= (run.brokenAt ?? run.end) - at;
    const messages = run.pieces.filter(({ entry }) => (entry.id ?? entry.hash) !== undefined);
    const isInBrokenEntry = ownIndent === undefined && (run.pieces[0]?.entry.end ?? 0) <= brokenAt;
    if (messages.length > 0 && !isInBrokenEntry && !endsInsideEntry(bytes, run)) {
      for (const piece of messages.filter(({ entry }) => !known.has(entry.id ?? entry.hash))) {
        count(piece.entry);
        pieces.push(piece);
      }
      brokenAt = run.brokenAt ?? brokenAt;
    }
    // Skip only to the end of the run's last object. If the run began inside a string, then what was scanned as a
    // string can contain the start of a real entry.
    at = (run.pieces.findLast((piece) => piece.bytes[0] === OPEN_OBJECT)?.entry.end ?? at + 1) - 1;
  }
  return appended(EMPTY_INBOX, pieces);
}
