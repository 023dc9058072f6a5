import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../agents/support/team.js';
import { scratchFolder } from '../support/scratch.js';

const page = readFileSync('docs/session.md', 'utf8');
const blocks = Array.from(page.matchAll(/^```\w+\n(.*?)^```$/gms), ([, code]) => code);
const blockWith = (text) => blocks.find((code) => code.includes(text));

function createProject(files) {
  const home = scratchFolder();
  const cwd = join(home, 'project');
  mkdirSync(join(cwd, 'node_modules'), { recursive: true });
  symlinkSync(resolve('.'), join(cwd, 'node_modules/agent-teams-sdk'));
  for (const [name, text] of Object.entries<string>(files)) writeFileSync(join(cwd, name), text);
  const options = { cwd, env: { PATH: process.env.PATH, HOME: home, TMPDIR: home }, encoding: 'utf8' } as const;
  function run(line) {
    const words = line.replace('npx agent-teams-sdk ', '').split(' ');
    const { status, stdout, stderr } = spawnSync(process.execPath, [resolve('dist/cli/bin.js'), ...words], options);
    expect(status, stderr).toBe(0);
    return stdout;
  }
  return { options, run };
}

test("the guide's bot answers a message, does a task and ends with its team, with no Claude Code", async () => {
  const { options, run } = createProject({ 'todo-bot.mjs': blocks[0], 'app.js': 'let a;\n// TODO: handle errors\n' });
  const [create, start] = blockWith('team create').split('\n');
  const [send, read, add, assign, show, remove] = blockWith('team delete').split('\n');
  run(create);
  const bot = spawn('env', start.split(' '), options);
  onTestFinished(() => void bot.kill());
  const exited = once(bot, 'exit');
  await eventually(() => expect(run('status --team trial')).toContain('todo-bot'));

  run(send);
  expect(run(read)).toContain("Lists a file's TODOs.");
  run('send todo-bot app.js --team trial');
  expect(run(read)).toMatch(/^[^\n]*todo-bot\n[^\n]*TODO: handle errors\n$/);
  run('send todo-bot missing.js --team trial');
  expect(run(`${read} --timeout 30s`)).toMatch(/I gave up[^]*ENOENT[^]*missing\.js/);
  run(add);
  run(assign);
  run('task wait 1 --team trial');
  expect(run(show)).toContain("Lists a file's TODOs.");
  run(remove);
  expect(await exited).toEqual([0, null]);
});

test.each([
  [0, { status: 0 }],
  [1, { status: 2, stderr: expect.stringContaining('what the tests printed') }],
])("the guide's gate follows tests that exit with %i", (code, outcome) => {
  const { options } = createProject({
    'gate.mjs': blockWith('runHook'),
    'package.json': JSON.stringify({ scripts: { test: 'node tests.js' } }),
    'tests.js': `console.log('what the tests printed'); process.exitCode = ${code};`,
  });
  const [{ command }] = JSON.parse(blockWith('"hooks"')).hooks.TaskCompleted[0].hooks;
  const env = { ...options.env, CLAUDE_PROJECT_DIR: options.cwd, npm_config_update_notifier: 'false' };
  const input = JSON.stringify({ hook_event_name: 'TaskCompleted', task_id: '1', task_subject: 'Fix it' });
  expect(spawnSync(command, { ...options, cwd: env.HOME, env, input, shell: true })).toMatchObject(outcome);
});
