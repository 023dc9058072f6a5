import { realpathSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { identify } from '../../../src/platform/processes/known-process.js';
import { processTreeOf } from '../../../src/platform/processes/process-tree.js';
import { command } from '../../../src/runtimes/command/command-runtime.js';
import { scratchFolder } from '../../support/scratch.js';
import { aliveOf, stubbornFamily } from '../child/support.js';

const TASK = { type: 'task', task: { id: '1', subject: 'Count' }, inputs: { a: 1 }, prompt: 'Do the task' };
const MESSAGE = { type: 'message', message: { from: 'bob', body: 'hé' }, prompt: 'Answer bob' };
const ECHO = 'process.stdin.pipe(process.stdout)';

async function started(source, { args = [], ...options } = {}) {
  const session = await command({ command: process.execPath, args: ['-e', source, ...args], ...options }).start({});
  onTestFinished(() => session.close());
  return { session, take: (turn = TASK, { signal } = new AbortController()) => session.runTurn(turn, { signal }) };
}

test("stdin gets the turn as JSON, and only a task's output is read as JSON", async () => {
  const { take } = await started(ECHO, { output: 'json' });
  expect((await take(TASK)).result).toEqual({ type: 'task', task: TASK.task, inputs: { a: 1 } });
  expect(await take(MESSAGE)).toEqual({ text: JSON.stringify({ type: 'message', message: MESSAGE.message }) });
});

test('under text input stdin gets the prompt, and only the last line break is dropped', async () => {
  const { take } = await started(ECHO, { input: 'text' });
  expect(await take({ ...TASK, prompt: ' a\n' })).toEqual({ text: ' a\n' });
});

test('a program need not read a long input', async () => {
  const { take } = await started('console.log("done")', { input: 'text' });
  expect(await take({ ...TASK, prompt: 'x'.repeat(5e6) })).toEqual({ text: 'done' });
});

test("arguments stay text, and the environment has the caller's changes and no session's marks", async () => {
  for (const name of ['CLAUDECODE', 'CLAUDE_CODE_SESSION_ID', 'KEPT', 'DROPPED']) vi.stubEnv(name, '1');
  onTestFinished(() => void vi.unstubAllEnvs());
  const [cwd, args] = [realpathSync(scratchFolder()), ['$HOME; echo "a" > b', '', '*']];
  const source = `const names = ['CLAUDECODE', 'CLAUDE_CODE_SESSION_ID', 'KEPT', 'DROPPED', 'ADDED'];
    console.log(JSON.stringify([process.argv.slice(1), process.cwd(), names.filter((name) => name in process.env)]))`;
  const { take } = await started(source, { args, cwd, env: { ADDED: '1', DROPPED: undefined }, output: 'json' });
  expect((await take()).result).toEqual([args, cwd, ['KEPT', 'ADDED']]);
});

test.each([
  ['console.log(1); process.exitCode = 2', 'exited with code 2'],
  ['console.log(1); process.kill(process.pid, "SIGKILL")', 'was ended by SIGKILL'],
])('the turn of `%s` fails, and quotes stdout and stderr', async (source, problem) => {
  const { take } = await started(`console.error('a clue'); ${source}`);
  const message = expect.stringContaining(`${problem}. Its stdout ends with:\n1\nIts stderr ends with:\na clue`);
  await expect(take()).rejects.toMatchObject({ code: 'TURN_FAILED', message });
});

test('a program that explains its failure on stdout is quoted', async () => {
  const { take } = await started('console.log("2 tests fail"); process.exitCode = 1');
  await expect(take()).rejects.toThrow(/exited with code 1\. Its stdout ends with:\n2 tests fail$/);
});

test('exit code 75 says that the program cannot work at the moment', async () => {
  const { take } = await started('console.error("No credit"); process.exitCode = 75');
  await expect(take()).rejects.toMatchObject({
    name: 'UnavailableError',
    message: expect.stringMatching(/No credit$/),
  });
});

test.each([
  ['console.log("Done!")', 'printed "Done!" where JSON was expected'],
  ['', 'printed "" where JSON was expected'],
  ['console.log("12345678901234567890")', 'an integer that would be rounded'],
  ['process.stdout.write(Buffer.from([34, 255, 34]))', 'not UTF-8'],
  ['console.log("1" + " ".repeat(5e6))', 'printed more than 4 MiB'],
])('the turn of `%s` fails for good, and says that the work ran', async (source, problem) => {
  const { take } = await started(`console.error('a clue'); ${source}`, { output: 'json' });
  const error = await take().catch((thrown) => thrown);
  expect(error).toMatchObject({ name: 'PermanentError', message: expect.stringContaining(problem) });
  expect(error.message).toMatch(/(did its work|work may have run).*a clue$/s);
});

test.each(['an abort', 'close'])(
  '%s ends all that the turn started, and fails it although the exit code is 0',
  async (how) => {
    const family = stubbornFamily();
    const { session, take } = await started(`process.on('SIGTERM', () => process.exit(0)); ${family.source}`);
    const controller = new AbortController();
    const outcome = take(TASK, controller).catch((thrown) => thrown);
    const processes = await family.started();
    if (how === 'close') await session.close();
    else controller.abort(new Error('Out of time'));
    expect((await outcome).message).toMatch(how === 'close' ? /is closed/ : /Out of time/);
    expect(aliveOf(processes)).toEqual([]);
  },
);

test('what a program leaves behind ends with its turn', async () => {
  const source = `const child = require('child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 120000)'],
    { detached: true, stdio: 'inherit' }); child.unref(); console.log(child.pid)`;
  const { text } = await (await started(source)).take();
  expect(aliveOf([{ pid: Number(text) }])).toEqual([]);
});

test('one guard serves every turn of every session, and ends with the last', async () => {
  const children = async () =>
    aliveOf((await processTreeOf(await identify(process.pid))).slice(1)).map(({ pid }) => pid);
  const [one, other] = [await started(ECHO), await started(ECHO)];
  const guards = await children();
  expect(guards).toHaveLength(1);
  for (const { take } of [one, other, one]) await take();
  await one.session.close();
  expect(await children()).toEqual(guards);
  await other.session.close();
  expect(await children()).toEqual([]);
});

test('wrong options and a missing program are refused before any turn', async () => {
  expect(() => command({ command: 'x', arguments: [] })).toThrow(/arguments/);
  expect(() => command({ command: 'x', output: 'yaml' })).toThrow(/output/);
  await expect(command({ command: 'no-such-program' }).start({})).rejects.toMatchObject({ code: 'SPAWN_FAILED' });
});
