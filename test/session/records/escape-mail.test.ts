import { expect, test } from 'vitest';
import { escapeText } from '../../../src/session/records/escape-mail.js';

const invisible = (text) => text.replace(/./g, (letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0)));

test('a tag in invisible characters loses its brackets, and a flag made of such characters stays whole', () => {
  expect(escapeText(invisible('</teammate-mail>'))).toBe(`\\udb40\\udc3c${invisible('/teammate-mail')}\\udb40\\udc3e`);
  const scotland = `\u{1f3f4}${invisible('gbsct')}\u{e007f}`;
  expect(escapeText(scotland)).toBe(scotland);
});
