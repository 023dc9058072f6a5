import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../support/scratch.js';
import { reviewTeam } from '../support.js';

test('run --worktrees leaves a branch that task show names, and a worktree that only prune --worktrees removes', async () => {
  const { start, run, json, tasks } = await reviewTeam();
  const repo = join(realpathSync(scratchFolder()), 'repo');
  const cwd = join(repo, 'src');
  mkdirSync(cwd, { recursive: true });
  const git = (...args) => execFileSync('git', args, { cwd: repo, encoding: 'utf8' }).trim();
  git('init', '--quiet');
  git('-c', 'user.name=u', '-c', 'user.email=u@localhost', 'commit', '--allow-empty', '-m', 'First');
  expect(await json('prune', { cwd })).toEqual([]);

  await tasks.create({ subject: 'Write' });
  const program = [process.execPath, '-e', 'fs.writeFileSync("made", "")'];
  const bot = start(['run', '--as', 'bot', '--claim', '.', '--worktrees', '--cwd', cwd, '--', ...program]);
  onTestFinished(async () => void (bot.interrupt(), await bot.ended));
  const { branch } = (await tasks.waitFor('1')).task;
  expect(git('ls-tree', '-r', '--name-only', branch)).toBe('src/made');
  expect((await run('task show 1')).stdout).toContain(`Branch\n  │ ${branch}\n`);

  const path = join(`${repo}.worktrees`, basename(branch));
  expect((await run('prune', { cwd })).stdout).toContain(`Kept the worktree ${basename(branch)}.`);
  expect(await json('prune --yes', { cwd })).toMatchObject([{ kind: 'worktree', path, outcome: 'kept' }]);
  expect(await json('prune --worktrees', { cwd })).toEqual([{ path, branch }]);
  expect((await run('prune --worktrees --yes --team review', { cwd })).stderr).toContain('Leave out --team.');
  expect(existsSync(path)).toBe(true);
  await json(['prune', '--worktrees', '--cwd', repo, '--yes']);
  expect([existsSync(path), await json('prune', { cwd })]).toEqual([false, []]);
});
