// JavaScript rounds a number such as another tool's 64-bit id. A rewritten file gets such numbers back as they were
// written, wherever their values have not changed.

import { randomUUID } from 'node:crypto';
import { isObject } from '../../util/objects.js';

/** Starts a string that stands for a number. It is random, so that no text in a file can be taken for one. */
let mark = '';
/** For a parsed file that has long numbers, the same JSON with each of them as a marked string. */
const exactTwins = new WeakMap<object, unknown>();

/** As `JSON.parse`, and remembers how the numbers were written in `text`. */
export function parseExactly(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!isObject(value) || !/[:,[]\s*-?(?:[\d.]{16}|[\d.]+e)/i.test(text)) return value;
  mark ||= randomUUID();
  let isInString = false;
  const marked = text.replace(/\\.|"|-?\d[\d.e+-]*/gi, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' || String(Number(token)) === token ? token : `"${mark}${token}"`;
  });
  if (marked !== text) exactTwins.set(value, JSON.parse(marked));
  return value;
}

const nameOf = (item: unknown) => (isObject(item) && typeof item.name === 'string' ? item.name : undefined);

function withMarks(value: unknown, twin: unknown): unknown {
  if (typeof twin === 'string')
    return twin.startsWith(mark) && Number(twin.slice(mark.length)) === value ? twin : value;
  if (Array.isArray(value) && Array.isArray(twin)) {
    // A member moves up the roster when an earlier one leaves, so it is found by its name.
    const twinOf = (name: string | undefined, at: number): unknown =>
      nameOf(twin[at]) === name ? twin[at] : twin.find((each) => nameOf(each) === name);
    return value.map((item, at) => withMarks(item, twinOf(nameOf(item), at)));
  }
  if (!isObject(value) || !isObject(twin)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withMarks(item, twin[key])]));
}

/** The twin of a record that holds a parsed file in one of its fields, as a line of a history does. */
function twinOfFields(value: unknown): unknown {
  if (!mark || !isObject(value)) return undefined;
  const twins = Object.entries(value).flatMap(([key, field]) =>
    isObject(field) && exactTwins.has(field) ? [[key, exactTwins.get(field)] as const] : [],
  );
  return twins.length > 0 ? Object.fromEntries(twins) : undefined;
}

/** The text of a file that holds `value`, and that replaces the one which was parsed as `previous`. */
export function stringifyExactly(value: unknown, previous?: object, indent = 2): string {
  const twin = previous ? exactTwins.get(previous) : twinOfFields(value);
  if (!twin) return JSON.stringify(value, null, indent);
  return JSON.stringify(withMarks(value, twin), null, indent).replace(new RegExp(`"${mark}([^"]+)"`, 'g'), '$1');
}
