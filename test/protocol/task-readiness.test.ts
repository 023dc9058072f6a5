import { expect, test } from 'vitest';
import { availableAt } from '../../src/agents/teammate/tasks/task-choice.js';
import { isOpenTo, isReady, obstacleAt, openBlockers, readyAmong } from '../../src/protocol/task-readiness.js';
import { ids } from '../support/worlds.js';
import { GIVEN_UP, heldBy, listOf, task } from '../tasks/support.js';

const NOW = 1000;

test.each([
  // The task, why alice cannot claim it by id, whether claimNext gives it to her, and whether anyone could start it.
  ['free', {}, undefined, true, true],
  ['assigned to her', { owner: 'alice' }, undefined, true, false],
  ['assigned to bob', { owner: 'bob' }, 'taken', false, false],
  ['in her hands', heldBy('alice', NOW + 1), undefined, false, false],
  ['in her hands with a lease that ran out', heldBy('alice', NOW), undefined, true, false],
  ["in bob's hands with no lease", heldBy('bob'), 'taken', false, false],
  ["in bob's hands with a lease", heldBy('bob', NOW + 1), 'taken', false, false],
  ["in bob's hands with a lease that ran out", heldBy('bob', NOW), undefined, true, false],
  ['in progress with no owner', { status: 'in_progress' }, 'taken', false, false],
  ['given up on', { ...GIVEN_UP, owner: 'alice' }, 'given-up', false, false],
  ['completed', { status: 'completed', owner: 'alice' }, 'completed', false, false],
  ["one of Claude Code's own", { metadata: { _internal: true } }, undefined, false, false],
])('every way to start agrees on a task that is %s', (_, fields, reason, isOpen, ready) => {
  const one = task('1', fields);
  expect(obstacleAt(one, 'alice', NOW)?.reason).toBe(reason);
  expect(isOpenTo(one, 'alice', NOW)).toBe(isOpen);
  expect(isReady(one, listOf(one))).toBe(ready);
  expect(
    availableAt(one, { name: 'alice', retryDelayMs: 10, now: NOW, wokeAt: -Infinity, isBot: () => true }, () => true) <=
      NOW,
  ).toBe(reason === undefined);
});

test('an unfinished or unreadable blocker holds a task back, and a completed or wiped one does not', () => {
  const waiting = task('9', { blockedBy: ['1', '2', '3', '4', '5'] });
  const tasks = listOf(task('1'), task('2', heldBy('bob')), '3', task('4', { status: 'completed' }), waiting);
  expect(openBlockers(waiting, tasks)).toEqual(['1', '2', '3']);
  expect(ids(readyAmong(tasks))).toEqual(['1']);
  expect(ids(readyAmong(listOf(task('4', { status: 'completed' }), waiting)))).toEqual(['9']);
});

test("a bot waits for the end of another's lease only if it wants the task", () => {
  const from = (wants) =>
    availableAt(
      task('1', heldBy('bob', 5000)),
      { name: 'alice', retryDelayMs: 10, now: NOW, wokeAt: -Infinity, isBot: () => true },
      () => wants,
    );
  expect([from(true), from(false)]).toEqual([5000, Infinity]);
});
