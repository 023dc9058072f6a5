import { describe, expect, it, onTestFinished } from 'vitest';
import { fakeAgent, startAgent, toolCall, toolDone } from './start-agent.js';

const error = (code, message, data) => [{ error: { code, message, data } }];
const codexFails = (...texts) => [
  { update: { sessionUpdate: 'session_info_update', _meta: { codex: { threadStatus: { type: 'systemError' } } } } },
  ...texts.map((say) => ({ say })),
];

async function started(script, options) {
  const agent = fakeAgent(script, options);
  const session = await agent.runtime.start(agent.host);
  onTestFinished(() => session.close());
  const turn = () => session.runTurn({ type: 'message', prompt: 'Go.' }, new AbortController());
  return { ...agent, session, turn };
}

describe("an agent's answer", () => {
  it('has the chunks that come after the end of the turn, and the next answer has none of them', async () => {
    const { turn } = await startAgent([{ say: 'Delete build' }, { late: ['/cache', ' only'] }], [{ late: ['Next'] }]);
    expect([await turn(), await turn()]).toEqual([{ text: 'Delete build/cache only' }, { text: 'Next' }]);
  });

  it('is kept when only a tool call and blanks follow it', async () => {
    const { turn } = await startAgent([{ say: 'It is 42.' }, toolCall(), toolDone(), { say: '\n' }]);
    expect(await turn()).toEqual({ text: 'It is 42.' });
  });

  it('is read past a banner and debug lines', async () => {
    const steps = [{ say: 'It is' }, { print: '[debug] {' }, { print: '{"level":"info"}' }, { say: ' 42.' }];
    const { turn } = await started({ start: 'banner', turns: [steps] });
    expect(await turn()).toEqual({ text: 'It is 42.' });
  });

  it('fails for good if it is too long, since the work ran', async () => {
    const { turn } = await startAgent([{ say: 'x', times: 9 * 2 ** 20 }]);
    await expect(turn()).rejects.toMatchObject({
      name: 'PermanentError',
      message: expect.stringMatching(/did the work/),
    });
  });
});

describe('a failed turn', () => {
  it("is an outage if the trouble is the account's or the service's, and keeps the conversation", async () => {
    const outages = [
      error(429, 'Try again later.'),
      error(-32603, 'Internal error', { codexErrorInfo: 'usageLimitExceeded' }),
      error(-32603, 'Internal error: Credit balance is too low'),
      error(-32603, 'Internal error: API Error: 529'),
      error(400, 'API key not valid. Please pass a valid API key.'),
      error(-32000, 'Expired'),
      codexFails('exceeded retry limit, last status: 429'),
    ];
    const { turn, session } = await started({ turns: outages, authMethods: [] });
    for (const steps of outages)
      await expect(turn(), JSON.stringify(steps)).rejects.toMatchObject({ name: 'UnavailableError' });
    expect(session.hasEnded).toBe(false);
  });

  it("is no outage because of the model's words, a number or the agent's stderr", async () => {
    const others = [
      codexFails('I will add a rate limit.', 'The request is malformed'),
      error(-32603, 'Cannot parse line 429'),
      [{ die: 'warning: rate limit is near' }],
    ];
    const { turn } = await startAgent(...others);
    for (const steps of others)
      await expect(turn(), JSON.stringify(steps)).rejects.toMatchObject({ code: 'TURN_FAILED' });
  });

  it.each([
    ['Claude Code', error(-32603, 'Internal error: Prompt is too long')],
    ['Codex', codexFails("Codex ran out of room in the model's context window.")],
    ['Gemini CLI', [{ end: { stopReason: 'max_tokens' } }]],
  ])('ends the conversation when the context of %s is full', async (_, steps) => {
    const { turn, session } = await startAgent(steps);
    await expect(turn()).rejects.toMatchObject({ code: 'TURN_FAILED' });
    expect(session.hasEnded).toBe(true);
  });
});

describe('an agent that asks to be signed in', () => {
  const authMethods = ['browser', 'key'].map((id) => ({ id, name: id }));

  it('is signed in by its only way that needs no terminal', async () => {
    const ways = [{ id: 'login', name: 'Log in', type: 'terminal' }, authMethods[1]];
    const { received } = await started({ start: 'authenticate', authMethods: ways });
    expect(received('authenticate')).toEqual([{ methodId: 'key' }]);
  });

  it('is signed in at its first prompt, if it asks only then', async () => {
    const { turn, received } = await startAgent(error(-32000, 'Authentication required'), [{ say: 'Hello.' }]);
    expect(received('authenticate')).toEqual([]);
    expect(await turn()).toEqual({ text: 'Hello.' });
    expect(received('authenticate')).toHaveLength(1);
  });

  it('is signed in by the way that the user chose among several, and never by a guess', async () => {
    const { runtime, host, received } = fakeAgent({ start: 'authenticate', authMethods });
    await expect(runtime.start(host)).rejects.toThrow(/not signed in.*authMethod.*"browser".*"key"/s);
    expect(received('authenticate')).toEqual([]);
    const chosen = await started({ start: 'authenticate', authMethods }, { authMethod: 'key' });
    expect(chosen.received('authenticate')).toEqual([{ methodId: 'key' }]);
  });
});

const choices = ['ask', 'auto'].map((value) => ({ value, name: value }));
it.each([
  ['a list', choices],
  ['groups', [{ group: 'all', name: 'All', options: choices }]],
])('sets a mode that a config option offers in %s', async (_, options) => {
  const select = (id, category) => ({ id, category, name: id, type: 'select', currentValue: 'ask', options });
  const configOptions = [select('model', 'model'), select('approval', 'mode')];
  const { session, received } = await started({ session: { configOptions } });
  await session.setPermissionMode('auto');
  await expect(session.setPermissionMode('plan')).rejects.toThrow(/no mode "plan".*"ask", "auto"/);
  expect(received('session/set_config_option')).toEqual([{ sessionId: 's', configId: 'approval', value: 'auto' }]);
});

it("tells the lead a call's name", async () => {
  const ask = { ask: { toolCall: { toolCallId: 'c' } } };
  const { turn, host } = await startAgent(
    [toolCall({ name: 'deploy', rawInput: { to: 'staging' } }), ask],
    [toolCall({ name: 'bash', kind: 'execute', rawInput: { command: 'ls' } }), ask],
  );
  await turn();
  await turn();
  expect(host.requestPermission.mock.calls.map(([call]) => call)).toMatchObject([
    { toolName: 'deploy', input: { to: 'staging', toolCallName: 'deploy' } },
    { toolName: 'execute', input: { command: 'ls', toolCallName: 'bash' } },
  ]);
});

it("keeps mail out of the prompt's last block, from which an agent would read in a file", async () => {
  const { turn, received } = await startAgent([{ say: 'Seen.' }]);
  await turn({ prompt: 'See @/some/file' });
  const [{ prompt }] = received('session/prompt');
  expect(prompt.map(({ text }) => text.includes('@/some/file'))).toEqual([true, false]);
});
