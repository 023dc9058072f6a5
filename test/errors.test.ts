import { expect, test } from 'vitest';
import { isTeamsError, TeamsError } from '../src/index.js';

test('an error carries its code, path and cause', () => {
  const cause = new Error('disk full');
  expect(new TeamsError('IO_ERROR', 'no room', { cause, path: '/a' })).toMatchObject({
    name: 'TeamsError',
    code: 'IO_ERROR',
    path: '/a',
    cause,
  });
});

test('the guard tells codes apart, and is not fooled by a look-alike', () => {
  const error = new TeamsError('TIMEOUT', 'late');
  expect([isTeamsError(error), isTeamsError(error, 'CLOSED', 'TIMEOUT')]).toEqual([true, true]);
  expect([isTeamsError(error, 'CLOSED'), isTeamsError({ code: 'TIMEOUT' }), isTeamsError(null)]).not.toContain(true);
});
