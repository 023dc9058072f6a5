import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

const page = readFileSync('docs/overnight.md', 'utf8');
const blockOf = (language) => new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'ms').exec(page)[1];
/** The order of the reviews and the end of a branch's name differ from run to run. */
const linesOf = (output) =>
  output
    .replace(/-[\da-f]+$/m, '')
    .split('\n')
    .sort();

test("the guide's program prints what the guide shows, leaves the work on a branch, and repeats nothing", async () => {
  const home = scratchFolder();
  const cwd = join(home, 'project');
  const env = { PATH: process.env.PATH, HOME: home };
  mkdirSync(join(cwd, 'node_modules'), { recursive: true });
  symlinkSync(resolve('.'), join(cwd, 'node_modules/agent-teams-sdk'));
  symlinkSync(resolve('node_modules/zod'), join(cwd, 'node_modules/zod'));
  writeFileSync(join(cwd, 'night.mjs'), blockOf('js'));
  const git = (...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8' });
  git('init', '-q');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-q', '--allow-empty', '-m', 'Start');
  function run() {
    const running = promisify(execFile)(process.execPath, ['night.mjs'], { cwd, env });
    onTestFinished(() => void running.child.kill());
    return running;
  }

  const { stdout, stderr } = await run();
  expect(stderr.match(/\[[A-Z_]+\]/g)).toEqual(['[BUDGET_INCOMPLETE]']);
  expect(linesOf(stdout)).toEqual(linesOf(blockOf('text')));
  const [lastLine, branch] = /The work is on (.*)\n/.exec(stdout);
  for (const file of ['slugify.mjs', 'clamp.mjs']) expect(git('show', `${branch}:${file}`)).toContain('/**');
  expect(readdirSync(cwd).sort()).toEqual(['.git', 'night.mjs', 'node_modules']);

  expect((await run()).stdout).toBe(lastLine);
});
