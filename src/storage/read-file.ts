import { constants, type Stats } from 'node:fs';
import { TeamsError } from '../errors.js';
import type { Io } from './io.js';
import type { FileContent } from './types.js';

const READ_CHUNK = 4 * 1024 * 1024;
// Small enough to stay in the processor's cache between the read and the comparison.
const COMPARE_CHUNK = 256 * 1024;
let scratch: Buffer | undefined;

function withFile<T>(io: Io, path: string, use: (fd: number, stats: Stats) => Promise<T>): Promise<T | undefined> {
  return io.runIfThere('read', path, async () => {
    // Without O_NONBLOCK, a named pipe in a file's place would hang the process.
    const fd = io.fs.openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const stats = io.fs.fstatSync(fd);
      if (!stats.isFile())
        throw new TeamsError('IO_ERROR', `${path} is not a regular file.`, { path, hint: 'Move it away.' });
      return await use(fd, stats);
    } finally {
      io.fs.closeSync(fd);
    }
  });
}

export function readFile(io: Io, path: string, maxBytes: number): Promise<FileContent | undefined> {
  const readAt = io.clock.now();
  return withFile(io, path, async (fd, stats) => {
    if (stats.size > maxBytes) {
      const message = `${path} has ${stats.size} bytes, over the limit of ${maxBytes}.`;
      throw new TeamsError('TOO_LARGE', message, { path, hint: 'Raise limits.fileBytes to read it.' });
    }
    const bytes = Buffer.allocUnsafeSlow(stats.size);
    let length = 0;
    while (length < bytes.length) {
      if (length > 0) await io.yieldIfDue();
      const count = io.fs.readSync(fd, bytes, length, Math.min(READ_CHUNK, bytes.length - length), length);
      if (count === 0) break;
      length += count;
    }
    return { bytes: bytes.subarray(0, length), info: io.infoOf(stats, readAt) };
  });
}

export function readPart(io: Io, path: string, offset: number, length: number): Promise<Buffer | undefined> {
  return withFile(io, path, (fd, { size }) => {
    const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, size - offset)));
    return Promise.resolve(
      bytes.length === 0 ? bytes : bytes.subarray(0, io.fs.readSync(fd, bytes, 0, bytes.length, offset)),
    );
  });
}

async function holdsAt(io: Io, fd: number, bytes: Buffer, offset: number): Promise<boolean> {
  const chunk = (scratch ??= Buffer.allocUnsafeSlow(COMPARE_CHUNK));
  for (let done = 0; done < bytes.length;) {
    if (done > 0 && done % READ_CHUNK === 0) await io.yieldIfDue();
    const count = io.fs.readSync(fd, chunk, 0, Math.min(chunk.length, bytes.length - done), offset + done);
    // Deno throws a RangeError for some valid offsets of `Buffer.compare`, so the ranges are cut out instead.
    if (count === 0 || !chunk.subarray(0, count).equals(bytes.subarray(done, done + count))) return false;
    done += count;
  }
  return true;
}

export async function fileHolds(io: Io, path: string, bytes: Buffer, offset?: number): Promise<boolean> {
  const holds = await withFile(io, path, async (fd, { size }) => {
    const isSizeRight = offset === undefined ? size === bytes.length : size >= offset + bytes.length;
    return isSizeRight && (await holdsAt(io, fd, bytes, offset ?? 0));
  });
  return holds ?? false;
}
