import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { processesWithVariable } from '../../../src/platform/processes/process-tree.js';
import { FAKE_AGENT } from '../../runtimes/acp/start-agent.js';
import { aliveOf, PATIENT, stubbornFamily } from '../../runtimes/child/support.js';
import { scratchFolder } from '../../support/scratch.js';
import { emptyRoot, reviewTeam } from '../support.js';

async function running(world, options, source, { args = [], env } = {}) {
  const run = world.start(['run', '--as', 'bot', ...options, '--', process.execPath, '-e', source, ...args], { env });
  onTestFinished(async () => {
    run.interrupt();
    await run.ended;
  });
  await run.stderr.shows('bot');
  return run;
}

test.each([
  ['run -- node', 'Name the teammate with --as'],
  ['run --as bot', 'Name a program'],
  ['run --as bot node work.js --json', 'Put "--" before the program'],
  ['run --as bot --claude -- node', 'not both'],
  ['run --as bot --claude --acp', 'not both'],
  ['run --as bot --acp --output json -- node', 'not both'],
  ['run --as bot --permission-mode plan -- node', 'goes with --claude or --acp'],
  ['run --as bot --model opus -- node', 'goes with --claude'],
  ['run --as bot --auth-method key -- node', 'goes with --acp'],
  ['run --as bot --claim * -- node', 'needs a regular expression'],
  ['run --as bot --input yaml -- node', 'one of json, text'],
])('%s is wrong usage', async (argv, hint) => {
  expect(await emptyRoot().json(argv)).toMatchObject({ exit: 2, message: expect.stringContaining(hint) });
});

test('run claims only what matches, passes the arguments on as they are, and leaves at Ctrl-C', async () => {
  const world = await reviewTeam();
  for (const subject of ['Ship it', 'Lint it']) await world.tasks.create({ subject });
  const args = ['', 'a b', '--json', '--help'];
  const source = 'console.log(JSON.stringify(process.argv.slice(1)))';
  const run = await running(world, ['--claim', '^Lint', '--output', 'json', '--json'], source, { args });
  await expect.poll(() => world.tasks.list(), PATIENT).toMatchObject([{ status: 'pending' }, { result: args }]);
  run.interrupt();
  const { code, stdout } = await run.ended;
  expect([code, JSON.parse(stdout)]).toEqual([0, { team: 'review', name: 'bot', closeReason: 'closed' }]);
  expect((await world.store.get('review')).members.map(({ name }) => name)).not.toContain('bot');
});

test('run passes on the stderr of a program that succeeds, without its control characters', async () => {
  const world = await reviewTeam();
  await world.tasks.create({ subject: 'Lint' });
  const run = await running(world, ['--claim', '.'], 'process.stderr.write("3 files skipped\\n\\x1b[2Jlast")');
  await run.stderr.shows('Task 1: done');
  expect(run.stderr.text).toMatch(/\n3 files skipped\n.*last\nTask 1: done/);
  expect(run.stderr.text).not.toContain('\x1b');
});

test('run joins the team that a session names for its bots', async () => {
  const world = await reviewTeam();
  await world.store.create('other');
  const run = await running(world, [], '', { env: { CLAUDE_CODE_TEAM_NAME: 'other' } });
  expect(run.stderr.text).toContain('bot has joined other');
});

test('Ctrl-C in a task ends all that the program started, and frees the task', async () => {
  const [world, family] = [await reviewTeam(), stubbornFamily()];
  await world.tasks.create({ subject: 'Hang' });
  const run = await running(world, ['--claim', '.'], family.source);
  const processes = await family.started();
  run.interrupt();
  expect((await run.ended).code).toBe(0);
  expect(aliveOf(processes)).toEqual([]);
  expect(await world.tasks.list()).toMatchObject([{ status: 'pending', attempts: 0 }]);
});

test.each([[[]], [['--acp']]])(
  'a missing program fails run %j before it takes a task or stays on the roster',
  async (flags) => {
    const { json, store, tasks } = await reviewTeam();
    await tasks.create({ subject: 'Lint' });
    expect(await json(['run', '--as', 'bot', '--claim', '.', ...flags, '--', 'no-such-program'])).toEqual({
      exit: 1,
      code: 'SPAWN_FAILED',
      message: expect.stringContaining('"no-such-program"'),
    });
    expect(await tasks.list()).toMatchObject([{ status: 'pending', attempts: 0 }]);
    expect((await store.get('review')).members.map(({ name }) => name)).not.toContain('bot');
  },
);

