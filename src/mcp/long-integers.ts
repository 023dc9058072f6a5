import { findBreak, findField, OPEN_OBJECT, skipSpace } from '../files/json/json-scan.js';
import { roundedInteger } from '../util/objects.js';

const LINE_FEED = 0x0a;

/** The text of the value at `path` in a line of valid JSON. */
function textAt(line: Buffer, ...path: string[]): string | undefined {
  let found: { start: number; end: number } | undefined = { start: skipSpace(line, 0), end: line.length };
  for (const key of path)
    found = found && line[found.start] === OPEN_OBJECT ? findField(line, found.start, key) : undefined;
  return found && line.toString('utf8', found.start, found.end);
}

/**
 * Makes a listener for the client's bytes, which reports each request whose arguments hold an integer that JavaScript
 * would round. The MCP package hands on only parsed values, in which that can no longer be seen.
 */
export function watchForLongIntegers(onFound: (requestId: unknown, integer: string) => void) {
  const parts: Buffer[] = [];
  return (chunk: Buffer | string): void => {
    let rest = Buffer.from(chunk);
    for (let end; (end = rest.indexOf(LINE_FEED)) >= 0; rest = rest.subarray(end + 1)) {
      const line = Buffer.concat([...parts.splice(0), rest.subarray(0, end)]);
      if (!/\d{16}/.test(line.toString('latin1')) || findBreak(line) !== undefined) continue;
      const integer = roundedInteger(textAt(line, 'params', 'arguments') ?? '');
      if (integer) onFound(JSON.parse(textAt(line, 'id') ?? 'null'), integer);
    }
    parts.push(rest);
  };
}
