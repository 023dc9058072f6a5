import { execFile, execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

test('each member of the mixed team works in its own worktree, and the branches are merged', async () => {
  const [cwd, home] = [scratchFolder(), scratchFolder()];
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, CLAUDE_CONFIG_DIR: join(home, 'root') };
  const git = (...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  git('init');
  git('config', 'user.name', 'Test');
  git('config', 'user.email', 'test@example.com');
  git('commit', '--allow-empty', '-m', 'Start');
  const agent = resolve('test/examples/mixed-team-agent.js');

  const args = [resolve('examples/mixed-team.js'), 'Add slugify', '--claude', agent, '--acp', agent];
  const running = promisify(execFile)(process.execPath, args, { cwd, env });
  onTestFinished(() => void running.child.kill());
  const { stdout, stderr } = await running;

  expect(stderr).toBe('');
  expect(stdout).toContain('coder: Wrote the code');
  expect(stdout).toContain('tester: Wrote the tests');
  expect(stdout).toMatch(/coder .* 120 .* 7 .* 0\.5/);
  const [, team] = /on the branch (.*)\/merger\./.exec(stdout);
  const filesOf = (name) => git('ls-tree', '--name-only', `${team}/${name}`).split('\n');
  expect(['coder', 'tester', 'merger'].map(filesOf)).toEqual([['code.txt'], ['tests.txt'], ['code.txt', 'tests.txt']]);
  expect(git('show', `${team}/merger:tests.txt`)).toContain('Add slugify');
  expect(readdirSync(cwd)).toEqual(['.git']);
});
