import { expect, test } from 'vitest';
import * as to from '../../src/tasks/task-transitions.js';
import { withCode } from '../support/worlds.js';
import { GIVEN_UP, heldBy, task } from './support.js';

const held = Object.freeze(task('1', heldBy('alice', 500)));
const done = Object.freeze(task('1', { status: 'completed', owner: 'alice', result: 7 }));
const FREE = { status: 'pending', owner: undefined, lease: undefined };

test("a claim keeps the owner's own lease duration, and never inherits another's", () => {
  expect(to.claimed(held, 'alice', undefined, 1000).lease).toEqual({
    owner: 'alice',
    expiresAt: 1100,
    durationMs: 100,
  });
  expect(to.claimed(held, 'bob', undefined, 1000)).toMatchObject({ owner: 'bob', lease: undefined });
});

test('a renewal runs from now, and needs a claim', () => {
  expect(to.renewed(held, {}, 50, 1000).lease).toEqual({ owner: 'alice', expiresAt: 1050, durationMs: 50 });
  expect(() => to.renewed(task('1'), {}, 50, 0)).toThrow(withCode('CLAIM_LOST', /no lease to renew/));
});

test('completing keeps the owner and the result, and ends the lease', () => {
  expect(to.completed(held, { owner: 'alice' }, null, 9)).toEqual({ ...done, result: null, finishedAt: 9 });
});

test('a failure frees the task and counts, a release only frees it, and a retry forgets the count', () => {
  const failed = to.failed(held, { owner: 'alice', error: 'boom' }, 0);
  const failure = { error: 'boom', at: '1970-01-01T00:00:00.000Z', by: 'alice' };
  expect(failed).toMatchObject({ ...FREE, attempts: 1, failure });
  expect(to.released(held, { owner: 'alice' })).toEqual(task('1'));
  expect(to.retried(failed, () => false)).toEqual(task('1', { crashes: 0 }));
});

test('assigning takes a task from its owner, but not out of being given up on', () => {
  expect(to.assigned(held, 'bob')).toEqual(task('1', { owner: 'bob' }));
  expect(() => to.assigned(task('1', GIVEN_UP), 'bob')).toThrow(withCode('TASK_BLOCKED', /Retry it first\.$/));
});

test.each([
  ['renew', () => to.renewed(held, { owner: 'bob' }, 1, 0)],
  ['complete', () => to.completed(held, { owner: 'bob' }, 1)],
  ['fail', () => to.failed(held, { owner: 'bob', error: 'boom' }, 0)],
  ['release', () => to.released(held, { owner: 'bob' })],
])("no member can %s another's task", (_, change) => {
  expect(change).toThrow(withCode('CLAIM_LOST', /belongs to "alice", not to "bob"/));
});

test.each([
  ['claim', () => to.checkClaim(done, 'alice', 0)],
  ['fail', () => to.failed(done, { owner: 'alice', error: 'boom' }, 0)],
  ['release', () => to.released(done, { owner: 'alice' })],
  ['retry', () => to.retried(done, () => false)],
  ['assign', () => to.assigned(done, 'alice')],
])('no one can %s a completed task', (_, change) => {
  expect(change).toThrow(withCode('TASK_TAKEN', /is completed/));
});

test('a call that changes nothing gives the same task back, so that no file is written', () => {
  const [free, unleased] = [task('1'), task('1', heldBy('alice'))];
  expect(to.completed(done, { owner: 'alice' }, undefined)).toBe(done);
  expect(to.released(free, {})).toBe(free);
  expect(to.retried(free, () => false)).toBe(free);
  expect(to.assigned(held, 'alice')).toBe(held);
  expect(to.renewed(unleased, { owner: 'alice' }, undefined, 0)).toBe(unleased);
});

test('an update drops a lease or a result that no longer applies, and merges metadata', () => {
  expect(to.updated(held, { subject: 'new' })).toEqual({ ...held, subject: 'new' });
  expect(to.updated(held, { owner: 'bob' }).lease).toBeUndefined();
  expect(to.updated(done, { status: 'pending', owner: null })).toEqual(task('1'));
  expect(to.updated(task('1', { metadata: { a: 1, b: 2 } }), { metadata: { a: null, c: 3 } }).metadata).toEqual({
    b: 2,
    c: 3,
  });
});
