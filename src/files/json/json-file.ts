import { createHash } from 'node:crypto';
import { TeamsError, type FilePosition } from '../../errors.js';
import type { Storage } from '../../storage/storage.js';
import { mostWeight, tooHeavy } from '../../util/heap-limits.js';
import { decodeExactly, decodeText, encodingOf } from '../../util/text-encoding.js';
import { cutText, quote } from '../../util/text.js';
import { parseExactly, stringifyExactly } from './exact-numbers.js';
import { findBreak, skipSpace } from './json-scan.js';
import { checkParsable, measureFile } from './json-weight.js';

/** The text as UTF-8 with no BOM, from any form in which an editor saves it. With no BOM, it is `raw` itself. */
export function decode(raw: Buffer): Buffer {
  const { encoding, bomLength } = encodingOf(raw);
  if (encoding !== 'utf-8') return Buffer.from(decodeText(raw));
  return bomLength > 0 ? raw.subarray(bomLength) : raw;
}

export function isBlank(bytes: Buffer): boolean {
  return skipSpace(bytes, 0) === bytes.length;
}

function positionOf(bytes: Buffer, offset: number): FilePosition {
  let line = 1;
  let column = 1;
  for (let at = 0; at < offset; at++) {
    const byte = bytes[at] ?? 0;
    if (byte === 0x0a) [line, column] = [line + 1, 1];
    // The later bytes of a character do not count.
    else if ((byte & 0xc0) !== 0x80) column++;
  }
  return { line, column, offset };
}

export function corrupt(path: string, bytes: Buffer, offset: number, problem?: string, cause?: unknown): TeamsError {
  const position = positionOf(bytes, offset);
  const excerpt = cutText(bytes.toString('utf8', offset, offset + 128), 16);
  const found = `invalid JSON at ${quote(excerpt.split(/[\r\n]/)[0] || 'a line break')}`;
  const what = problem ?? (isBlank(bytes) ? 'it is empty' : offset < bytes.length ? found : 'it is cut short');
  const message = `${path} is damaged at line ${position.line}, column ${position.column}: ${what}.`;
  return new TeamsError('CORRUPT_FILE', message, { path, position, cause, hint: 'Mend it or move it away.' });
}

/** The text of a file that may be written again. A bad byte is damage, since the write would lose it for good. */
export function exactTextOf(path: string, raw: Buffer): string {
  const text = decodeExactly(raw);
  if (text !== undefined) return text;
  const shown = Buffer.from(decodeText(raw));
  throw corrupt(path, shown, shown.indexOf('\uFFFD'), `it is not ${encodingOf(raw).encoding.toUpperCase()}`);
}

/** Parses a config or a task. */
export function parseJson(path: string, raw: Buffer): unknown {
  const bytes = decode(raw);
  checkParsable(path, bytes);
  const text = exactTextOf(path, raw);
  try {
    return parseExactly(text);
  } catch (cause) {
    throw corrupt(path, bytes, findBreak(bytes) ?? 0, undefined, cause);
  }
}

export function tooLarge(path: string, size: number, limit: number): TeamsError {
  const message = `${path} would have at least ${size} bytes, over the limit of ${limit}.`;
  return new TeamsError('TOO_LARGE', message, { path, hint: 'Make room, or raise limits.fileBytes.' });
}

/** Runs work that recurses, on JSON that another program may have nested without limit. */
function unlessTooDeep<T>(work: () => T, path?: string): T {
  try {
    return work();
  } catch (cause) {
    throw new TeamsError('TOO_LARGE', `${path ?? 'A file'} holds JSON that nests too deep to copy.`, { cause, path });
  }
}

/** A file's bytes in Claude Code's own layout. `previous` is what `parseJson` gave for the file that they replace. */
export function encodeJson(path: string, value: unknown, maxBytes: number, previous?: object): Buffer {
  const { length, weight } = unlessTooDeep(() => measureFile(value, maxBytes), path);
  if (length > maxBytes) throw tooLarge(path, length, maxBytes);
  if (weight > mostWeight('write')) throw tooHeavy(`Writing ${path}`, 'write', path);
  const bytes = Buffer.from(unlessTooDeep(() => stringifyExactly(value, previous), path));
  if (bytes.length > maxBytes) throw tooLarge(path, bytes.length, maxBytes);
  return bytes;
}

function copyOf(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf);
  // A spread, unlike an assignment, makes a key named `__proto__` an ordinary one.
  const copy: Record<string, unknown> = { ...value };
  for (const key of Object.keys(copy)) {
    if (copy[key] === undefined) Reflect.deleteProperty(copy, key);
    else copy[key] = copyOf(copy[key]);
  }
  return copy;
}

/** A copy to hand out, so that what a user does to it cannot reach a cache. It shares the strings, which cannot change. */
export function cloneJson<T>(value: T): T {
  return unlessTooDeep(() => copyOf(value)) as T;
}

/** Keeps a damaged file's bytes beside it, under a name that no one takes for an inbox or a task. */
export async function keepCopy(storage: Storage, path: string, raw: Buffer): Promise<string> {
  const copy = `${path}.corrupt-${createHash('sha256').update(raw).digest('hex').slice(0, 12)}`;
  await storage.replace(copy, raw);
  return copy;
}
