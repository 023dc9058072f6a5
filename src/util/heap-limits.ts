// A process that runs out of heap aborts, and nothing can catch that. So JSON is weighed before it is parsed, copied or
// written. Its weight is an estimate of the bytes that one parsed copy takes on the heap.
import { getHeapStatistics } from 'node:v8';
import { TeamsError } from '../errors.js';

const MIB = 1024 ** 2;

/** What each part of a JSON value weighs, beside its text. An object or an array is a value too. */
export const WEIGHTS = { value: 16, container: 48, key: 32 };

// The shares leave room for the copies that exist at one time: a read holds the text and the value, and a write also
// holds the value that it replaces and the one that it hands back. `gather` is for all that one call returns.
const SHARES = { read: 1 / 4, write: 1 / 6, gather: 1 / 2 };
type Use = keyof typeof SHARES;

let heapBytes: number | undefined;

/** V8's own figure includes the young generation, where nothing stays, and whose size differs between versions of Node. */
function measureHeap(): number {
  const flags = `${process.env.NODE_OPTIONS ?? ''} ${process.execArgv.join(' ')}`;
  const flagged = [...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1)?.[1];
  const limit = getHeapStatistics().heap_size_limit;
  // The difference matters only in a small heap, and loading `worker_threads` makes Node wrap `process.chdir`.
  const threadLimits = limit < 1024 * MIB ? process.getBuiltinModule('node:worker_threads').resourceLimits : {};
  return Math.min(limit, Number(flagged ?? threadLimits.maxOldGenerationSizeMb) * MIB || Infinity);
}

/** The most that a value may weigh. */
export function mostWeight(use: Use): number {
  return (heapBytes ??= measureHeap()) * SHARES[use];
}

export function tooHeavy(what: string, use: Use, path?: string): TeamsError {
  const most = Math.floor(mostWeight(use) / MIB);
  const message = `${what} would take more than ${most} MiB of memory, which is the limit for this process's heap.`;
  const hint = 'Keep large data in files of its own, or start Node with a larger --max-old-space-size.';
  return new TeamsError('TOO_LARGE', message, { path, hint });
}

/** Adds up what one call reads, and refuses to go on before that fills the heap. */
export class HeapTally {
  total = 0;

  /** A negative weight takes back what is no longer kept. */
  add(weight: number, what: string, path?: string): void {
    const most = mostWeight('gather');
    // A call that filters keeps little of what it reads, so the total alone is no reason to refuse.
    if (weight > 0 && this.total + weight > most && getHeapStatistics().used_heap_size + 2 * weight > 1.5 * most)
      throw tooHeavy(what, 'gather', path);
    this.total += weight;
  }
}

/** The length of a text as a JSON string, and its weight. A text that is longer than `most` is not looked at. */
export function measureText(text: string, most: number): { length: number; weight: number } {
  let length = text.length + 2;
  // Even a search in a text that was built from pieces makes V8 join them on the heap.
  if (length > most || !/[^ !#-[\]-\xff]/.test(text)) return { length, weight: length };
  let width = 1;
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit === 0x22 || unit === 0x5c || unit === 0x09 || unit === 0x0a || unit === 0x0d) length += 1;
    else if (unit < 0x20 && unit !== 0x08 && unit !== 0x0c) length += 5;
    else if (unit > 0xff) width = 2;
  }
  return { length, weight: length * width };
}
