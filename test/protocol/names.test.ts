import { expect, it } from 'vitest';
import { toFileName, toSlug } from '../../src/index.js';
import { Paths } from '../../src/protocol/paths.js';
import { quote } from '../../src/util/text.js';

it("follows both of Claude Code's naming rules", () => {
  expect(toSlug('My_Téam.v2')).toBe('my-t-am-v2');
  expect(toFileName('My_Téam.v2')).toBe('My_T-am-v2');
  expect(toFileName('a😀')).toBe('a--');
});

it.each(['..', '../x', '/etc/passwd', 'a\\..\\b', 'a\0b', '.'])('keeps the name %j in its folder', (name) => {
  expect(new Paths('/root').inbox(name, name)).toMatch(/^\/root\/teams\/[\w-]+\/inboxes\/[\w-]+\.json$/);
});

it('shows no control character of a name in an error', () => {
  expect(quote('a\u001b[2J\u009b')).toBe('"a\\u001b[2J\\u009b"');
});
