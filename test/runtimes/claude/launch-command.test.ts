import { spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launchCommand, TeamStore } from '../../../src/index.js';
import { createTeam } from '../../agents/support/team.js';
import { scratchFolder } from '../../support/scratch.js';

const launch = (options) => launchCommand({ store: new TeamStore(), team: 'review', name: 'alice', ...options });

test('names the member and its team, and asks for plan mode only when told to', () => {
  const { command, args, env } = launch({ name: 'team-lead' });
  expect([command, ...args.slice(0, 6)].join(' ')).toBe(
    'claude --agent-id team-lead@review --agent-name team-lead --team-name review',
  );
  expect(env).toMatchObject({ CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: '1', CLAUDE_CODE_TEAM_NAME: 'review' });
  expect(env).not.toHaveProperty('CLAUDE_CODE_PLAN_MODE_REQUIRED');

  const planning = launch({ planModeRequired: true });
  expect([planning.args.at(-1), planning.env.CLAUDE_CODE_PLAN_MODE_REQUIRED]).toEqual(['--plan-mode-required', 'true']);
});

test("a teammate starts in the lead's mode or else in default, and a lead in the person's own", async () => {
  const { store, team, startLead } = await createTeam();
  const modesOf = (options?) =>
    launch({ store, team, ...options }).args.filter((_, index, args) => args[index - 1] === '--permission-mode');
  expect([modesOf(), modesOf({ team: 'absent' })]).toEqual([['default'], ['default']]);
  const lead = await startLead({ permissionMode: 'plan' });
  expect(modesOf()).toEqual(['plan']);
  expect(modesOf({ permissionMode: 'acceptEdits' })).toEqual(['acceptEdits']);
  expect(modesOf({ args: ['--permission-mode', 'auto'] })).toEqual(['auto']);
  expect(modesOf({ name: 'team-lead' })).toEqual([]);
  await lead.close();
  expect(modesOf()).toEqual(['default']);
});

test('sets CLAUDE_CONFIG_DIR only where the root is not the default', () => {
  const root = scratchFolder();
  expect(launch({ store: new TeamStore({ root }) }).env.CLAUDE_CONFIG_DIR).toBe(root);
  expect(launch({ env: { CLAUDE_CONFIG_DIR: '/elsewhere' } }).env).not.toHaveProperty('CLAUDE_CONFIG_DIR');
  expect(launch({ env: { HOME: root } }).env.CLAUDE_CONFIG_DIR).toBe(join(homedir(), '.claude'));
});

test.each([
  [{ name: '' }, /"name"/],
  [{ name: '--help' }, /cannot start with "-"/],
  [{ model: 'a\0b' }, /NUL/],
  [{ args: ['--bare'] }, /--bare.*the team's tools/],
  [{ args: ['--settings={}'] }, /replace the SDK's hooks/],
  [{ env: { 'A=B': 'c' } }, /env/],
])('refuses %o', (options, message) => {
  expect(() => launch(options)).toThrow(message);
});

test('its hook refuses one tool call for each interrupt, of that member alone, and shows the reason as text', async () => {
  const root = join(scratchFolder(), `a b'$(c)"`);
  const { store, team, startLead } = await createTeam({ root });
  const lead = await startLead();
  await store.addMember(team, { name: 'alice' });
  function beforeToolCall(name) {
    const { args, env } = launchCommand({ store, team, name });
    const { hooks } = JSON.parse(args[args.indexOf('--settings') + 1]);
    const { status, stderr } = spawnSync(hooks.PreToolUse[0].hooks[0].command, { shell: true, env, encoding: 'utf8' });
    return [status, stderr];
  }
  const reason = 'Stop! $(touch x) `y` %s\nNow.';
  await lead.interrupt('alice', reason);
  expect(['bob', 'alice', 'alice'].map(beforeToolCall)).toEqual([
    [0, ''],
    [2, reason],
    [0, ''],
  ]);
});

test('refuses a misspelt option, and none at all', () => {
  expect(() => launch({ planModeRequire: true })).toThrow(expect.objectContaining({ code: 'INVALID_INPUT' }));
  expect(() => launchCommand()).toThrow(expect.objectContaining({ code: 'INVALID_INPUT' }));
});
