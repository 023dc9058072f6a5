// A program that follows the last release's manual keeps working. 0.2.0/ holds that manual's snippets and examples.
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import ts from 'typescript';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { TeamLead, TeamStore } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';
import { compile } from './compile.js';

const RELEASED = 'test/release/0.2.0';
const namesIn = (folder) => readdirSync(join(RELEASED, folder)).map((name) => `${folder}/${name}`);

/** The files that no longer compile or run, each with words of the changelog that tell a user what to do. */
const BREAKS = {};

/** Why a file is not started. */
const NOT_STARTED = {
  'snippets/leading-1.mts': 'It needs Claude Code in tmux.',
  'snippets/leading-3.mts': 'It needs Claude Code in tmux.',
  'snippets/hooks-3.mts': 'It declares its gates and does not define them.',
  'examples/demo-worker.js': 'demo.js starts it.',
  'examples/nudge.js': 'nudge.test.js imports it.',
  'examples/worker.py': 'It does not use the package.',
};

const hookInput = (event) =>
  JSON.stringify({ hook_event_name: event, task_id: '1', task_subject: 'Fix it', teammate_name: 'bot', cwd: '.' });
const isClean = { bot: 'lint-bot', asked: 'good.js', answer: /^good.js is clean$/ };

/**
 * What a file needs and does, beyond ending with `code`, which is 0 by default, and printing no error. With `led`, the
 * team `review` has a lead and a task. That lead puts a question to the `bot`, and shuts it down.
 */
