import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, it, vi } from 'vitest';
import { acp } from '../../../src/runtimes/index.js';
import { createTeam, eventually, isRunning } from '../../agents/support/team.js';
import { scratchFolder } from '../../support/scratch.js';
import { FAKE_AGENT, fakeAgent, startAgent, toolCall, toolDone } from './start-agent.js';

const until = (probe) => vi.waitUntil(probe, { timeout: 20_000 });
const chunk = (text, fields) => ({
  update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text }, ...fields },
});

describe('starting an ACP agent', () => {
  it("gives it the team's hosted server, under another name for each session", async () => {
    const agents = await Promise.all([startAgent(), startAgent()]);
    const [first, second] = agents.map((agent) => agent.received('session/new')[0]);
    expect(first.cwd).toBe(agents[0].host.root);
    expect(first.mcpServers[0].args).toEqual(expect.arrayContaining(['mcp', '--hosted', '--as=coder']));
    expect(first.mcpServers[0].name).not.toBe(second.mcpServers[0].name);
  });

  it.each([
    ['signed-out', /is not signed in: "Authentication required.*No key is set.*Sign in.*"API key"/s],
    ['die', /exited with code 2.*stderr of die/s],
    ['version', /speaks version 99 of ACP/],
  ])('names the program and ends it when its start fails: %s', async (start, message) => {
    const { runtime, host, logged } = fakeAgent({ start });
    const error = await runtime.start(host).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'SPAWN_FAILED', message: expect.stringMatching(message) });
    expect(error.message).toContain(JSON.stringify(process.execPath));
    expect(isRunning(logged('pid'))).toBe(false);
  });

  it('gives up on an agent that hangs', async () => {
    const { runtime, host } = fakeAgent({ start: 'hang' }, { startTimeoutMs: 200 });
    await expect(runtime.start(host)).rejects.toThrow(/did not answer within 0.2 s/);
  });

  it('gives up and ends the agent when the teammate closes', async () => {
    const { runtime, host, closing, logged } = fakeAgent({ start: 'hang' });
    const starting = runtime.start(host).catch((thrown) => thrown);
    const pid = await until(() => logged('pid'));
    closing.abort(new Error('closed'));
    expect(await starting).toBe(closing.signal.reason);
    expect(isRunning(pid)).toBe(false);
  });

  it('names a program that is missing', async () => {
    const { runtime, host } = fakeAgent({}, { command: './no-agent' });
    await expect(runtime.start(host)).rejects.toThrow(/Cannot start ".\/no-agent"/);
  });

  it.each([[undefined], [{}], [{ command: '' }], [{ command: 'a', args: '--acp' }], [{ command: 'a', arg: [] }]])(
    'refuses the options %j',
    (options) => {
      expect(() => acp(options)).toThrow(/Invalid options of acp\(\)/);
    },
  );

  it('works from CommonJS', async () => {
    const root = scratchFolder();
    const args = [FAKE_AGENT, JSON.stringify({ turns: [[{ say: 'Hello.' }]], log: `${root}/log` })];
    const program = `
      const { signal } = new AbortController();
      require('agent-teams-sdk/runtimes')
        .acp({ command: process.execPath, args: ${JSON.stringify(args)} })
        .start({ root: ${JSON.stringify(root)}, team: 'review', name: 'coder', signal })
        .then(async (session) => {
          console.log((await session.runTurn({ type: 'message', prompt: 'Go.' }, { signal })).text);
          await session.close();
        });`;
    const cwd = fileURLToPath(new URL('../../..', import.meta.url));
    const { stdout, stderr } = await promisify(execFile)(process.execPath, ['-e', program], { cwd });
    expect({ stdout, stderr }).toEqual({ stdout: 'Hello.\n', stderr: '' });
  });
});

