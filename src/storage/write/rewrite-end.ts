import { constants, type Stats } from 'node:fs';
import { contentFrom, joined, lengthOf, partsOf, type Content } from '../content.js';
import { identityOf, type Io } from '../io.js';

const BLOCK_BYTES = 16 * 1024;
// The write is synchronous, and happens under a lock.
const MOST_REWRITTEN = 4 * 1024 * 1024;

/** How many bytes the two have in common at their start, at least. */
function sharedLength([a]: readonly Buffer[], [b]: readonly Buffer[]): number {
  if (!a || !b) return 0;
  if (a.buffer === b.buffer && a.byteOffset === b.byteOffset) return Math.min(a.length, b.length);
  let length = 0;
  for (let end = BLOCK_BYTES; end <= Math.min(a.length, b.length); end += BLOCK_BYTES) {
    if (!a.subarray(length, end).equals(b.subarray(length, end))) break;
    length = end;
  }
  return length;
}

function openUnlessChanged({ fs }: Io, path: string, stats: Stats): number | undefined {
  let fd: number;
  try {
    fd = fs.openSync(path, constants.O_WRONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch {
    // The file has the mode of the one that it will replace, which may be read-only.
    return undefined;
  }
  const now = fs.fstatSync(fd);
  if (identityOf(now) === identityOf(stats) && now.size === stats.size) return fd;
  fs.closeSync(fd);
  return undefined;
}

/**
 * Makes a temporary file that holds `before` hold `after`, by writing only the part that differs. It returns false, and
 * writes nothing, if `after` is shorter, if that part is most of it, or if the file is not the one of `stats`.
 */
export async function rewriteEnd(
  io: Io,
  path: string,
  stats: Stats,
  before: Content,
  after: Content,
): Promise<boolean> {
  const [kept, length] = [sharedLength(partsOf(before), partsOf(after)), lengthOf(after)];
  if (length < stats.size || kept < BLOCK_BYTES || length - kept > Math.min(kept, MOST_REWRITTEN)) return false;
  const fd = openUnlessChanged(io, path, stats);
  if (fd === undefined) return false;
  try {
    const end = kept + io.fs.writeSync(fd, joined(contentFrom(after, kept)), 0, length - kept, kept);
    if (end !== length) throw shortWrite(end, length);
    await io.driver.syncFile?.(fd);
    return true;
  } finally {
    io.fs.closeSync(fd);
  }
}

export function shortWrite(size: number, wanted: number): Error {
  return new Error(`only ${size} of ${wanted} bytes fit. Check the free space and the limit on file size.`);
}
