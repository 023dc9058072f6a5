import { measureText, mostWeight, tooHeavy, WEIGHTS } from '../../util/heap-limits.js';
import { BACKSLASH, COLON, COMMA, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from './json-scan.js';

const LETTER_U = 0x75;
// No byte weighs more than the bracket that opens an array.
const HEAVIEST_BYTE = WEIGHTS.value + WEIGHTS.container + 2;

/** The weight of JSON text, valid or not. Counting stops once it is over `most`. */
export function weighBytes(bytes: Buffer, start = 0, end = bytes.length, most = mostWeight('read')): number {
  let [characters, parts, width, isInString] = [0, 0, 1, false];
  for (let at = start; at < end && characters + parts <= most; at++) {
    const byte = bytes[at] ?? 0;
    if (byte < 0x80 || byte >= 0xc0) characters += byte >= 0xf0 ? 2 : 1;
    // One character beyond Latin-1 makes V8 keep the whole text at two bytes a character.
    if (byte >= 0xc4) width = 2;
    else if (byte === QUOTE) isInString = !isInString;
    else if (byte === BACKSLASH) {
      characters++;
      if (bytes[++at] === LETTER_U) width = 2;
    } else if (isInString) continue;
    else if (byte === COMMA) parts += WEIGHTS.value;
    else if (byte === COLON) parts += WEIGHTS.key;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) parts += WEIGHTS.value + WEIGHTS.container;
  }
  // Bytes that are not UTF-8 each become a character.
  return Math.max(characters * width + parts, (end - start) * 0.66);
}

/** Whether the heap has room to parse these bytes. Small ones are not looked at. */
export function isParsable(bytes: Buffer, start = 0, end = bytes.length): boolean {
  const most = mostWeight('read');
  return (end - start) * HEAVIEST_BYTE <= most || weighBytes(bytes, start, end, most) <= most;
}

export function checkParsable(path: string, bytes: Buffer, start = 0, end = bytes.length): void {
  if (!isParsable(bytes, start, end)) throw tooHeavy(`Reading ${path}`, 'read', path);
}

/**
 * The least length and the weight of a value as a file with an indent of two. Counting stops once either is over its
 * limit, so a value that holds the same part a billion times takes no longer than one that just fits.
 */
export function measureFile(value: unknown, mostLength: number): { length: number; weight: number } {
  const most = mostWeight('write');
  let [length, parts, width] = [0, 0, 1];
  const addText = (text: string) => {
    const size = measureText(text, most);
    length += size.length;
    if (size.weight > size.length) width = 2;
  };
  const isOver = () => length > mostLength || length * width + parts > most;
  const add = (item: unknown, depth: number): void => {
    parts += WEIGHTS.value;
    length += 2 * depth;
    if (typeof item === 'string') addText(item);
    else if (typeof item === 'number' || typeof item === 'boolean') length += String(item).length;
    else if (typeof item === 'object' && item !== null) {
      parts += WEIGHTS.container;
      const children: unknown[] = Array.isArray(item) ? item : Object.values(item);
      const keys = Array.isArray(item) ? undefined : Object.keys(item);
      let count = 0;
      for (let at = 0; at < children.length && !isOver(); at++) {
        if (children[at] === undefined) continue;
        if (keys) addText(keys[at] ?? '');
        parts += keys ? WEIGHTS.key : 0;
        length += keys ? 4 : 2;
        add(children[at], depth + 1);
        count++;
      }
      length += count > 0 ? 2 + 2 * depth : 2;
    }
  };
  add(value, 0);
  return { length, weight: length * width + parts };
}
