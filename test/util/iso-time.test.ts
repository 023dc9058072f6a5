import { expect, test } from 'vitest';
import { parseIsoTime } from '../../src/util/iso-time.js';

test.each([
  ['2030-01-31T09:00Z', Date.UTC(2030, 0, 31, 9)],
  ['2030-01-31T09:00+01:00', Date.UTC(2030, 0, 31, 8)],
  ['2030-01-31T09:00:00-0130', Date.UTC(2030, 0, 31, 10, 30)],
  ['2030-01-31T09:00:01.500000Z', Date.UTC(2030, 0, 31, 9, 0, 1, 500)],
  ['2030-01-31T09:00', new Date(2030, 0, 31, 9).getTime()],
  ['2028-02-29', new Date(2028, 1, 29).getTime()],
])('reads %s', (text, time) => expect(parseIsoTime(text)).toBe(time));

test.each(['', '01/02/2030', '2030-02-30', '2030-13-01', '2030-01-31T25:00', '2030-01-31 or so'])(
  'refuses %j',
  (text) => expect(parseIsoTime(text)).toBeUndefined(),
);
