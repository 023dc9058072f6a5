import { expect, test } from 'vitest';
import { afterFailure, afterSuccess, afterUnavailable, isPaused } from '../../../src/agents/teammate/outage-rule.js';

const at = (now, retryDelayMs = 1000) => ({ now, retryDelayMs });
const reason = 'No credit';

test.each([
  [1000, [1000, 2000, 4000]],
  [0, [10, 20, 40]],
])('pauses double from a retryDelayMs of %i up to five minutes, and make one outage', (retryDelayMs, first) => {
  let [state, now] = [{}, 5];
  const pauses = Array.from({ length: 2000 }, () => {
    state = afterUnavailable(state, { reason }, at(now, retryDelayMs));
    return -now + (now = state.outage.retryAt);
  });
  expect(pauses.slice(0, 3)).toEqual(first);
  expect(pauses.at(-1)).toBe(300_000);
  expect(state.outage.since).toBe(5);
});

test('a reset in an hour is waited for', () => {
  const state = afterUnavailable({}, { reason, retryAt: 3_600_000 }, at(0));
  expect([isPaused(state, 3_599_999), isPaused(state, 3_600_000)]).toEqual([true, false]);
});

test.each([50, NaN, Infinity])('a retryAt of %d, which is no time to come, gives the usual pause', (retryAt) => {
  expect(afterUnavailable({}, { reason, retryAt }, at(100)).outage.retryAt).toBe(1100);
});

test('work that was running when a pause began neither ends it nor makes it grow, unless it names a later reset', () => {
  const state = afterUnavailable({}, { reason }, at(0));
  expect(afterUnavailable(state, { reason }, at(500))).toBe(state);
  expect(afterSuccess(state, 500)).toBe(state);
  expect(afterUnavailable(state, { reason, retryAt: 9000 }, at(500)).outage.retryAt).toBe(9000);
  expect(afterSuccess(state, 1000)).toEqual({});
});

test.each([
  ['1a 2a 3a', true],
  ['1b 1a 2a 3a', true],
  ['1a 1a 2a 2a', false],
  ['1a 2a 3b 4a', false],
])('only three different tasks in a row with one error pause: %s', (failures, pauses) => {
  const state = failures.split(' ').reduce((before, [id, error]) => afterFailure(before, id, error, at(0)), {});
  expect(isPaused(state, 0)).toBe(pauses);
});
