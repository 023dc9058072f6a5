import { execFile, spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { createTeam, eventually } from '../agents/support/team.js';
import { scratchFolder } from '../support/scratch.js';

const BAD_MODULE = 'import fs from "node:fs"; const x = ;';

function runExample(name, args = [], options = {}) {
  const running = promisify(execFile)(process.execPath, [resolve('examples', name), ...args], options);
  onTestFinished(() => void running.child.kill());
  return running;
}

test('the demo finishes a typed graph through a death and a review that sends work back, and cleans up', async () => {
  const { stdout, stderr } = await runExample('demo.js');
  const feed = stdout.split('\n').map((line) => line.replace(/^ *[\d.]+s +/, '').replace(/ +/g, ' '));
  const linesLike = (pattern) => feed.filter((line) => pattern.test(line));

  expect(stderr).toBe('');
  expect(linesLike(/(plans|completes) #6/)).toEqual([
    "team-lead plans #6 Test the app: check({ part: 'app' }), after #3 and #4",
    'tester completes #6 Test the app → { passed: 20 }',
  ]);
  expect(linesLike(/DIES|completes #4/)).toEqual([
    'frontend DIES in the middle of #4, so the lead starts a new process',
    'frontend completes #4 Build the UI → { features: 3, tests: 12 }',
  ]);
  expect(linesLike(/(submits|SENDS BACK|approves|completes) #3/)).toEqual([
    'backend submits #3 Build the API → { features: 2, tests: 0 }',
    'team-lead SENDS BACK #3 Build the API: It has no tests.',
    'backend submits #3 Build the API → { features: 2, tests: 8 }',
    'team-lead approves #3 Build the API',
    'backend completes #3 Build the API → { features: 2, tests: 8 }',
  ]);
  expect(feed).toContain('tester writes to team-lead: I completed #5 and #6.');
  expect(feed).toContain('6 of 6 tasks completed.');
  expect(existsSync(/are in (.*) until/.exec(stdout)[1])).toBe(false);
});

test('the bot checks files, answers questions and exits when asked', async () => {
  const { root, team, tasks, startLead } = await createTeam();
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'good.js'), 'let a = 1;');
  writeFileSync(join(cwd, 'bad.js'), 'let = = 1;');
  const lead = await startLead();
  await tasks.create({ subject: 'Check good.js' });
  await tasks.create({ subject: 'Check bad.js', maxAttempts: 1 });
  const bot = runExample('bot.js', [root, team], { cwd });

  const [good, bad] = await tasks.waitForAll(['1', '2']);
  expect(good.task.result).toBe('good.js parses');
  expect(bad.task.failure.error).toContain('SyntaxError');
  expect(await lead.ask('syntax-bot', 'What do you do?')).toContain('Check FILE');
  expect(await lead.requestShutdown('syntax-bot')).toEqual({ approved: true });
  expect((await bot).stderr).toBe('');
});

test('the example bot fails a broken ES module in a package with no type', async () => {
  const { root, team, tasks } = await createTeam();
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'a.js'), BAD_MODULE);
  runExample('bot.js', [root, team], { cwd }).catch(() => undefined);
  const { id } = await tasks.create({ subject: 'Check a.js', maxAttempts: 1 });
  expect((await tasks.waitFor(id)).task.failure.error).toContain("SyntaxError: Unexpected token ';'");
});

test("the README's bot lints the file that a message or a task names", async () => {
  const { root, team, tasks, startLead, member } = await createTeam();
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'good.js'), 'let a = 1;');
  writeFileSync(join(cwd, 'bad.js'), 'let = = 1;');
  writeFileSync(join(cwd, 'module.js'), 'import fs from "node:fs";');
  writeFileSync(join(cwd, 'bad-module.js'), BAD_MODULE);
  const lead = await startLead();
  const bot = runExample('lint-bot.js', [], { cwd, env: { CLAUDE_CONFIG_DIR: root, CLAUDE_CODE_TEAM_NAME: team } });
  await eventually(async () => expect((await member('lint-bot')).description).toContain('syntax'));

  expect(await lead.ask('lint-bot', 'bad.js')).toContain('SyntaxError');
  expect(await lead.ask('lint-bot', 'module.js\n')).toBe('module.js is clean');
  expect(await lead.ask('lint-bot', 'bad-module.js')).toMatch(
    /^bad-module\.js:1\n[^]*SyntaxError: Unexpected token ';'/,
  );
  const { id } = await tasks.create({ subject: 'good.js' });
  await lead.tasks.assign(id, 'lint-bot');
  expect((await tasks.waitFor(id)).task.result).toBe('good.js is clean');
  await lead.requestShutdown('lint-bot');
  expect((await bot).stderr).toBe('');
});

test.each([
  ['blocks while a test fails', 'throw new Error("broken")', 2, /"Fix it" is not done while tests fail/],
  ['allows once the tests pass', '', 0, /^$/],
])('the gate %s', (_, source, status, stderr) => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'a.test.js'), source);
  const input = JSON.stringify({ hook_event_name: 'TaskCompleted', task_id: '1', task_subject: 'Fix it', cwd });
  const env = { ...process.env, TMPDIR: scratchFolder() };

  const outcome = spawnSync(process.execPath, ['examples/gate.js'], { input, env, encoding: 'utf8' });
  expect(outcome).toMatchObject({ status, stderr: expect.stringMatching(stderr) });
});
