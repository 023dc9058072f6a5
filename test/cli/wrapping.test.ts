import { expect, test } from 'vitest';
import { dim, paint, truncate, wrap } from '../../src/cli/render/styled-text.js';

test('a wrapped line keeps its own leading spaces, and its later rows get the indent', () => {
  const rows = wrap(['  ', dim('one two three'), ' four five'], 12, ['    ']);
  expect(rows.map((row) => paint(row, false))).toEqual(['  one two', '    three', '    four', '    five']);
});

test('a style that is cut off ends before the ellipsis', () => {
  expect(paint(truncate([dim('one two three')], 7), true)).toMatch(/^.\[2mone tw.\[(0|22)m…$/);
});
