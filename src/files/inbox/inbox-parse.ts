import { corrupt } from '../json/json-file.js';
import { CLOSE_ARRAY, COMMA, findBreak, OPEN_ARRAY, scanValue, skipSpace } from '../json/json-scan.js';
import { checkParsable, isParsable } from '../json/json-weight.js';
import { entryCounter, entryOf, withDerivedIds, shifted, type Entry, type InboxSnapshot } from './inbox-snapshot.js';

// How an entry ends in Claude Code's layout. These bytes cannot occur in a JSON string, which has no raw line breaks.
const USUAL_END = Buffer.from('\n  }');

/**
 * Finds by binary search the largest count from 0 to `most` that passes the test `holds`. The test also gets the
 * largest count that is known to pass, so that it need only check the entries in between.
 */
function longestRun(most: number, holds: (known: number, count: number) => boolean): number {
  let [low, high] = [0, most];
  for (let count = most; low < high; count = Math.ceil((low + high) / 2)) {
    if (holds(low, count)) low = count;
    else high = count - 1;
  }
  return low;
}

/** How many entries at the start of the inbox, and how many at its end, have the same bytes as before. */
function unchanged(bytes: Buffer, previous: InboxSnapshot): { head: number; tail: number } {
  const { bytes: previousBytes, entries } = previous;
  // Deno throws a RangeError for some valid offsets of `Buffer.compare`, so the ranges are cut out instead.
  const isSame = (from: number, to: number, shift: number) =>
    from + shift >= 0 &&
    to + shift <= bytes.length &&
    bytes.subarray(from + shift, to + shift).equals(previousBytes.subarray(from, to));
  const endOf = (count: number) => entries[count - 1]?.end ?? 0;
  const startOf = (count: number) => entries[entries.length - count]?.start ?? previousBytes.length;
  const head = longestRun(entries.length, (known, count) => isSame(endOf(known), endOf(count), 0));
  const shift = bytes.length - previousBytes.length;
  const tail = longestRun(entries.length - head, (known, count) => isSame(startOf(count), startOf(known), shift));
  return { head, tail };
}

function entryBetween(bytes: Buffer, start: number, end: number): Entry | undefined {
  try {
    return entryOf(JSON.parse(bytes.toString('utf8', start, end)), start, end);
  } catch {
    return undefined;
  }
}

function parseEntries(path: string, bytes: Buffer, previous: InboxSnapshot | undefined): Entry[] | undefined {
  const { head, tail } = previous ? unchanged(bytes, previous) : { head: 0, tail: 0 };
  const previousEntries = previous?.entries ?? [];
  const shift = bytes.length - (previous?.bytes.length ?? 0);
  const entries = previousEntries.slice(0, head);
  const count = entryCounter(path);
  entries.forEach(count);
  let reusable = previousEntries.length - tail;
  let isUsualLayout = true;
  let at = skipSpace(bytes, entries.at(-1)?.end ?? 0);
  if (head === 0) {
    if (bytes[at] !== OPEN_ARRAY) return undefined;
    at = skipSpace(bytes, at + 1);
  }
  while (bytes[at] !== CLOSE_ARRAY) {
    if (entries.length > 0) {
      if (bytes[at] !== COMMA) return undefined;
      at = skipSpace(bytes, at + 1);
    }
    while ((previousEntries[reusable]?.start ?? Infinity) + shift < at) reusable++;
    if ((previousEntries[reusable]?.start ?? Infinity) + shift === at) {
      const rest = previousEntries.slice(reusable);
      rest.forEach(count);
      return entries.concat(rest.map((entry) => shifted(entry, shift)));
    }
    const guess: number = isUsualLayout ? bytes.indexOf(USUAL_END, at) : -1;
    const isGuessed: boolean = guess >= 0 && isParsable(bytes, at, guess);
    let entry: Entry | undefined = isGuessed ? entryBetween(bytes, at, guess + USUAL_END.length) : undefined;
    if (!entry) {
      // After one wrong guess the scanner takes over, since in another layout each guess could search the whole file.
      isUsualLayout = false;
      const end = scanValue(bytes, at);
      if (typeof end !== 'number') return undefined;
      checkParsable(path, bytes, at, end);
      entry = entryBetween(bytes, at, end);
      if (!entry) return undefined;
    }
    count(entry);
    entries.push(entry);
    at = skipSpace(bytes, entry.end);
  }
  return skipSpace(bytes, at + 1) === bytes.length ? entries : undefined;
}

/** Validates an inbox and finds its entries. Entries that are unchanged since `previous` are not parsed again. */
export function parseInbox(path: string, bytes: Buffer, previous?: InboxSnapshot): InboxSnapshot {
  // Reuse can fail on a valid file: an entry that is a bare number looks unchanged when it has gained digits. So the
  // file counts as damaged only if a parse without reuse fails too.
  const entries = (previous && parseEntries(path, bytes, previous)) ?? parseEntries(path, bytes, undefined);
  if (entries) return { bytes, entries: withDerivedIds(entries) };
  const offset = findBreak(bytes);
  throw corrupt(path, bytes, offset ?? skipSpace(bytes, 0), offset === undefined ? 'it is not an array' : undefined);
}
