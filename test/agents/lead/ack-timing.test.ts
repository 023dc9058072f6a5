import { expect, test } from 'vitest';
import { AckTiming } from '../../../src/agents/lead/ack-timing.js';

const teamWith = (alice) => ({ name: 'review', members: [{ name: 'team-lead' }, { name: 'alice', ...alice }] });
const from = (raw) => ({ from: 'alice', timestamp: new Date(5).toISOString(), raw });
const claude = { backendType: 'tmux', joinedAt: 1 };

test.each([
  ['a Claude Code that has not written yet', claude, []],
  ['Claude Code 2.1.47', claude, [from({})]],
  ['a Claude Code in whose name the SDK wrote', claude, [from({ msgV: 1, messageId: 'x' })]],
  ['a Claude Code with no backend on the roster', { isActive: true }, []],
])('acks wait beside %s', (_, alice, mail) => {
  const timing = new AckTiming({ elapsed: () => 0, now: Date.now });
  timing.update(teamWith(alice), mail);
  expect(timing.mustWait).toBe(true);
});

test('newer Claude Code ends the wait for itself, but not for its successor', () => {
  const timing = new AckTiming({ elapsed: () => 0, now: Date.now });
  const waits = (alice, mail) => (timing.update(teamWith(alice), mail), timing.mustWait);
  const seen = [waits(claude, [from({ msgV: 1 })]), waits(claude, []), waits({ ...claude, joinedAt: 9 }, [])];
  expect(seen).toEqual([false, false, true]);
});
