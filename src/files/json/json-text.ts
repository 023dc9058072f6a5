// `JSON.stringify` leaves several copies of a text on the heap, and in a burst of sends collecting those is a large
// part of the work. So a message's text is escaped as bytes, to the same result.

const LONGEST_TEXT = 16 * 1024;
const MOST_BYTES_PER_UNIT = 3;
const LONGEST_ESCAPE = '\\u0000'.length;
const SLAB_BYTES = 256 * 1024;

/** The escape for each byte that needs one. */
const ESCAPES = Array.from({ length: 0x5d }, (_, byte) =>
  byte < 0x20 || byte === 0x22 || byte === 0x5c ? JSON.stringify(String.fromCharCode(byte)).slice(1, -1) : '',
);

let scratch: Buffer | undefined;
/** Results are cut from one buffer, since each new one is another call into the system. */
let slab = Buffer.alloc(0);
let used = 0;

function copyEscaped(source: Buffer, length: number, target: Buffer, start: number): number {
  let end = start;
  for (let at = 0; at < length; at++) {
    const byte = source[at] ?? 0;
    if (byte >= 0x20 && byte !== 0x22 && byte !== 0x5c) target[end++] = byte;
    else {
      const escape = ESCAPES[byte] ?? '';
      for (let place = 0; place < escape.length; place++) target[end++] = escape.charCodeAt(place);
    }
  }
  return end;
}

/** The UTF-8 of `before`, then of `text` as it stands between the quotes of a JSON string, and then of `after`. */
export function withEscapedText(before: string, text: string, after: string): Buffer {
  const most = LONGEST_ESCAPE * text.length + MOST_BYTES_PER_UNIT * (before.length + after.length);
  // Half of a surrogate pair has an escape in JSON, but no form in UTF-8.
  if (text.length > LONGEST_TEXT || most > SLAB_BYTES / 2 || !text.isWellFormed())
    return Buffer.from(before + JSON.stringify(text).slice(1, -1) + after);
  scratch ??= Buffer.allocUnsafeSlow(MOST_BYTES_PER_UNIT * LONGEST_TEXT);
  if (used + most > slab.length) [slab, used] = [Buffer.allocUnsafeSlow(SLAB_BYTES), 0];
  const start = used;
  used += slab.write(before, used);
  used = copyEscaped(scratch, scratch.write(text), slab, used);
  used += slab.write(after, used);
  return slab.subarray(start, used);
}
