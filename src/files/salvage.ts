import { appended, type Piece } from './inbox-edit.js';
import { EMPTY_INBOX, entryOf, type Snapshot } from './inbox-snapshot.js';
import { COLON, COMMA, isSpace, OPEN_ARRAY, OPEN_OBJECT, scanValue, skipSpace } from './json-scan.js';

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

/** The whole entries from the start up to the first break. */
function leadingPieces(bytes: Buffer): { pieces: Piece[]; resumeAt: number; isCutShort: boolean } {
  const pieces: Piece[] = [];
  let at = skipSpace(bytes, 0);
  if (bytes[at] !== OPEN_ARRAY) return { pieces, resumeAt: at, isCutShort: false };
  do {
    at = skipSpace(bytes, at + 1);
    const end = scanValue(bytes, at);
    if (typeof end !== 'number') {
      // A cut inside `false` or an escape shows as a break a few bytes before the end.
      const isCutShort = /^[\w+.-]*\s*$/.test(bytes.toString('latin1', end.brokenAt, end.brokenAt + 32));
      return { pieces, resumeAt: at + 1, isCutShort: isCutShort && bytes.length - end.brokenAt <= 32 };
    }
    // A number at the very end may have lost digits.
    if (end < bytes.length || !/\d/.test(String.fromCharCode(bytes[end - 1] ?? 0)))
      pieces.push(pieceAt(bytes, at, end));
    at = skipSpace(bytes, end);
  } while (bytes[at] === COMMA);
  return { pieces, resumeAt: at, isCutShort: at === bytes.length };
}

/**
 * Every whole entry of a broken inbox. Past the break, an object counts only if it is a message and stands where
 * entries do, so that one nested in another entry is not taken for mail.
 */
export function salvage(bytes: Buffer): Snapshot {
  const { pieces, resumeAt, isCutShort } = leadingPieces(bytes);
  const indent = indentAt(bytes, bytes.indexOf(OPEN_OBJECT));
  // A short write over a longer file leaves the old tail, with entries that the head has too.
  const known = new Set(pieces.map(({ entry }) => entry.id ?? entry.hash));
  let budget = isCutShort ? 0 : bytes.length * MOST_PASSES;
  for (let at = bytes.indexOf(OPEN_OBJECT, resumeAt); at >= 0 && budget > 0; at = bytes.indexOf(OPEN_OBJECT, at + 1)) {
    let before = at - 1;
    while (isSpace(bytes[before])) before--;
    if (bytes[before] === COLON || (indent !== undefined && indentAt(bytes, at) !== indent)) continue;
    const end = scanValue(bytes, at);
    budget -= (typeof end === 'number' ? end : end.brokenAt) - at;
    if (typeof end !== 'number') continue;
    const piece = pieceAt(bytes, at, end);
    const identity = piece.entry.id ?? piece.entry.hash;
    if (identity === undefined) continue;
    if (!known.has(identity)) pieces.push(piece);
    at = end - 1;
  }
  return appended(EMPTY_INBOX, pieces);
}
