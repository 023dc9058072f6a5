import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { headlessClaude } from '../../../src/runtimes/index.js';
import { createTeam, eventually, isRunning } from '../../agents/support/team.js';
import { scratchFolder } from '../../support/scratch.js';
import { startBareSession } from './bare-session.js';

function fakeClaude(options = {}) {
  const cwd = scratchFolder();
  const executable = join(cwd, 'fake.mjs');
  const source = `#!${process.execPath}\nimport ${JSON.stringify(new URL('fake-claude.js', import.meta.url).href)};\n`;
  writeFileSync(executable, source, { mode: 0o755 });
  return {
    cwd,
    start: (host?) =>
      startBareSession(headlessClaude({ executable, cwd, ...options }), { root: cwd, team: 'review', ...host }),
    started: () => JSON.parse(readFileSync(join(cwd, 'started'), 'utf8')),
  };
}
const failure = (code, message) => ({ code, message: expect.stringMatching(message) });

test.each([
  [{ planModeRequierd: true }, /planModeRequierd/],
  [{ args: ['--output-format=text'] }, /--output-format/],
  [{ args: ['--bare'] }, /--bare/],
  [{ args: ['--settings', '{}'] }, /settings/],
  [{ planModeRequired: true, permissionMode: 'bypassPermissions' }, /cannot follow a required plan/],
  [{ model: '--help' }, /model/],
])('the options %j are refused before anything starts', (options, message) => {
  expect(() => headlessClaude(options)).toThrow(expect.objectContaining(failure('INVALID_INPUT', message)));
});

test('a missing program is named, with the cure', async () => {
  const { start } = fakeClaude({ executable: join(scratchFolder(), 'absent') });
  await expect(start()).rejects.toMatchObject(failure('SPAWN_FAILED', /absent.*Install Claude Code/));
});

test.each([
  ['die', /fake\.mjs.*code 3[^]*Out of luck/],
  ['rubbish', /fake\.mjs.*Welcome to something else/],
])('a start that goes wrong (%s) gives the cause and leaves no process', async (FAKE_START, message) => {
  const { start, started } = fakeClaude({ env: { FAKE_START } });
  await expect(start()).rejects.toMatchObject(failure('SPAWN_FAILED', message));
  expect(isRunning(started().pid)).toBe(false);
});

test('a program that hangs at its start is ended when the teammate closes', async () => {
  const { start, started } = fakeClaude({ env: { FAKE_START: 'hang' } });
  const closing = new AbortController();
  const starting = start({ signal: closing.signal });
  const { pid } = await eventually(started);
  closing.abort(new Error('Closed'));
  await expect(starting).rejects.toThrow('Closed');
  expect(isRunning(pid)).toBe(false);
});

test.each([
  ['die', /code 3[^]*Out of luck/],
  ['bad result', /"result" line that is not valid/],
])('a turn that breaks the session (%s) fails with the cause', async (prompt, message) => {
  const { session, turn } = await fakeClaude().start();
  await expect(turn(prompt)).rejects.toMatchObject(failure('TURN_FAILED', message));
  expect(session.hasEnded).toBe(true);
});

test('a turn that fails, is refused or is cut short is no success, and the session goes on', async () => {
  const { turn } = await fakeClaude().start();
  for (const [fields, message] of [
    [{ is_error: true, result: 'API Error: 529' }, /API Error: 529/],
    [{ subtype: 'error_max_turns', result: '' }, /error_max_turns/],
    [{ stop_reason: 'refusal' }, /refused/],
    [{ stop_reason: 'max_tokens' }, /cut short/],
    [{ terminal_reason: 'aborted_tools' }, /aborted_tools/],
    [{ num_turns: 0 }, /never asked/],
    [{ result: '' }, /without a word/],
  ]) {
    await expect(turn(JSON.stringify(fields))).rejects.toMatchObject(failure('TURN_FAILED', message));
  }
  expect(await turn('Go on')).toBe('Done');
});

/** A prompt that makes the fake print these lines, and then this result. */
const printing = (lines, result = {}) => JSON.stringify({ lines, ...result });
const said = (...content) => ({ type: 'assistant', message: { content } });
const words = (text) => said({ type: 'text', text });
const call = (name) => said({ type: 'tool_use', name });
const event = (subtype, fields) => ({ type: 'system', subtype, ...fields });

