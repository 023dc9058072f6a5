import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { headlessClaude } from '../../src/runtimes/index.js';
import { latch } from '../agents/support/team.js';
import { startBareSession } from '../runtimes/headless/bare-session.js';
import { inputOf, refuse, say, sayAndUse, use } from './support/model.js';
import { createSandbox } from './support/sandbox.js';
import { toolsOf } from './support/tools.js';
import { until } from './support/until.js';
import { releases } from './support/versions.js';

describe.each(releases.filter(({ old }) => !old))('Claude Code $version with bad habits', (release) => {
  const { tell, touch } = toolsOf(release);

  async function prepare({ settings, env, ...options } = {}) {
    const sandbox = await createSandbox(release, { settings });
    const { executable, cwd, root } = sandbox;
    const problems = [];
    const lead = await sandbox.startLead({ onProblem: (problem) => void problems.push(problem) });
    const runtime = headlessClaude({ executable, cwd, env: { ...sandbox.env, ...env }, ...options });
    const host = { root, team: lead.team, requestPermission: async () => ({ approved: true }) };
    return {
      ...{ ...sandbox, lead, problems },
      startAlice: (more?) => sandbox.startBot({ team: lead.team, name: 'alice', runtime, ...more }),
      startSession: () => startBareSession(runtime, host),
      async run(subject) {
        const { id } = await lead.tasks.create({ subject });
        await lead.tasks.assign(id, 'alice');
        return lead.tasks.waitFor(id);
      },
    };
  }
  const inBackground = { env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: undefined } };
  const completed = (result) => ({ outcome: 'completed', task: { result } });

  test('delegating: by default a subagent and a command both end before the model goes on', async () => {
    const { model, startAlice, run } = await prepare();
    await startAlice();
    const subagent = use('Agent', { description: 'Count', prompt: 'Look at the files' });
    const command = use('Bash', { command: 'sleep 1', run_in_background: true });
    const script = model.on('Count the files', subagent, command, say('Seven files'));
    model.on('Look at the files', say('I saw seven'));
    expect(await run('Count the files')).toMatchObject(completed('Seven files'));
    const [report, output] = await script.results(2);
    expect(report).toContain('I saw seven');
    expect(output).not.toMatch(/running in (the )?background/i);
  });

  test("delegating in the background: the result is what the model says once it has its subagent's answer", async () => {
    const { model, startAlice, run } = await prepare(inBackground);
    await startAlice();
    const delegate = (prompt) => use('Agent', { description: 'Count', prompt });

    const promised = latch();
    model.on('Count the files', delegate('Look at the files'), () => (promised.open(), say('My helper is on it')));
    model.on('Look at the files', () => promised.then(() => use('Bash', { command: 'sleep 1' })), say('I saw seven'));
    model.on('I saw seven', say('Seven files'));
    expect(await run('Count the files')).toMatchObject(completed('Seven files'));

    // This subagent ends while the model writes, so the model has yet to hear of it when no subagent runs any more.
    const answered = latch();
    const slowly = () => answered.then(() => new Promise((resolve) => setTimeout(resolve, 500, say('It is on it'))));
    model.on('Count the folders', delegate('Look at the folders'), slowly);
    model.on('Look at the folders', () => (answered.open(), say('I saw two')));
    model.on('I saw two', say('Two folders'));
    expect(await run('Count the folders')).toMatchObject(completed('Two folders'));
  });

  test('silent: what the model said before its last call is the result, and no words are no success', async () => {
    const { model, startAlice, run, lead } = await prepare();
    await startAlice();
    const nudge = 'no visible output';
    model.on('Name the port', sayAndUse('It is 8080', 'TaskList', {}), say(''));
    model.on(nudge, say(''));
    expect(await run('Name the port')).toMatchObject(completed('It is 8080'));

    model.on('Name the host', sayAndUse('It is db1', 'TaskList', {}), say(''));
    model.on(nudge, say('That is all'));
    expect(await run('Name the host')).toMatchObject(completed('It is db1\n\nThat is all'));

    model.on('Name the user', use('TaskList', {}), say(''));
    model.on(nudge, say(''));
    await expect(lead.ask('alice', 'Name the user')).rejects.toThrow('without a word');
  });

  test('out of credit: no attempt is counted, the lead is told once, and the work goes on afterwards', async () => {
    const { model, startAlice, run, problems } = await prepare();
    await startAlice({ retryDelayMs: 10 });
    let refusals = 0;
    const noCredit = () => (refusals++, refuse('Your credit balance is too low to access the Anthropic API.'));
    // That is more refusals than a task has attempts.
    for (let count = 0; count < 5; count++) model.on('Sum it up', noCredit);
    model.on('Sum it up', say('It is 12'));
    expect(await run('Sum it up')).toMatchObject(completed('It is 12'));
    expect(refusals).toBe(5);
    expect(problems).toMatchObject([{ type: 'unavailable', reason: expect.stringContaining('Credit balance') }]);
  });

  test("a rate limit, an overload, a bad key, a wrong model and a lost connection are the worker's trouble", async () => {
    const { model, startSession } = await prepare({ env: { CLAUDE_CODE_MAX_RETRIES: '0' } });
    const { turn } = await startSession();
    const errors = {
      429: 'rate_limit_error',
      529: 'overloaded_error',
      401: 'authentication_error',
      403: 'permission_error',
      404: 'not_found_error',
    };
    for (const [status, type] of Object.entries(errors).reverse()) {
      model.on(`Meet ${status}`, refuse('Not now', { status: Number(status), type }));
    }
    // A refused prompt stays in the conversation, so the script of the latest prompt has to come first.
    for (const status of Object.keys(errors)) {
      await expect(turn(`Meet ${status}`), status).rejects.toMatchObject({ name: 'UnavailableError' });
    }
    model.close();
    await expect(turn('Anyone there?')).rejects.toMatchObject({ name: 'UnavailableError' });
  });

  test('after "Prompt is too long", the next turn has a new conversation', async () => {
    const { model, startAlice, lead } = await prepare();
    await startAlice();
    model.on('A long story', refuse('prompt is too long: 300000 tokens > 200000 maximum'));
    await expect(lead.ask('alice', 'A long story')).rejects.toThrow('Prompt is too long');
    model.on('A short one', say('The end'));
    expect(await lead.ask('alice', 'A short one')).toBe('The end');
    expect(inputOf(model.requests.at(-1).messages)).not.toContain('A long story');
  });

  test('a call that a rule or the mode denies with nobody asked fails the task at once', async () => {
    const settings = { permissions: { deny: ['Bash(rm:*)'] } };
    const { model, startAlice, run } = await prepare({ settings, permissionMode: 'dontAsk' });
    await startAlice();
    const calls = { 'Remove it': use('Bash', { command: 'rm file' }), 'Make it': touch('file') };
    for (const [subject, call] of Object.entries(calls)) {
      model.on(subject, call, say('I could not'));
      expect(await run(subject)).toMatchObject({
        outcome: 'failed',
        task: { failure: { error: expect.stringMatching(/denied "Bash".*--permission-mode.*I could not/) } },
      });
    }
    expect(model.requests).toHaveLength(4);
  });

  test("a prompt that is interrupted while it waits behind Claude Code's own turn never runs", async () => {
    const { model, startSession, cwd } = await prepare(inBackground);
    const { turn, session } = await startSession();
    const [woken, answer] = [latch(), latch()];
    model.on('Start it', use('Bash', { command: 'sleep 1', run_in_background: true }), say('It runs'));
    model.on('<task-notification>', () => (woken.open(), answer));
    model.on('Make a file', touch('late'));
    await turn('Start it');
    await woken;
    await expect(turn('Make a file', { signal: AbortSignal.timeout(1000) })).rejects.toThrow();
    answer.open(say('It has ended'));

    model.on('Still there?', say('Yes'));
    expect(await turn('Still there?')).toBe('Yes');
    expect(JSON.stringify(model.requests)).not.toContain('Make a file');
    expect([readdirSync(cwd), session.hasEnded]).toEqual([[], false]);
  });

  test.each(['with no terminal', 'in tmux'])('a settings file does not cut off a teammate %s', async (where) => {
    const env = {
      CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: '0',
      CLAUDE_CODE_TASK_LIST_ID: 'another-list',
      CLAUDE_CODE_ENABLE_TODO_TOOLS: '0',
      CLAUDE_CODE_SIMPLE: '1',
    };
    const { model, startAlice, spawn, lead } = await prepare({ settings: { env }, env: { ANTHROPIC_LOG: 'debug' } });
    await (where === 'in tmux' ? spawn(lead) : startAlice());
    model.on('Note it', use('TaskCreate', { subject: 'A note', description: 'To do' }), tell('team-lead', 'Noted'));
    expect(await lead.ask('alice', 'Note it', { timeoutMs: 30_000 })).toBe('Noted');
    await until('the task', async () => (await lead.tasks.list()).some(({ subject }) => subject === 'A note'));
  });
});
