import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { TaskQueue } from '../../src/index.js';
import { seededRandom } from '../../src/testing/seeded-random.js';
import { inputOf, say, use } from './support/model.js';
import { createSandbox } from './support/sandbox.js';
import { until } from './support/until.js';
import { releases } from './support/versions.js';

const NAMES = ['slugify', 'clamp'];
const REASON = 'src/slugify.js needs a doc comment.';
/** Each run is killed a random time after this many tasks have completed, so that the kills spread on any machine. */
const KILLS_AFTER = [0, 0, 0, 1, 2, 3, 4];
// `OVERNIGHT_SEED=17` kills at the same times again.
const seed = Number(process.env.OVERNIGHT_SEED ?? Math.floor(Math.random() * 1e6));

const codeOf = (name, hasComment) => `${hasComment ? '/** Does it. */\n' : ''}export function ${name}() {}\n`;

/** Plays a coder who documents `slugify` only when told to. A kill can cut a turn anywhere, so each step looks at the last. */
function scriptCoder(model) {
  for (const name of NAMES) {
    const [cue, file_path] = [`Write the function ${name}`, `src/${name}.js`];
    const step = (input) => {
      if (input.includes(cue)) return use('Read', { file_path });
      const { messages } = model.requests.at(-1);
      const lastCall = messages.flatMap(({ content }) => content).findLast(({ type }) => type === 'tool_use');
      if (lastCall.name === 'Write') return say(`\`\`\`json\n{"summary":"Wrote ${name}"}\n\`\`\``);
      return use('Write', {
        file_path,
        content: codeOf(name, name !== 'slugify' || inputOf(messages).includes(REASON)),
      });
    };
    for (let turn = 0; turn < KILLS_AFTER.length + 2; turn++) model.on(cue, ...Array(10).fill(step));
  }
}

describe.each(releases.filter(({ old }) => !old))('examples/overnight.js with Claude Code $version', (release) => {
  test(`is killed at random points, and ends with all the work on one branch (OVERNIGHT_SEED=${seed})`, async () => {
    console.log(`OVERNIGHT_SEED=${seed}`);
    const { cwd, model, store, executable, plainEnv: env } = await createSandbox(release);
    const git = (...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8' });
    git('init', '-q', '-b', 'main');
    git('config', 'user.name', 'Test');
    git('config', 'user.email', 'test@example.com');
    git('commit', '-q', '--allow-empty', '-m', 'Start');
    scriptCoder(model);
    await store.create('night');
    await store.keepHistory('night');
    const tasks = new TaskQueue({ store, team: 'night' });

    let output = '';
    function start() {
      const args = [resolve('examples/overnight.js'), 'night', ...NAMES, '--claude', executable];
      const child = spawn(process.execPath, args, { cwd, env });
      for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
      const exited = once(child, 'exit');
      const kill = () => (child.kill('SIGKILL'), exited);
      onTestFinished(async () => void (await kill()));
      return { kill, hasEnded: () => child.exitCode !== null, exitCode: () => child.exitCode };
    }
    onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail') console.error(output, JSON.stringify(await tasks.list(), null, 1));
    });

    const random = seededRandom(seed);
    const cutIds = [];
    // A task that is running at three deaths is given up as their cause, so one that was cut twice may finish.
    const isSpared = ({ id, status }) => status !== 'completed' && cutIds.filter((cut) => cut === id).length >= 2;
    for (const count of KILLS_AFTER) {
      const before = (await store.history('night')).length;
      const run = start();
      const isDue = async () =>
        (await store.history('night')).length > before &&
        (await tasks.list({ status: 'completed' })).length >= count &&
        !(await tasks.list()).some(isSpared);
      await until(`${count} completed tasks`, async () => run.hasEnded() || isDue());
      await delay(random() * (count === 0 ? 2000 : 400));
      await run.kill();
      expect(run.exitCode() ?? 0).toBe(0);
      cutIds.push(...(await tasks.list({ status: 'in_progress' })).map(({ id }) => id));
    }
    console.log(`The kills cut these tasks short: ${cutIds.join(', ')}`);
    const last = start();
    await until('the last run to end', last.hasEnded);
    expect(last.exitCode()).toBe(0);

    const all = await tasks.list();
    expect(all.map(({ key, status, attempts, result }) => [key, status, attempts, result])).toEqual([
      ['slugify', 'completed', 1, { summary: 'Wrote slugify' }],
      ['src/slugify.js', 'completed', 0, { lines: 2 }],
      ['clamp', 'completed', 0, { summary: 'Wrote clamp' }],
      ['src/clamp.js', 'completed', 0, { lines: 2 }],
      ['the report', 'completed', 0, undefined],
    ]);
    const completions = (await store.history('night')).filter(({ type }) => type === 'task:completed');
    expect(completions.map(({ task }) => task.id).sort()).toEqual(all.map(({ id }) => id));
    await model.hears(REASON);
    expect(all[0].usage.costUsd).toBeGreaterThan(0);

    const { branch } = all.at(-1);
    expect(output).toContain(`The work is on the branch ${branch}\n`);
    for (const name of NAMES) expect(git('show', `${branch}:src/${name}.js`)).toBe(codeOf(name, true));
    expect(git('show', `${branch}:REPORT.md`)).toBe('- src/slugify.js: 2 lines\n- src/clamp.js: 2 lines\n');
    expect(readdirSync(cwd)).toEqual(['.git']);
    expect(git('log', '--format=%s', 'main')).toBe('Start\n');
  });
});

describe.each(releases.filter(({ old }) => !old))('docs/overnight.md with Claude Code $version', (release) => {
  test('the agent carries on after a denied call, and its work reaches the last branch', async () => {
    const { cwd, model, store, executable, plainEnv: env } = await createSandbox(release);
    const git = (...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8' });
    git('init', '-q');
    git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-q', '--allow-empty', '-m', 'Start');
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(resolve('.'), join(cwd, 'node_modules/agent-teams-sdk'));
    symlinkSync(resolve('node_modules/zod'), join(cwd, 'node_modules/zod'));
    const [, program] = /^```js\n(.*?)^```$/ms.exec(readFileSync('docs/overnight.md', 'utf8'));
    const sandboxed = program.replace(
      'headlessClaude({',
      `headlessClaude({ executable: ${JSON.stringify(executable)},`,
    );
    expect(sandboxed).not.toBe(program);
    writeFileSync(join(cwd, 'night.mjs'), sandboxed);
    for (const name of NAMES) {
      const writing = use('Write', { file_path: `${name}.mjs`, content: codeOf(name, true) });
      model.on(`Write ${name}(`, use('Bash', { command: 'node -p 1' }), writing, say('{"summary":"Done"}'));
    }

    const running = promisify(execFile)(process.execPath, ['night.mjs', '--claude'], { cwd, env });
    onTestFinished(() => void running.child.kill());
    const [, branch] = /The work is on (.*)/.exec((await running).stdout);

    for (const name of NAMES) expect(git('show', `${branch}:${name}.mjs`)).toBe(codeOf(name, true));
    const [first] = await new TaskQueue({ store, team: 'night' }).list();
    expect(first).toMatchObject({ attempts: 0, result: { summary: 'Done' }, denials: [{ toolName: 'Bash' }] });
  });
});
