import { constants } from 'node:fs';
import type { Io } from '../io.js';
import type { Patch } from '../types.js';

// The smallest unit that a disk writes whole. It divides a page, so `kill -9` cannot split such a write either.
const SECTOR_BYTES = 512;

/** How many of the `length` bytes at `offset` lie before a boundary between sectors. It is 0 if they cross none. */
export function bytesBeforeBoundary(offset: number, length: number): number {
  const room = SECTOR_BYTES - (offset % SECTOR_BYTES);
  return room < length ? room : 0;
}

/** Opens a file that may be changed in place. A change to a file with a link would show under its other name too. */
function openForPatch({ fs }: Io, path: string): number | undefined {
  try {
    const stats = fs.lstatSync(path);
    if (!stats.isFile() || stats.nlink > 1) return undefined;
    return fs.openSync(path, constants.O_RDWR | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch {
    // A read-only file can still be replaced, and the replacement reports any fault that concerns it too.
    return undefined;
  }
}

export async function patchFile(io: Io, path: string, patches: readonly Patch[]): Promise<boolean> {
  if (patches.some(({ offset, bytes }) => bytesBeforeBoundary(offset, bytes.length) > 0)) return false;
  return io.run('patch', path, async () => {
    const { fs, driver } = io;
    const fd = openForPatch(io, path);
    if (fd === undefined) return false;
    try {
      const isExpected = ({ expected: { offset, bytes } }: Patch) => {
        const found = Buffer.allocUnsafe(bytes.length);
        return fs.readSync(fd, found, 0, found.length, offset) === found.length && found.equals(bytes);
      };
      if (!patches.every(isExpected)) return false;
      for (const { offset, bytes } of patches) {
        const count = fs.writeSync(fd, bytes, 0, bytes.length, offset);
        if (count < bytes.length) throw new Error(`only ${count} of ${bytes.length} bytes were written.`);
      }
      await driver.syncFile?.(fd);
      return true;
    } finally {
      fs.closeSync(fd);
    }
  });
}
