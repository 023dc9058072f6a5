import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { appended, markedRead, pieceOf, without } from '../../../src/files/inbox/inbox-edit.js';
import { parseInbox } from '../../../src/files/inbox/inbox-parse.js';
import { salvage } from '../../../src/files/inbox/inbox-salvage.js';
import { EMPTY_INBOX } from '../../../src/files/inbox/inbox-snapshot.js';
import { findBreak } from '../../../src/files/json/json-scan.js';
import { entry } from '../../support/worlds.js';

const RUNS = { seed: 1, numRuns: 500 };
const parse = (text, previous) => parseInbox('inbox.json', Buffer.from(text), previous);
const isJson = (text) => {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
};

const anyEntry = fc.oneof(
  fc.record(
    {
      from: fc.constant('a'),
      text: fc.constantFrom('x', 'é\n  }', '"read": false}'),
      read: fc.boolean(),
      more: fc.jsonValue(),
    },
    { requiredKeys: ['from', 'text'] },
  ),
  fc.jsonValue({ maxDepth: 1 }),
);
const layout = fc.constantFrom(2, 0, 4, '\t');

describe('the scanner', () => {
  it('accepts exactly what JSON.parse does', () => {
    const edit = fc.tuple(fc.json(), fc.nat(), fc.nat(2), fc.constantFrom('', ...',:"\\[]{}0-.eu \n'));
    const agrees = ([json, at, cut, put]) => {
      const text = json.slice(0, at % json.length) + put + json.slice((at % json.length) + cut);
      expect(findBreak(Buffer.from(text)) === undefined).toBe(isJson(text));
    };
    fc.assert(fc.property(edit, agrees), { ...RUNS, numRuns: 5000 });
  });

  it('has no limit on nesting', () => {
    expect(findBreak(Buffer.from('['.repeat(200_000) + ']'.repeat(200_000)))).toBeUndefined();
  });
});

describe('parsing an inbox', () => {
  it('finds the same entries with and without an earlier state to reuse', () => {
    const same = (head, old, fresh, tail, indent) => {
      const before = parse(JSON.stringify([...head, ...old, ...tail], null, indent));
      const values = [...head, ...fresh, ...tail];
      const text = JSON.stringify(values, null, indent);
      const { bytes, entries } = parse(text, before);
      expect(entries).toEqual(parse(text).entries);
      expect(entries.map(({ start, end }) => JSON.parse(bytes.toString('utf8', start, end)))).toEqual(JSON.parse(text));
    };
    const some = fc.array(anyEntry, { maxLength: 4 });
    fc.assert(fc.property(some, some, some, some, layout, same), RUNS);
  });

  it('parses none of the entries again that kept their bytes', () => {
    const old = [entry('a', { msg_id: 'a' }), entry('b', { msg_id: 'b' })];
    const before = parse(JSON.stringify(old, null, 2));
    const after = parse(JSON.stringify([...old, entry('c')], null, 2), before);
    expect(after.entries[1]).toBe(before.entries[1]);
  });

  it.each([
    ['[\n  {"from": "é",, }\n]', { line: 2, column: 16, offset: 18 }, /invalid JSON at ", }"/],
    ['[{"from":', { line: 1, column: 10, offset: 9 }, /cut short/],
    ['[1,]', { line: 1, column: 4, offset: 3 }, /invalid JSON/],
    ['[][]', { line: 1, column: 3, offset: 2 }, /invalid JSON/],
    ['{}', { line: 1, column: 1, offset: 0 }, /not an array/],
  ])('says where %j breaks', (text, position, message) => {
    expect(() => parse(text)).toThrow(
      expect.objectContaining({ code: 'CORRUPT_FILE', position, message: expect.stringMatching(message) }),
    );
  });
});

describe('editing an inbox', () => {
  it("gives the very bytes of Claude Code's layout", () => {
    const entries = [entry('one'), entry('two "quoted"\n')];
    expect(String(appended(EMPTY_INBOX, entries.map(pieceOf)).bytes)).toBe(JSON.stringify(entries, null, 2));
  });

  it('knows as much of the result as a fresh parse does', () => {
    const same = (values, indent, picks) => {
      const before = parse(JSON.stringify(values, null, indent));
      const picked = before.entries.filter((each, index) => each.id && picks[index]);
      const marked = markedRead(before, new Set(picked.map(({ id }) => id)));
      const shorter = without(before, picked);
      for (const next of [marked, shorter, appended(before, [pieceOf(entry('x'))])]) {
        expect(next.entries).toEqual(parse(next.bytes).entries);
      }
      expect(marked.entries.map(({ read }) => read)).toEqual(
        before.entries.map((each) => each.read || picked.includes(each)),
      );
      expect(shorter.entries.map(({ id }) => id)).toEqual(
        before.entries.filter((each) => !picked.includes(each)).map(({ id }) => id),
      );
    };
    fc.assert(fc.property(fc.array(anyEntry), layout, fc.array(fc.boolean()), same), RUNS);
  });
});

describe('salvage', () => {
  const texts = (text) => JSON.parse(salvage('inbox.json', Buffer.from(text)).bytes).map((each) => each.text);
  const three = [entry('a'), entry('b', { quoted: [entry('nested')] }), entry('c')];

  it('saves the entries on both sides of a break, and none that is nested in another', () => {
    expect(texts(JSON.stringify(three, null, 2).replace('"b"', 'b"'))).toEqual(['a', 'c']);
  });

  it('does not double what a short write left of a longer file', () => {
    const old = JSON.stringify(three, null, 2);
    const short = JSON.stringify([three[2]], null, 2);
    expect(texts(short + old.slice(short.length))).toEqual(['c', 'b']);
  });

  it('saves two arrays that were written one after the other, and a lone entry', () => {
    expect(texts(JSON.stringify([entry('a')]) + JSON.stringify([entry('b')]))).toEqual(['a', 'b']);
    expect(texts(JSON.stringify(entry('a'), null, 2))).toEqual(['a']);
  });
});