test("trouble of the account or the service is the worker's, with the end of a limit where that is known", async () => {
  const { turn } = await fakeClaude().start();
  const failWith = (error, ...before) =>
    turn(printing([...before, { type: 'assistant', error }], { is_error: true, result: 'No' })).catch(
      (thrown) => thrown,
    );
  for (const kind of ['rate_limit', 'billing_error', 'overloaded', 'server_error', 'authentication_failed']) {
    expect(await failWith(kind)).toMatchObject({ name: 'UnavailableError', retryAt: undefined });
  }
  expect((await failWith('server_error')).isServerFault).toBe(true);
  expect((await failWith('rate_limit')).isServerFault).toBeUndefined();
  expect((await failWith('authentication_failed')).message).toMatch(/is not signed in[^]*ANTHROPIC_API_KEY/);
  expect(await failWith('invalid_request')).toMatchObject({ code: 'TURN_FAILED' });
  const limit = (status) => ({ type: 'rate_limit_event', rate_limit_info: { status, resetsAt: 4e9 } });
  expect((await failWith('rate_limit', limit('rejected'))).retryAt).toBe(4e12);
  expect((await failWith('billing_error')).retryAt).toBeUndefined();
  expect((await failWith('rate_limit', limit('allowed_warning'))).retryAt).toBeUndefined();
});

test('the answer is the last words, or all the words if the model stops after a call', async () => {
  const { turn } = await fakeClaude().start();
  const start = [words('One'), call('Read'), words('Two'), words('Three')];
  expect(await turn(printing(start, { result: 'Three' }))).toBe('Two\n\nThree');
  expect(await turn(printing([...start, call('Read')], { result: '' }))).toBe('One\n\nTwo\n\nThree');
  expect(await turn(printing([call('SendMessage')], { result: '' }))).toBe('');
});

test('a turn with a subagent ends when Claude Code is idle', async () => {
  const { turn } = await fakeClaude().start();
  const result = (text) => ({ type: 'result', subtype: 'success', is_error: false, result: text });
  const state = (state) => event('session_state_changed', { state });
  const job = { task_id: 'a', task_type: 'local_agent' };
  const lines = [state('running'), event('task_started', job), event('task_notification', job), result('It is on it')];
  expect(await turn(printing([...lines, result('Seven'), state('idle')]))).toBe('Seven');
});

test('a conversation that has grown too long is ended', async () => {
  const { session, turn } = await fakeClaude().start();
  const result = { is_error: true, result: 'Prompt is too long', terminal_reason: 'prompt_too_long' };
  await expect(turn(printing([], result))).rejects.toMatchObject(failure('TURN_FAILED', /too long/));
  expect(session.hasEnded).toBe(true);
});

test('a program that ignores an interrupt is ended', async () => {
  const { start, started, cwd } = fakeClaude();
  const { session, turn } = await start();
  const interrupt = new AbortController();
  const running = turn('hang', { signal: interrupt.signal });
  await eventually(() => expect(existsSync(join(cwd, 'hanging'))).toBe(true));
  interrupt.abort(new Error('Stop'));
  await expect(running).rejects.toThrow('Stop');
  expect([session.hasEnded, isRunning(started().pid)]).toEqual([true, false]);
});

test('the end of a turn that Claude Code began by itself is not taken for the answer', async () => {
  const { turn } = await fakeClaude().start();
  expect(await turn('late')).toBe('Done');
});

test('cumulative totals are reported once, with cached tokens, also for a turn that failed', async () => {
  const { turn, usage } = await fakeClaude().start();
  const totals = (times) => ({
    total_cost_usd: times / 4,
    modelUsage: { a: { inputTokens: times, cacheReadInputTokens: times * 10 }, b: { outputTokens: times * 2 } },
  });
  await turn(JSON.stringify(totals(1)));
  await turn('No totals');
  await expect(turn(JSON.stringify({ ...totals(3), is_error: true }))).rejects.toThrow();
  expect(usage).toEqual([
    { inputTokens: 11, outputTokens: 2, costUsd: 0.25 },
    { inputTokens: 0, outputTokens: 0, costUsd: 0 },
    { inputTokens: 22, outputTokens: 4, costUsd: 0.5 },
  ]);
});

test("a tool call runs with the lead's input in place of its own", async () => {
  const updatedInput = { command: 'ls -l' };
  const { turn } = await fakeClaude().start({ requestPermission: async () => ({ approved: true, updatedInput }) });
  expect(JSON.parse(await turn('ask'))).toEqual({ behavior: 'allow', updatedInput });
});

test('a required plan comes before any other mode', async () => {
  const { start, started } = fakeClaude({ planModeRequired: true, permissionMode: 'acceptEdits' });
  await start();
  expect(started().args.join(' ')).toContain('--permission-mode plan');
  expect(started().args).not.toContain('acceptEdits');
});

test('a spawn that finds no tmux points to headlessClaude()', async () => {
  const lead = await (await createTeam()).startLead();
  vi.stubEnv('PATH', scratchFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(lead.spawn({ name: 'alice' })).rejects.toMatchObject(failure('SPAWN_FAILED', /tmux.*headlessClaude/));
});
