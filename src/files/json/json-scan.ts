// A scanner for JSON in bytes. JSON.parse cannot say where a value ends, and does not reliably say where a text stops
// being valid.

export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
export const BACKSLASH = 0x5c;

/** Where the JSON stops being valid. It is returned and not thrown, since salvaging one inbox can find thousands. */
export interface Break {
  brokenAt: number;
}

export function isSpace(byte: number | undefined): boolean {
  return byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;
}

export function skipSpace(bytes: Buffer, from: number): number {
  let at = from;
  while (isSpace(bytes[at])) at++;
  return at;
}

function scanString(bytes: Buffer, start: number): number | Break {
  if (bytes[start] !== QUOTE) return { brokenAt: start };
  for (let at = start + 1; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    if (byte === QUOTE) return at + 1;
    if (byte < 0x20) return { brokenAt: at };
    if (byte !== BACKSLASH) continue;
    const escaped = String.fromCharCode(bytes[++at] ?? 0);
    const isValid =
      escaped === 'u' ? /^[\da-f]{4}$/i.test(bytes.toString('latin1', at + 1, at + 5)) : '"\\/bfnrt'.includes(escaped);
    if (!isValid) return { brokenAt: Math.min(at, bytes.length) };
  }
  return { brokenAt: bytes.length };
}

function scanScalar(bytes: Buffer, start: number): number | Break {
  if (bytes[start] === QUOTE) return scanString(bytes, start);
  let end = start;
  while (/[\w+.-]/.test(String.fromCharCode(bytes[end] ?? 0))) end++;
  const word = bytes.toString('latin1', start, end);
  return /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/.test(word) ? end : { brokenAt: start };
}

/** Skips a key and its colon, and returns where the value starts. */
function scanKey(bytes: Buffer, start: number): number | Break {
  const end = scanString(bytes, start);
  if (typeof end !== 'number') return end;
  const colon = skipSpace(bytes, end);
  return bytes[colon] === COLON ? skipSpace(bytes, colon + 1) : { brokenAt: colon };
}

/** A stack that lies outside the heap once it is long, since a file can be nothing but opening brackets. */
class ByteStack {
  length = 0;
  private bytes = new Uint8Array(32);

  get top(): number | undefined {
    return this.length > 0 ? this.bytes[this.length - 1] : undefined;
  }

  push(byte: number): void {
    if (this.length === this.bytes.length) {
      const full = this.bytes;
      (this.bytes = new Uint8Array(2 * full.length)).set(full);
    }
    this.bytes[this.length++] = byte;
  }

  pop(): void {
    this.length--;
  }
}

/** Where the value that starts at `start` ends. It keeps its own stack, so no nesting is too deep for it. */
export function scanValue(bytes: Buffer, start: number): number | Break {
  const closers = new ByteStack();
  let at: number | Break = start;
  for (;;) {
    if (closers.top === CLOSE_OBJECT) at = scanKey(bytes, at);
    if (typeof at !== 'number') return at;
    const first: number | undefined = bytes[at];
    if (first === OPEN_ARRAY || first === OPEN_OBJECT) {
      closers.push(first === OPEN_ARRAY ? CLOSE_ARRAY : CLOSE_OBJECT);
      at = skipSpace(bytes, at + 1);
      if (bytes[at] !== closers.top) continue;
    } else {
      at = scanScalar(bytes, at);
      if (typeof at !== 'number') return at;
    }
    for (; closers.length > 0 && bytes[(at = skipSpace(bytes, at))] === closers.top; at++) closers.pop();
    if (closers.length === 0) return at;
    if (bytes[at] !== COMMA) return { brokenAt: at };
    at = skipSpace(bytes, at + 1);
  }
}

/** The offset at which a whole file stops being valid JSON, or `undefined` if all of it is valid. */
export function findBreak(bytes: Buffer): number | undefined {
  const end = scanValue(bytes, skipSpace(bytes, 0));
  if (typeof end !== 'number') return end.brokenAt;
  return skipSpace(bytes, end) < bytes.length ? skipSpace(bytes, end) : undefined;
}

/** Where the value of a key lies in the valid object at `start`. Of two equal keys the last counts, as in JSON.parse. */
export function findField(bytes: Buffer, start: number, key: string): { start: number; end: number } | undefined {
  let found;
  for (let at = skipSpace(bytes, start + 1); bytes[at] !== CLOSE_OBJECT;) {
    const valueStart = scanKey(bytes, at) as number;
    const end = scanValue(bytes, valueStart) as number;
    if (JSON.parse(bytes.toString('utf8', at, scanString(bytes, at) as number)) === key)
      found = { start: valueStart, end };
    at = skipSpace(bytes, end);
    if (bytes[at] === COMMA) at = skipSpace(bytes, at + 1);
  }
  return found;
}
