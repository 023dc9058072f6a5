import { afterEach, expect, test, vi } from 'vitest';
import { launchCommand, TeamStore } from '../../../src/index.js';

const environmentOf = (env?) => launchCommand({ store: new TeamStore(), team: 'review', name: 'alice', env }).env;

afterEach(() => vi.unstubAllEnvs());

test('a member gets its task tools, whatever the launching program has set', () => {
  const on = { CLAUDE_CODE_ENABLE_TODO_TOOLS: '1', CLAUDE_CODE_ENABLE_TASKS: '1' };
  expect(environmentOf()).toMatchObject(on);
  for (const name of Object.keys(on)) vi.stubEnv(name, '0');
  expect(environmentOf()).toMatchObject(on);
});

test('the env option can take the task tools away, and can pass on a mark', () => {
  const env = environmentOf({ CLAUDE_CODE_ENABLE_TODO_TOOLS: undefined, CLAUDE_CODE_TASK_LIST_ID: 'mine' });
  expect(env).not.toHaveProperty('CLAUDE_CODE_ENABLE_TODO_TOOLS');
  expect(env.CLAUDE_CODE_TASK_LIST_ID).toBe('mine');
});

test.each([
  ['CLAUDECODE', '1'],
  ['CLAUDE_CODE_CHILD_SESSION', '1'],
  ['CLAUDE_CODE_SESSION_ID', 'd10126c6'],
  ['CLAUDE_CODE_ENTRYPOINT', 'sdk-ts'],
  ['CLAUDE_CODE_MESSAGING_TOKEN', 'made-up'],
  ['CLAUDE_CODE_TASK_LIST_ID', 'other'],
  ['CLAUDE_CODE_PLAN_MODE_REQUIRED', 'true'],
  ['CLAUDE_CODE_SIMPLE', '1'],
  ['CLAUDE_PID', '4153'],
  ['CLAUDE_PROJECT_DIR', '/home/ada/other'],
  ['CLAUDE_EFFORT', 'low'],
  ['CLAUDE_PLUGIN_ROOT', '/home/ada/plugin'],
  ['CLAUDE_ENV_FILE', '/home/ada/.claude/session-env/d10126c6/sessionstart-hook-0.sh'],
  ['AI_AGENT', 'claude-code_2-1-358_agent'],
])('%s=%s, a mark of the surrounding session, is not passed on', (name, value) => {
  vi.stubEnv(name, value);
  expect(environmentOf()).not.toHaveProperty(name);
});

test.each([
  ['ANTHROPIC_API_KEY', 'made-up'],
  ['CLAUDE_CODE_OAUTH_TOKEN', 'made-up'],
  ['CLAUDE_CODE_USE_BEDROCK', '1'],
  ['CLAUDE_CODE_EFFORT_LEVEL', 'low'],
  ['CLAUDE_ENV_FILE', '/home/ada/activate.sh'],
  ['AI_AGENT', 'my-orchestrator'],
])("%s=%s, a person's own setting, is passed on", (name, value) => {
  vi.stubEnv(name, value);
  expect(environmentOf()[name]).toBe(value);
});
