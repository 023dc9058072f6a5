import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { evaluateHook } from '../../src/hooks/index.js';
import { scratchFolder } from '../support/scratch.js';

const payload = (fields) =>
  JSON.stringify({ hook_event_name: 'TaskCompleted', task_id: '1', task_subject: 'Ship', ...fields });
const refuse = () => ({ block: 'no' });

test('only the gate of the event runs, and its block is exit 2 with the reason', async () => {
  const gates = {
    TaskCompleted: async ({ task_subject }) => ({ block: `Test ${task_subject}` }),
    TaskCreated: vi.fn(),
  };
  expect(await evaluateHook(payload(), gates)).toEqual({ exitCode: 2, stderr: 'Test Ship' });
  expect(gates.TaskCreated).not.toHaveBeenCalled();
});

test('a gate that returns nothing allows, as does an event with no gate', async () => {
  expect(await evaluateHook(payload(), { TaskCompleted() {} })).toEqual({ exitCode: 0, stderr: '' });
  expect(await evaluateHook(payload(), { TeammateIdle: refuse })).toEqual({ exitCode: 0, stderr: '' });
});

test('a block with an empty reason still blocks, and says so', async () => {
  const outcome = await evaluateHook(payload(), { TaskCompleted: () => ({ block: ' ' }) });
  expect(outcome).toEqual({ exitCode: 2, stderr: expect.stringContaining('empty reason') });
});

test('a broken payload is an error that does not block', async () => {
  const outcome = await evaluateHook('{', { TaskCompleted: refuse });
  expect(outcome).toEqual({ exitCode: 1, stderr: expect.stringMatching(/not JSON/) });
});

const exitCodes = (gate) =>
  Promise.all(
    ['TaskCompleted', 'TaskCreated', 'TeammateIdle'].map(async (event) => {
      const input = payload({ hook_event_name: event, teammate_name: 'alice' });
      return (await evaluateHook(input, { [event]: gate })).exitCode;
    }),
  );

test.each([
  [false, [2, 2, 2]],
  [{ block: true }, [2, 2, 2]],
  [true, [0, 0, 0]],
  [{ block: false }, [0, 0, 0]],
  ['The tests fail', [2, 1, 1]],
  [{ blocked: 'no' }, [2, 1, 1]],
])('a gate that returns %j gives the exit codes %j', async (verdict, codes) => {
  expect(await exitCodes(() => verdict)).toEqual(codes);
});

test('a throw blocks a completion, and is an error for the other events', async () => {
  expect(await exitCodes(() => Promise.reject(new Error('boom')))).toEqual([2, 1, 1]);
});

test('a gate that only runs a command follows its exit code, and shows what a failing one printed', async () => {
  const outcomeOf = (code) => {
    const args = ['-e', `console.log(1 + 2, 'tests fail'); process.exitCode = ${code}`];
    return evaluateHook(payload(), { TaskCompleted: () => execFileSync(process.execPath, args) });
  };
  expect(await outcomeOf(0)).toEqual({ exitCode: 0, stderr: '' });
  expect(await outcomeOf(1)).toEqual({ exitCode: 2, stderr: expect.stringMatching(/gate failed[^]*\n3 tests fail$/) });
});

function capped() {
  const options = { maxBlocks: 2, stateDir: scratchFolder() };
  const run = async (fields, gate = refuse) =>
    (await evaluateHook(payload(fields), { TaskCompleted: gate, TaskCreated: gate }, options)).exitCode;
  return { run, stateDir: options.stateDir };
}

test('after maxBlocks in a row one passes, and the count starts again', async () => {
  const { run } = capped();
  expect([await run(), await run(), await run(), await run()]).toEqual([2, 2, 0, 2]);
});

test('each task and each session has a count of its own', async () => {
  const { run } = capped();
  await run();
  await run();
  expect([await run({ task_id: '../2' }), await run({ session_id: 'other' }), await run()]).toEqual([2, 2, 0]);
});

test('a refused task that is created again counts as the same one', async () => {
  const { run } = capped();
  const create = (task_id) => run({ hook_event_name: 'TaskCreated', task_id });
  expect([await create('1'), await create('2'), await create('3')]).toEqual([2, 2, 0]);
});

test('a pass clears the count and leaves no file', async () => {
  const { run, stateDir } = capped();
  await run();
  await run();
  await run({}, () => undefined);
  expect(readdirSync(stateDir)).toEqual([]);
  expect(await run()).toBe(2);
});

test('a count that cannot be kept still blocks, with the reason', async () => {
  const outcome = await evaluateHook(
    payload(),
    { TaskCompleted: refuse },
    { maxBlocks: 1, stateDir: '/dev/null/counts' },
  );
  expect(outcome).toEqual({ exitCode: 2, stderr: expect.stringMatching(/^no\nCould not count/) });
});
