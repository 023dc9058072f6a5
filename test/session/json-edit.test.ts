import { expect, test } from 'vitest';
import { removeValue, setValue } from '../../src/session/settings/json-edit.js';

test('of two equal keys the last is changed, since that is the one which Claude Code reads', () => {
  expect(setValue('{"env":{"a":1},"env":{"a":2}}', ['env', 'a'], 3)).toBe('{"env":{"a":1},"env":{"a":3}}');
});

test.each(['{"a":[1,2]}', '{\n "a" :[ 1 ,2 ] , "b":{"c" :1}\n}', '{\r\n\t  "a": [1,\r\n2]}'])(
  'an item that is added to %j and removed again leaves the text as it was',
  (text) => {
    const added = setValue(text, ['a', 2], { hooks: ['x'] });
    expect(JSON.parse(added).a).toEqual([1, 2, { hooks: ['x'] }]);
    expect(removeValue(added, ['a', 2])).toBe(text);
  },
);
