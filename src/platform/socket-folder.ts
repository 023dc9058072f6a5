import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

// The whole path of a Unix socket must fit in about 100 bytes.
const LONGEST_TMPDIR = 60;

/** Makes a private temporary folder whose path is short enough to hold a Unix socket. */
export function makeSocketFolder(prefix: string): Promise<string> {
  const base = Buffer.byteLength(tmpdir()) > LONGEST_TMPDIR ? '/tmp' : tmpdir();
  return mkdtemp(join(base, prefix));
}
