import { expect, test } from 'vitest';
import { TurnTracker } from '../../../src/agents/lead/turn-tracker.js';

const delivery = (at, ...ids) => ({ kind: 'delivery', at, ids });
const text = (at, text) => ({ kind: 'text', at, text });
const notice = (at, result = '', isOlderClaude = false) => ({ kind: 'notice', at, result, isOlderClaude });

function play(...events) {
  const turns = new TurnTracker(false);
  turns.question = { id: 'q', stage: 'unread' };
  for (const event of events) turns.apply(event);
  return turns;
}

test.each([
  ['the first message of the turn', [delivery(0, 'q'), text(1, 'yes'), text(2, 'no'), notice(3, 'no')]],
  ["the turn's result, if it sent no message", [delivery(0, 'q'), notice(1, 'yes')]],
  [
    'not from a turn that ended before the delivery',
    [delivery(0), text(1, 'no'), notice(2, 'no'), delivery(3, 'q'), notice(4, 'yes')],
  ],
  [
    'not from the turn that the question queued behind',
    [delivery(0), delivery(1, 'q'), text(2, 'no'), notice(3, 'no'), notice(4, 'yes')],
  ],
  ['not from a turn that nobody saw begin', [text(0, 'no'), notice(1, 'no'), delivery(2, 'q'), notice(3, 'yes')]],
  ['a message that just beat the delivery to the disk', [text(0, 'yes'), delivery(5, 'q'), notice(9, 'no')]],
  ['not a message from long before the delivery', [text(0, 'no'), delivery(5000, 'q'), notice(5001, 'yes')]],
])('the answer is %s', (_, events) => {
  const turns = play(...events);
  expect(turns.question.answer).toBe('yes');
  expect(turns.isIdle).toBe(true);
});

test('any number of deliveries during a turn make one more turn', () => {
  const turns = play(delivery(0), delivery(1), delivery(2), notice(3));
  expect(turns.isIdle).toBe(false);
  turns.apply(notice(4));
  expect(turns.isIdle).toBe(true);
});

test('a turn that ended before its delivery showed counts once nothing follows', () => {
  const turns = play(notice(0, 'quick'), delivery(5, 'q'));
  turns.settle(100, false);
  turns.settle(9000, true);
  expect([turns.isIdle, turns.question.answer]).toEqual([false, undefined]);
  turns.settle(9000, false);
  expect([turns.isIdle, turns.question.answer]).toEqual([true, 'quick']);
});

test("a queued turn that never shows is given up on, but the earlier turn's result is still no answer", () => {
  const turns = play(delivery(0), delivery(1, 'q'), notice(2, 'earlier'));
  turns.settle(9000, false);
  expect([turns.isIdle, turns.question.answer]).toEqual([true, undefined]);
});

test.each([true, false])('isActive: %s from older Claude Code decides nothing', (isActive) => {
  const turns = play(delivery(0), delivery(1), notice(2, '', true));
  turns.settle(9000, isActive);
  expect(turns.isIdle).toBe(false);
  turns.settle(60_000, isActive);
  expect(turns.isIdle).toBe(true);
});

test('a running turn is never given up on', () => {
  const turns = play(delivery(0));
  turns.settle(1e9, false);
  expect(turns.isIdle).toBe(false);
});
