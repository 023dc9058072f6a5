import { expect, test } from 'vitest';
import { PollingGuard } from '../../src/session/polling-guard.js';

const mail = [{ id: 'a' }];
function after(looks, state?) {
  const guard = new PollingGuard(state);
  for (const [at, changedAt, hasClaudeTeammate = false] of looks) guard.look({ at, changedAt, hasClaudeTeammate });
  return guard;
}

test('mail is taken at once only if the roster has had no teammate of Claude Code for two seconds', () => {
  expect(after([[9000, 7000]]).takeable(mail, 0)).toEqual(mail);
  expect(after([[9000, 7001]]).takeable(mail, 0)).toEqual([]);
  expect(after([[9000, 0, true]]).takeable(mail, 0)).toEqual([]);
});

test('the two seconds count from the change that removed the teammate', () => {
  const guard = after([[9000, 0, true]]);
  guard.look({ at: 9900, changedAt: 9800, hasClaudeTeammate: false });
  guard.look({ at: 11_700, changedAt: 9800, hasClaudeTeammate: false });
  expect(guard.isAlone()).toBe(false);
  guard.look({ at: 11_800, changedAt: 9800, hasClaudeTeammate: false });
  expect(guard.isAlone()).toBe(true);
});

test("a bot's change to the roster holds no mail back, unless no waiter was watching", () => {
  const { state } = after([[9000, 0]]);
  expect(after([[9500, 9400]], state).isAlone()).toBe(true);
  expect(after([[12_000, 11_900]], state).isAlone()).toBe(false);
});

test('beside a teammate, only what has stayed unread for three seconds is taken', () => {
  const guard = after([[9000, 0, true]]);
  const both = [...mail, { id: 'b' }];
  expect(guard.takeable(mail, 100)).toEqual([]);
  expect(guard.takeable(both, 3099)).toEqual([]);
  expect(guard.takeable(both, 3100)).toEqual(mail);
});