describe('a turn of an ACP agent', () => {
  it('gives the last words, and not what came before a tool call, another message or a retry', async () => {
    const { turn } = await startAgent(
      [{ say: 'Let me look.' }, toolCall(), toolDone(), { say: 'It is ' }, { say: '42.' }],
      [chunk('One', { messageId: 'a' }), chunk('Tw', { messageId: 'b' }), chunk('o', { messageId: 'b' })],
      [chunk('Half an'), chunk('Whole', { _meta: { reset: true } }), chunk('[MODE_UPDATE] yolo')],
    );
    expect([await turn(), await turn(), await turn()]).toEqual([
      { text: 'It is 42.' },
      { text: 'Two' },
      { text: 'Whole' },
    ]);
  });

  it('never lets mail start the prompt, where it would run as a command', async () => {
    const { turn, received } = await startAgent([{ say: 'a' }], [{ say: 'b' }]);
    await turn({ prompt: '/logout' });
    await turn({ prompt: '/logout' });
    const block = { type: 'text', text: expect.stringMatching(/^\w.*\/logout\n\n$/s) };
    expect(received('session/prompt').map(({ prompt }) => prompt[0])).toEqual([block, block]);
  });

  const systemError = {
    sessionUpdate: 'session_info_update',
    _meta: { codex: { threadStatus: { type: 'systemError' } } },
  };
  it.each([
    ['a refusal', [{ say: 'No.' }, { end: { stopReason: 'refusal' } }], /refused\. Its last words: "No\."/],
    ['a lack of tokens', [{ say: 'Hal' }, { end: { stopReason: 'max_tokens' } }], /ran out of tokens/],
    ['too many requests', [{ end: { stopReason: 'max_turn_requests' } }], /limit on requests/],
    ['a cancel of its own', [{ end: { stopReason: 'cancelled' } }], /cancelled the turn/],
    ['an answer with no reason', [{ say: 'Hm' }, { end: {} }], /stopReason|stopped for the reason/],
    ['an error behind end_turn', [{ update: systemError }, { say: 'HTTP 400' }], /failed in its turn.*HTTP 400/],
    ['silence', [], /no answer/],
    ['silence around a tool call', [toolCall(), toolDone(), { say: '\n' }], /no answer/],
    [
      'silence after a call that failed',
      [{ say: 'Let me look.' }, toolCall(), toolDone('failed')],
      /no answer.*Let me look/,
    ],
    [
      'an error',
      [{ error: { code: -32603, message: 'Internal error', data: { details: 'broken' } } }],
      /Internal.*broken/,
    ],
  ])('fails at %s, and the next turn works', async (_, steps, message) => {
    const { turn } = await startAgent(steps, [{ say: 'Fine.' }]);
    await expect(turn()).rejects.toMatchObject({ code: 'TURN_FAILED', message: expect.stringMatching(message) });
    expect(await turn()).toEqual({ text: 'Fine.' });
  });

  it('fails and ends the session when the agent dies', async () => {
    const { turn, session } = await startAgent([{ say: 'So' }, { die: 'out of memory' }]);
    const message = expect.stringMatching(/exited with code 3.*out of memory/s);
    await expect(turn()).rejects.toMatchObject({ code: 'TURN_FAILED', message });
    expect(session.hasEnded).toBe(true);
  });

  async function interrupt({ turn, logged }) {
    const stop = new AbortController();
    const running = turn({ signal: stop.signal }).catch((thrown) => thrown);
    const pid = await until(() => logged('commandPid'));
    stop.abort(new Error('interrupted'));
    expect(await running).toBe(stop.signal.reason);
    expect(isRunning(pid)).toBe(false);
  }

  it.each(['cancelled', 'end_turn'])(
    'ends its commands at an interrupt that the agent answers with %s, and keeps the session',
    async (untilCancel) => {
      const agent = await startAgent([{ say: 'Half' }, { run: true }, { untilCancel }], [{ say: 'Back.' }]);
      await interrupt(agent);
      expect(await agent.turn()).toEqual({ text: 'Back.' });
    },
  );

  it('ends an agent that ignores an interrupt', async () => {
    const agent = await startAgent([{ run: true }, { hang: true }]);
    await interrupt(agent);
    expect(agent.session.hasEnded).toBe(true);
    expect(isRunning(agent.logged('pid'))).toBe(false);
  });

  it('fails at close(), which leaves no process', async () => {
    const { turn, session, logged } = await startAgent([{ run: true }, { hang: true }]);
    const running = turn().catch((thrown) => thrown);
    const pid = await until(() => logged('commandPid'));
    await session.close();
    expect(await running).toMatchObject({ code: 'TURN_FAILED' });
    expect([pid, logged('pid')].filter(isRunning)).toEqual([]);
  });

  it('reports tokens for each turn, also a failed one, and each rise of the cost in dollars', async () => {
    const cost = (amount, currency = 'USD') => ({
      update: { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount, currency } },
    });
    const end = (stopReason, inputTokens, outputTokens) => ({
      end: { stopReason, usage: { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens } },
    });
    const { turn, host } = await startAgent(
      [cost(0.25), { say: 'a' }, end('end_turn', 10, 2)],
      [cost(0.75), cost(9, 'EUR'), end('refusal', 30, 1)],
    );
    await turn();
    await expect(turn()).rejects.toThrow(/refused/);
    expect(host.reportUsage.mock.calls.flat()).toEqual([
      { inputTokens: 0, outputTokens: 0, costUsd: 0.25 },
      { inputTokens: 10, outputTokens: 2 },
      { inputTokens: 0, outputTokens: 0, costUsd: 0.5 },
      { inputTokens: 30, outputTokens: 1 },
    ]);
  });
});

it("sets one of an ACP agent's modes, and lists them for any other", async () => {
  const { session, received } = await startAgent();
  await session.setPermissionMode('auto');
  await expect(session.setPermissionMode('plan')).rejects.toThrow(/no mode "plan".*"read-only", "auto"/);
  expect(received('session/set_mode')).toEqual([{ sessionId: 's', modeId: 'auto' }]);
});

it('keeps the answer of a turn whose last report reaches the budget', async () => {
  const { startLead, tasks } = await createTeam();
  const end = { stopReason: 'end_turn', usage: { inputTokens: 10, outputTokens: 2, totalTokens: 12 } };
  const { runtime } = fakeAgent({ turns: [[{ say: 'Done' }, { end }]] });
  const lead = await startLead({ budget: { tokens: 10 } });
  await lead.spawn({ name: 'coder', runtime, claim: () => true });
  const { id } = await tasks.create({ subject: 'Write' });
  await eventually(async () => expect(await tasks.get(id)).toHaveProperty('usage'));
  await lead.waitForIdle('coder');
  expect(await tasks.get(id)).toMatchObject({ status: 'completed', result: 'Done' });
});
