import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../support/scratch.js';
import { put, scratchProject } from '../connect-support.js';

const [TEAMS, TASKS] = ['CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS', 'CLAUDE_CODE_ENABLE_TODO_TOOLS'];
const startArguments = (settings) => settings.hooks.SessionStart.at(-1).hooks[0].args.slice(1);

test('connect says what it changed, changes nothing the second time, and disconnect leaves no trace', async () => {
  const { run, project, path, settings } = scratchProject();
  const { stdout } = await run(['connect', '--bot', 'node bot.js']);
  for (const word of [path, TEAMS, TASKS, 'PostToolBatch', 'node bot.js', '2.1.358']) expect(stdout).toContain(word);
  expect(settings().env).toMatchObject({ [TEAMS]: '1', [TASKS]: '1' });
  expect(startArguments(settings())).toEqual(['start', '--cwd', project, '--bot', 'node bot.js']);
  const { ino } = statSync(path);
  expect((await run(['connect', '--bot', 'node bot.js'])).stdout).toContain('Nothing to change');
  expect(statSync(path).ino).toBe(ino);
  await run(['disconnect']);
  expect((await run(['disconnect'])).stdout).toContain('Nothing to take out');
  expect(readdirSync(project)).toEqual([]);
});

test('a new list of bots replaces the earlier one, and no list keeps it', async () => {
  const { run, project, settings } = scratchProject();
  await run(['connect', '--bot', 'a', '--bot', 'b']);
  expect((await run(['connect', '--bot', 'b', '--bot', 'c'])).stdout).toMatch(/Removed the bot: a\n +Added the bot: c/);
  expect((await run(['connect'])).stdout).toContain('Nothing to change');
  expect(settings().hooks.SessionStart).toHaveLength(1);
  expect(startArguments(settings())).toEqual(['start', '--cwd', project, '--bot', 'b', '--bot', 'c']);
  await run(['disconnect']);
  expect(readdirSync(project)).toEqual([]);
});

test('a command that cannot be split is refused before anything is written', async () => {
  const { run, project } = scratchProject();
  expect(await run(['connect', '--bot', 'node "a.js'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('never closed'),
  });
  expect(readdirSync(project)).toEqual([]);
});

test('--user changes the settings in CLAUDE_CONFIG_DIR, and the bots keep their folder when it runs elsewhere', async () => {
  const { run, project, home } = scratchProject();
  const env = { CLAUDE_CONFIG_DIR: scratchFolder() };
  await run(['connect', '--user', '--bot', 'a'], { env });
  await run(['connect', '--user'], { env, cwd: scratchFolder() });
  const settings = JSON.parse(readFileSync(join(env.CLAUDE_CONFIG_DIR, 'settings.json'), 'utf8'));
  expect(startArguments(settings)).toEqual(['start', '--cwd', project, '--bot', 'a']);
  await run(['disconnect', '--user'], { env });
  expect([project, home, env.CLAUDE_CONFIG_DIR].flatMap((folder) => readdirSync(folder))).toEqual([]);
});

test('a link stays a link, and its target keeps its mode', async () => {
  const { run, path, home, text } = scratchProject();
  const target = join(home, 'dotfiles', 'claude.json');
  put(target, '{}\n');
  chmodSync(target, 0o640);
  mkdirSync(dirname(path));
  symlinkSync(target, path);
  await run(['connect']);
  expect(readFileSync(target, 'utf8')).toContain(TEAMS);
  await run(['disconnect']);
  expect([lstatSync(path).isSymbolicLink(), statSync(target).mode & 0o777, text()]).toEqual([true, 0o640, '{}\n']);
});

test('disconnect keeps what the person added or changed after connect', async () => {
  const { run, path, settings } = scratchProject();
  await run(['connect']);
  const edited = settings();
  const mine = { type: 'command', command: 'say done' };
  edited.hooks.Stop[0].hooks.push(mine);
  edited.env[TASKS] = '0';
  writeFileSync(path, JSON.stringify(edited));
  await run(['disconnect']);
  expect(settings()).toEqual({ env: { [TASKS]: '0' }, hooks: { Stop: [{ hooks: [mine] }] } });
  expect(existsSync(path)).toBe(true);
});
