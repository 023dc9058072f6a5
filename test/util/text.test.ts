import { expect, test } from 'vitest';
import { parseJson } from '../../src/files/json/json-file.js';
import { cutStart, cutText, preview, quote } from '../../src/util/text.js';

const CHARACTERS = ['a', '😀', '👩‍👩‍👧‍👦', '🇳🇴', '👍🏽', 'e\u0301', '𠮷'];

test.each(CHARACTERS)('a cut keeps as many whole %s as fit, at either end', (character) => {
  const text = character.repeat(9);
  for (let most = 0; most <= text.length + 1; most++) {
    const whole = character.repeat(Math.min(9, Math.floor(most / character.length)));
    expect([cutText(text, most), cutStart(text, most)]).toEqual([whole, whole]);
  }
});

test('a letter under endless accents is cut between code points, and is not dropped whole', () => {
  const accent = '\u{1d167}';
  expect(cutText(`a${accent.repeat(500)}`, 200)).toBe(`a${accent.repeat(99)}`);
  expect(cutStart(`a${accent.repeat(500)}`, 201)).toBe(accent.repeat(100));
});

test('a quoted value and a preview end in a whole character', () => {
  expect(quote(`a${'😀'.repeat(100)}`)).toBe(`"a${'😀'.repeat(39)}…"`);
  expect(preview('🇳🇴'.repeat(100))).toBe(`${'🇳🇴'.repeat(59)}…`);
});

test('the excerpt of a damaged file ends in a whole character', () => {
  expect(() => parseJson('1.json', Buffer.from(`x${'😀'.repeat(50)}`))).toThrow(`at "x${'😀'.repeat(7)}"`);
});