const RUNS = {
  'snippets/readme-1.mjs': isClean,
  'snippets/readme-2.mjs': { stdout: /^team-lead: Please start\nLint the code: 0 problems\n$/ },
  'snippets/bots-1.mts': { bot: 'lint-bot', answer: /Give me a task/ },
  'snippets/bots-2.mts': { bot: 'echo', answer: /^Hello$/ },
  'snippets/bots-3.mts': { bot: 'deployer' },
  'snippets/command-1.mts': { led: true },
  'snippets/core-1.mts': { led: true, check: ({ store }) => store.removeMember('review', 'bot') },
  'snippets/core-2.mts': {
    led: true,
    async during({ lead }) {
      await lead.inbox.waitFor({ from: 'bot' });
      await lead.inbox.send('bot', { type: 'shutdown_request', requestId: '1' });
    },
  },
  'snippets/core-3.mts': {
    led: true,
    code: null,
    async during({ lead, child, output }) {
      await expect.poll(() => lead.inbox.send('bot', 'Hello').then(output), PATIENCE).toContain('to bot: Hello');
      child.kill();
    },
  },
  'snippets/health-1.mts': { led: true, stdout: /^team-lead [^]*^1 ready/m },
  'snippets/history-1.mts': { led: true },
  'snippets/hooks-1.mts': { input: hookInput('TaskCompleted'), code: 2, stderr: /^The tests fail/ },
  'snippets/hooks-2.mts': { input: hookInput('TeammateIdle'), code: 2, stderr: /^Write REPORT.md/ },
  'snippets/hooks-4.mts': { stdout: /exitCode: 2, stderr: 'Say what the task is.'/ },
  'snippets/leading-5.mts': { stdout: /^pong\n$/ },
  'snippets/requests-1.mts': { stdout: /^0\n$/ },
  'snippets/runtimes-1.mts': { stdout: /^Wrote the code\n/ },
  'snippets/runtimes-2.mts': { bot: 'counter', answer: /Create a task called/ },
  'snippets/tasks-1.mts': { led: true, stdout: /^completed\n$/ },
  'snippets/testing-1.mts': { stdout: /pass 1/ },
  'snippets/testing-2.mts': { stdout: /^task_assignment\n$/ },
  'snippets/testing-3.mts': { stdout: /Bash: error\n$/ },
  'snippets/testing-4.mts': { stdout: /^Mail from lint: 3 warnings\n$/ },
  'snippets/testing-5.mts': { stdout: /^Not allowed\n$/ },
  'snippets/testing-6.mts': { stdout: /^Fix the build\n$/ },
  'examples/bot.js': { args: ['root', 'review'], bot: 'syntax-bot', answer: /Check FILE/ },
  'examples/demo.js': { stdout: /6 of 6 tasks completed/ },
  'examples/gate.js': { input: hookInput('TaskCompleted') },
  'examples/lint-bot.js': isClean,
  'examples/mixed-team.js': { args: ['Add slugify'], repository: true, stdout: /The work is on the branch/ },
  'examples/nudge.test.js': { runner: [resolve('node_modules/vitest/vitest.mjs'), 'run'], stdout: /1 passed/ },
  'examples/orchestrator.js': { stdout: /ship completed: ship\(lint\(\),build\(\)\)/ },
  'examples/overwrite-race.js': { stdout: /status: lost[^]*sends it again: \[1, 2, b, a\]/ },
  'examples/task-graph.js': { stdout: /^completed #4 Ship it/m },
};
const PATIENCE = { timeout: 60_000, interval: 100 };

const project = mkdtempSync(join(tmpdir(), 'agent-teams-released-'));
afterAll(() => rmSync(project, { recursive: true, force: true }));

beforeAll(() => {
  const [modules, bin] = ['node_modules', 'bin'].map((name) => join(project, name));
  cpSync(RELEASED, project, { recursive: true });
  writeFileSync(join(project, 'package.json'), '{"type": "module"}');
  const [{ filename }] = JSON.parse(execFileSync('npm', ['pack', '--json', '--pack-destination', project]));
  const installed = join(modules, 'agent-teams-sdk');
  mkdirSync(installed, { recursive: true });
  execFileSync('tar', ['-xzf', join(project, filename), '--strip-components=1', '-C', installed]);
  const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  for (const name of [...Object.keys({ ...dependencies, ...peerDependencies }), '@types/node', 'vitest']) {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(resolve('node_modules', name), join(modules, name));
  }
  // The programs find these stand-ins first, and so never start a real agent.
  mkdirSync(bin);
  for (const name of ['claude', 'codex-acp'])
    symlinkSync(resolve('test/examples/mixed-team-agent.js'), join(bin, name));
  writeFileSync(join(bin, 'npm'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  symlinkSync(process.execPath, join(bin, 'node'));
});

async function run(name) {
  const { bot, led = bot, asked = 'Hello', answer, input, args = [], runner, ...expected } = RUNS[name] ?? {};
  const cwd = scratchFolder();
  const PATH = [join(project, 'bin'), process.env.PATH].join(delimiter);
  const env = { PATH, HOME: cwd, TMPDIR: scratchFolder(), CLAUDE_CONFIG_DIR: join(cwd, 'root'), NO_COLOR: '1' };
  writeFileSync(join(cwd, 'good.js'), '');
  writeFileSync(join(cwd, 'worker.py'), `print('"Create a task called Count."')`);
  if (expected.repository) {
    writeFileSync(join(cwd, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
    for (const words of ['init', 'commit --allow-empty -m Start'])
      execFileSync('git', words.split(' '), { cwd, env, stdio: 'pipe' });
  }
  const store = new TeamStore({ root: env.CLAUDE_CONFIG_DIR });
  const lead = new TeamLead({ store, team: 'review' });
  onTestFinished(() => lead.close());
  if (led) {
    await lead.start();
    await store.updateMember('review', 'team-lead', { cwd });
    if (!bot) await lead.tasks.create({ subject: 'Lint' });
    if (expected.during) await store.addMember('review', { name: 'bot' });
    env.CLAUDE_CODE_TEAM_NAME = 'review';
  }

  const file = join(project, name.replace(/\.mts$/, '.mjs'));
  const code = readFileSync(join(RELEASED, name), 'utf8');
  if (name.endsWith('.mts')) writeFileSync(file, ts.transpile(code, { module: 'ES2022', target: 'ES2022' }));
  const words = runner ? [...runner, '--root', dirname(file)] : [file, ...args];
  const running = promisify(execFile)(process.execPath, words, { cwd, env, timeout: 2 * PATIENCE.timeout });
  const { child } = running;
  onTestFinished(() => void child.kill());
  const ended = running.then((printed) => ({ code: 0, ...printed })).catch((error) => error);
  let stdout = '';
  child.stdout.on('data', (text) => (stdout += text));
  child.stdin.end(input);

  await expected.during?.({ lead, child, output: () => stdout });
  if (bot) {
    await expect.poll(async () => (await store.get('review')).members.at(-1).name, PATIENCE).toBe(bot);
    if (answer) expect(await lead.ask(bot, asked)).toMatch(answer);
    expect(await lead.requestShutdown(bot)).toEqual({ approved: true });
  }
  const { code: exitCode, stderr } = await ended;
  expect(stderr).toMatch(expected.stderr ?? /^$/);
  expect(stdout).toMatch(expected.stdout ?? '');
  expect(exitCode).toBe('code' in expected ? expected.code : 0);
  await expected.check?.({ store });
}

const whole = (names) => names.filter((name) => !(name in BREAKS));

it('the snippets compile, and every name that the manual shows is exported', () => {
  expect(compile(whole(['names.mts', ...namesIn('snippets')]).map((name) => join(project, name))).errors()).toBe('');
});

const started = whole([...namesIn('snippets'), ...namesIn('examples')]).filter((name) => !(name in NOT_STARTED));
it.each(started)('%s runs', (name) => run(name));

it('the changelog names every break', () => {
  const changelog = readFileSync('CHANGELOG.md', 'utf8');
  expect(Object.values(BREAKS).filter((words) => !changelog.includes(words))).toEqual([]);
});