test('a task that is put off by exit code 75 is not logged as failed', async () => {
  const world = await reviewTeam();
  await world.tasks.create({ subject: 'Later' });
  const run = await running(world, ['--claim', '.'], 'process.exit(75)');
  await run.stderr.shows('Task 1: put off.');
  expect(await world.tasks.get('1')).toMatchObject({ failed: false });
});

test.each([
  ['awaits approval.', { approval: 'after' }, 'console.log("Shipped")'],
  ['failed.', { resultSchema: { type: 'object' } }, 'console.log("No object")'],
  ['failed. Task 1 ran for longer', { timeLimitMs: 100, maxAttempts: 1 }, 'setInterval(() => {}, 1000)'],
])('the log says what became of the task, and not how its turn ended: %s', async (outcome, fields, source) => {
  const world = await reviewTeam();
  await world.tasks.create({ subject: 'Ship', ...fields });
  const run = await running(world, ['--claim', '.'], source);
  await run.stderr.shows(`Task 1: ${outcome}`);
  expect(run.stderr.text).not.toContain('done');
});

test('an agent that is run again goes on in its conversation', async () => {
  const [world, log] = [await reviewTeam(), join(scratchFolder(), 'log.jsonl')];
  const script = JSON.stringify({ loadSession: true, turns: [[{ say: 'Linted' }]], log });
  for (const subject of ['Lint', 'Lint again']) {
    const { id } = await world.tasks.create({ subject });
    const run = world.start([
      'run',
      '--as',
      'bot',
      '--claim',
      '.',
      '--acp',
      '--',
      process.execPath,
      FAKE_AGENT,
      script,
    ]);
    await run.stderr.shows(`Task ${id}: done`).finally(() => run.interrupt());
    await run.ended;
  }
  const received = readFileSync(log, 'utf8');
  expect(received.match(/session\/(new|load)/g)).toEqual(['session/new', 'session/load']);
  expect(received).not.toContain('could not be continued');
});

test('a time limit ends the program and what it started, and counts as a failure', async () => {
  const [world, mark] = [await reviewTeam(), scratchFolder()];
  vi.stubEnv('TEST_MARK', mark);
  onTestFinished(() => void vi.unstubAllEnvs());
  await world.tasks.create({ subject: 'Hang', timeLimitMs: 2000, maxAttempts: 1 });
  await running(world, ['--claim', '.'], stubbornFamily().source);
  await expect.poll(() => world.tasks.list(), PATIENT).toMatchObject([{ failed: true }]);
  await expect.poll(() => processesWithVariable('TEST_MARK', mark), PATIENT).toEqual([]);
});

test.each([
  [['--claude', '--permission-mode', 'acceptEdits'], /--permission-mode acceptEdits/],
  [['--claude', '--model', 'haiku'], /"claude" exited with code 3[^]*--model haiku.*stream-json/],
  [['--acp', '--', 'claude', 'serve'], /"claude" exited with code 3[^]*serve/],
])('run %j starts that kind of agent, and fails with its stderr if it dies', async (flags, message) => {
  const folder = scratchFolder();
  const source = `#!${process.execPath}\nconsole.error(process.argv.slice(2).join(' ').replace(/\\S{60,}|\\n/g, '')); process.exitCode = 3;`;
  writeFileSync(join(folder, 'claude'), source, { mode: 0o755 });
  vi.stubEnv('PATH', folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  const outcome = await (await reviewTeam()).json(['run', '--as', 'bot', ...flags]);
  expect(outcome).toEqual({ exit: 1, code: 'SPAWN_FAILED', message: expect.stringMatching(message) });
});

test('the command loads no runtime and no optional package until one is asked for', () => {
  const files = new Set([resolve('dist/cli/bin.js')]);
  let loaded = '';
  for (const file of files) {
    const text = readFileSync(file, 'utf8');
    loaded += text;
    for (const [, name] of text.matchAll(/(?:from|^import) "(\.[^"]+)"/gm)) files.add(resolve(dirname(file), name));
  }
  // The bundler heads each module with its path.
  expect(loaded).toContain('// src/teams/team-store.ts');
  // `prune` runs git, which it looks up as a runtime's program is looked up.
  expect(
    loaded.match(
      /^\/\/ src\/runtimes\/(acp|headless|command|child)\/(?!find-command).*|from "@(agentclient|modelcontext).*/gm,
    ),
  ).toBeNull();
});
