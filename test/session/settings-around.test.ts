import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TeamLead } from '../../src/index.js';
import { connect } from '../../src/session/settings/connect.js';
import { disconnect } from '../../src/session/settings/disconnect.js';
import { put } from '../cli/connect-support.js';
import { emptyRoot } from '../cli/support.js';
import { scratchFolder } from '../support/scratch.js';

const [LOCAL, SHARED] = ['.claude/settings.local.json', '.claude/settings.json'];
const OFF = { disableAllHooks: true };

function project() {
  const { root, store, run } = emptyRoot();
  const cwd = scratchFolder();
  const script = join(root, 'dist/session/hook.js');
  put(script, '');
  const options = { cwd, isUser: false, node: 'node', script, bots: ['node bot.js --token secret'] };
  const pathOf = (name) => (name === 'user' ? join(root, 'settings.json') : join(cwd, name));
  const read = (name) => (existsSync(pathOf(name)) ? JSON.parse(readFileSync(pathOf(name), 'utf8')) : {});
  return {
    cwd,
    pathOf,
    read,
    add: (name, more) => {
      const had = read(name);
      put(pathOf(name), JSON.stringify({ ...had, ...more, hooks: { ...had.hooks, ...more.hooks } }));
    },
    on: () => connect(store, options),
    off: (from = cwd) => disconnect(store, { ...options, cwd: from }),
    doctor: (from = cwd) => run('doctor --json', { cwd: from }),
    git: (...args) =>
      execFileSync('git', args, { cwd, env: { PATH: process.env.PATH, HOME: root }, stdio: 'pipe' }).toString(),
    spawn: async () => {
      await using lead = new TeamLead({ store, team: 'crew' });
      await lead.start();
      return await lead.spawn({ name: 'alice', prompt: 'Work', cwd, executable: join(root, 'no-such-program') });
    },
  };
}

const guard = (...groups) => ({ hooks: { PreToolUse: groups } });

test.each([
  ['user', OFF, 'disableAllHooks'],
  [SHARED, OFF, 'disableAllHooks'],
  [LOCAL, OFF, 'disableAllHooks'],
  [LOCAL, guard({ hooks: [{ type: 'command' }] }), 'no text as its'],
  [LOCAL, guard({ hooks: [{ command: 'lint' }] }), 'a hook with no'],
  [LOCAL, guard({ hooks: [{ type: 'comand', command: 'lint' }] }), 'comand'],
  [LOCAL, guard({ hooks: [{ type: 'command', command: 'lint', timeout: '5' }] }), 'no number above 0'],
  [LOCAL, guard({ type: 'command', command: 'lint' }), 'no array'],
  [LOCAL, guard({ matcher: { tools: ['Bash'] }, hooks: [] }), 'not text'],
  [LOCAL, { hooks: { PermissionRequest: {} } }, 'not an array'],
])('connect, spawn and doctor name %s with %j', async (name, settings, cause) => {
  const { on, off, add, read, pathOf, doctor, spawn } = project();
  await on();
  add(name, settings);
  const refusal = { path: pathOf(name), message: expect.stringContaining(cause) };
  await expect(on()).rejects.toMatchObject(refusal);
  expect(await doctor()).toMatchObject({ code: 1, stdout: expect.stringContaining(cause) });
  await expect(spawn()).rejects.toMatchObject(refusal);
  await off();
  expect(read(LOCAL).env).toBeUndefined();
});

test("a project can turn on the hooks that its user's settings turn off", async () => {
  const { on, add, doctor } = project();
  add('user', OFF);
  add(LOCAL, { disableAllHooks: false });
  await on();
  expect(await doctor()).toMatchObject({ code: 0 });
});

test.each([{ $comment: 'Mine' }, { SessionEnd: [{ hooks: [{ type: 'command' }] }] }])(
  '%j in "hooks" is no bar to a session, but would hold a teammate at a question',
  async (hooks) => {
    const { on, off, add, read, doctor, spawn } = project();
    add(LOCAL, { hooks });
    await on();
    expect(await doctor()).toMatchObject({ code: 0 });
    await expect(spawn()).rejects.toThrow('no one would answer');
    await off();
    expect(read(LOCAL)).toEqual({ hooks });
  },
);

test('connect does not overwrite an event that is not an array', async () => {
  const { on, add, read } = project();
  add(LOCAL, { hooks: { Stop: {} } });
  await expect(on()).rejects.toThrow('"Stop" in "hooks" is not an array');
  expect(read(LOCAL)).toEqual({ hooks: { Stop: {} } });
});

test('doctor and disconnect find the settings from a subfolder, but not from another repository', async () => {
  const { cwd, on, off, add, git, doctor } = project();
  git('init');
  await on();
  for (const name of ['src/deep', 'vendor/.git']) mkdirSync(join(cwd, name), { recursive: true });
  add('user', OFF);
  expect(await doctor(join(cwd, 'src'))).toMatchObject({ code: 1 });
  expect((await off(join(cwd, 'vendor'))).changes).toEqual([]);
  await off(join(cwd, 'src/deep'));
  expect(readdirSync(cwd).sort()).toEqual(['.git', 'src', 'vendor']);
});

test('connect leaves nothing for git to add, even to a repository that is made later', async () => {
  const { on, git } = project();
  await on();
  git('init');
  git('add', '-A');
  expect(git('ls-files')).toBe('');
});

test.each(['cache', 'cache\r\n', ''])('the rules %j are added to, and come back as they were', async (rules) => {
  const { on, off, git, pathOf } = project();
  put(pathOf('.claude/.gitignore'), rules);
  await on();
  git('init');
  git('add', '-A');
  expect(git('ls-files')).toBe('.claude/.gitignore\n');
  await off();
  expect(readFileSync(pathOf('.claude/.gitignore'), 'utf8')).toBe(rules);
});

test('connect refuses a file that git tracks', async () => {
  const { on, add, git } = project();
  add(LOCAL, {});
  git('init');
  git('add', '-A');
  await expect(on()).rejects.toThrow('Git tracks');
  expect(git('diff')).toBe('');
});
