// Changes one value in a valid JSON text that a person keeps, and leaves every other byte as it is.

import { childrenOf, isSpace, scanValue, skipSpace, type Child } from '../../files/json/json-scan.js';

/** The keys and indexes that lead from the top of a JSON text to a value. */
export type JsonPath = readonly (string | number)[];

// Of two equal keys the last counts, as in JSON.parse.
const childNamed = (children: Child[], key: JsonPath[number] | undefined) =>
  children.filter((child) => child.key === key).at(-1);

/** The object or array that holds the value at `path`, and that value if it is there. */
function locate(bytes: Buffer, path: JsonPath) {
  let start = skipSpace(bytes, 0);
  for (const key of path.slice(0, -1)) {
    const next = childNamed(childrenOf(bytes, start), key);
    if (!next) throw new RangeError(`There is no ${key} on the way to ${path.join('.')}.`);
    start = next.valueStart;
  }
  const children = childrenOf(bytes, start);
  return { start, closer: (scanValue(bytes, start) as number) - 1, children, child: childNamed(children, path.at(-1)) };
}

function splice(bytes: Buffer, from: number, to: number, text = ''): Buffer {
  return Buffer.concat([bytes.subarray(0, from), Buffer.from(text), bytes.subarray(to)]);
}

function spaceBefore(bytes: Buffer, end: number): string {
  let start = end;
  while (isSpace(bytes[start - 1])) start--;
  return bytes.toString('latin1', start, end);
}

/** The text's line end and one step of its indentation. A text on one line has neither. */
function layoutOf(bytes: Buffer): { lineEnd: string; step: string } {
  const text = bytes.toString('latin1');
  if (!/[\r\n]/.test(text.trim()) && text.includes('"')) return { lineEnd: '', step: '' };
  return { lineEnd: /\r\n?|\n/.exec(text)?.[0] ?? '\n', step: /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ' };
}

/** Replaces the value at `path`, or adds it at the end of its object or array, which must exist. */
export function setValue(bytes: Buffer, path: JsonPath, value: unknown): Buffer {
  const { start, closer, children, child } = locate(bytes, path);
  const { lineEnd, step } = layoutOf(bytes);
  const last = children.at(-1);
  const space = last ? spaceBefore(bytes, (child ?? last).start) : lineEnd + step.repeat(path.length);
  const margin = /[\r\n]([ \t]*)$/.exec(space)?.[1];
  const json = JSON.stringify(value, null, margin === undefined ? '' : step).replaceAll('\n', lineEnd + (margin ?? ''));
  if (child) return splice(bytes, child.valueStart, child.end, json);
  const key = path.at(-1);
  const text = typeof key === 'string' ? `${JSON.stringify(key)}:${lineEnd ? ' ' : ''}${json}` : json;
  if (last) return splice(bytes, last.end, last.end, `,${margin === undefined ? space : lineEnd + margin}${text}`);
  return splice(bytes, start + 1, closer, space + text + lineEnd + step.repeat(path.length - 1));
}

/** Takes out the value at `path` with its key and its comma, if it is there. */
export function removeValue(bytes: Buffer, path: JsonPath): Buffer {
  const { start, closer, children, child } = locate(bytes, path);
  if (!child) return bytes;
  const at = children.indexOf(child);
  const [previous, next] = [children[at - 1], children[at + 1]];
  if (previous) return splice(bytes, previous.end, child.end);
  return next ? splice(bytes, child.start, next.start) : splice(bytes, start + 1, closer);
}
