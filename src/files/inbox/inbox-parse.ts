import { corrupt } from '../json/json-file.js';
import { CLOSE_ARRAY, COMMA, findBreak, OPEN_ARRAY, scanValue, skipSpace } from '../json/json-scan.js';
import { entryOf, ranked, shifted, type Entry, type InboxSnapshot } from './inbox-snapshot.js';

// How an entry ends in Claude Code's layout. A string cannot hold a raw line break, so it cannot hold this.
const USUAL_END = Buffer.from('\n  }');

/** The largest count from 0 to `most` for which `holds(known, count)`, given that it holds for `known`. */
function longestRun(most: number, holds: (known: number, count: number) => boolean): number {
  let [low, high] = [0, most];
  for (let count = most; low < high; count = Math.ceil((low + high) / 2)) {
    if (holds(low, count)) low = count;
    else high = count - 1;
  }
  return low;
}

/** How many entries at the start, and how many at the end, have the very bytes that they had before. */
function unchanged(bytes: Buffer, { bytes: old, entries }: InboxSnapshot): { head: number; tail: number } {
  const isSame = (from: number, to: number, by: number) =>
    from + by >= 0 && to + by <= bytes.length && bytes.compare(old, from, to, from + by, to + by) === 0;
  const endOf = (count: number) => entries[count - 1]?.end ?? 0;
  const startOf = (count: number) => entries[entries.length - count]?.start ?? old.length;
  const head = longestRun(entries.length, (known, count) => isSame(endOf(known), endOf(count), 0));
  const by = bytes.length - old.length;
  const tail = longestRun(entries.length - head, (known, count) => isSame(startOf(count), startOf(known), by));
  return { head, tail };
}

function entryBetween(bytes: Buffer, start: number, end: number): Entry | undefined {
  try {
    return entryOf(JSON.parse(bytes.toString('utf8', start, end)), start, end);
  } catch {
    return undefined;
  }
}

function parseEntries(bytes: Buffer, previous: InboxSnapshot | undefined): Entry[] | undefined {
  const { head, tail } = previous ? unchanged(bytes, previous) : { head: 0, tail: 0 };
  const old = previous?.entries ?? [];
  const by = bytes.length - (previous?.bytes.length ?? 0);
  const entries = old.slice(0, head);
  let reusable = old.length - tail;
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
    while ((old[reusable]?.start ?? Infinity) + by < at) reusable++;
    if ((old[reusable]?.start ?? Infinity) + by === at) {
      return entries.concat(old.slice(reusable).map((entry) => shifted(entry, by)));
    }
    const guess: number = isUsualLayout ? bytes.indexOf(USUAL_END, at) : -1;
    let entry: Entry | undefined = guess < 0 ? undefined : entryBetween(bytes, at, guess + USUAL_END.length);
    if (!entry) {
      // One miss ends the guessing: in another layout each guess could run to the end of the file.
      isUsualLayout = false;
      const end = scanValue(bytes, at);
      entry = typeof end === 'number' ? entryBetween(bytes, at, end) : undefined;
      if (!entry) return undefined;
    }
    entries.push(entry);
    at = skipSpace(bytes, entry.end);
  }
  return skipSpace(bytes, at + 1) === bytes.length ? entries : undefined;
}

/** Validates an inbox and finds its entries. Of those that `previous` had, byte for byte, none is parsed again. */
export function parseInbox(path: string, bytes: Buffer, previous?: InboxSnapshot): InboxSnapshot {
  // A bare number that has grown still starts with its old bytes, so a failure with reuse is not yet damage.
  const entries = (previous && parseEntries(bytes, previous)) ?? parseEntries(bytes, undefined);
  if (entries) return { bytes, entries: ranked(entries) };
  const offset = findBreak(bytes);
  throw corrupt(path, bytes, offset ?? skipSpace(bytes, 0), offset === undefined ? 'it is not an array' : undefined);
}
