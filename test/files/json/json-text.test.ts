import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withEscapedText } from '../../../src/files/json/json-text.js';

const expected = (text) => Buffer.from(`é"${JSON.stringify(text).slice(1, -1)}"→`);
const escaped = (text) => withEscapedText('é"', text, '"→');

test('escapes every UTF-16 code unit as JSON.stringify does', () => {
  const units = Array.from({ length: 0x10000 }, (_, unit) => `a${String.fromCharCode(unit)}b`);
  expect(units.filter((text) => !escaped(text).equals(expected(text)))).toEqual([]);
});

test('later texts leave the bytes of earlier ones as they are', () => {
  const piece = fc.constantFrom('\0', '"', '\\', '\n', 'a', '→', '😀', '\ud83d');
  const text = fc.tuple(fc.array(piece), fc.nat(3000)).map(([pieces, times]) => pieces.join('').repeat(times));
  fc.assert(
    fc.property(fc.array(text, { minLength: 20, maxLength: 40 }), (texts) =>
      texts.map(escaped).every((bytes, at) => bytes.equals(expected(texts[at]))),
    ),
    { numRuns: 20 },
  );
});

test.each([16_383, 16_384, 16_385])('a text of %i characters that each need the most room is whole', (length) => {
  for (const text of ['\0'.repeat(length), '→'.repeat(length)]) expect(escaped(text).equals(expected(text))).toBe(true);
});
