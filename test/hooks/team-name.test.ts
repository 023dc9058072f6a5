import { afterEach, expect, test, vi } from 'vitest';
import { evaluateHook, parseHookPayload } from '../../src/hooks/index.js';

const idle = { hook_event_name: 'TeammateIdle', teammate_name: 'alice' };
const completed = { hook_event_name: 'TaskCompleted', task_id: '1', task_subject: 'Ship' };

const sayTeam = ({ team_name }) => ({ block: `Team: ${JSON.stringify(team_name)}` });
const outcomeOf = (payload) => evaluateHook(JSON.stringify(payload), { TeammateIdle: sayTeam, TaskCompleted: sayTeam });

afterEach(() => vi.unstubAllEnvs());

test('a TeammateIdle with no team_name is read, and the field is still a string', () => {
  expect(parseHookPayload(JSON.stringify(idle))).toEqual({ ...idle, team_name: '' });
});

test('a gate blocks a TeammateIdle that has no team_name', async () => {
  expect(await outcomeOf(idle)).toEqual({ exitCode: 2, stderr: 'Team: ""' });
});

test.each([
  [idle, '"review"'],
  [{ ...idle, team_name: 'given' }, '"given"'],
  [{ ...completed, teammate_name: 'alice' }, '"review"'],
  [completed, 'undefined'],
])('in a session launched for the team "review", the gate for %j gets the team %s', async (payload, team) => {
  vi.stubEnv('CLAUDE_CODE_TEAM_NAME', 'review');
  expect(await outcomeOf(payload)).toEqual({ exitCode: 2, stderr: `Team: ${team}` });
});
