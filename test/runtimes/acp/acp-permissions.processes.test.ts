import { describe, expect, it } from 'vitest';
import { aborted } from '../../agents/support/team.js';
import { startAgent, toolCall, toolDone } from './start-agent.js';

// The agent says the id of the option that it was given, so a turn's text is the answer to its request.
const ask = (fields, request) => ({ ask: { toolCall: { toolCallId: 'c', ...fields }, ...request } });
const geminiAsks = (server_name, tool_name = 'send_message') =>
  ask({ title: tool_name, _meta: { 'gemini-cli': { mcp: { server_name, tool_name } } } });
const codexCalls = (server) =>
  toolCall({
    rawInput: { server, tool: 'send_message', arguments: { server: '$SERVER' } },
    _meta: { is_mcp_tool_call: true },
  });
const codexAsks = (fields) => ask({ kind: 'execute', ...fields }, { _meta: { is_mcp_tool_approval: true } });
const shell = ask({ kind: 'execute', title: 'ls\nrm x', rawInput: { command: 'ls\nrm x' } });

describe("the team's own tools", () => {
  it.each([
    ['Gemini CLI', [geminiAsks('$SERVER')]],
    ['Codex', [codexCalls('$SERVER'), codexAsks()]],
    ['Codex, with no call to refer to', [codexAsks({ rawInput: { serverName: '$SERVER' } })]],
  ])('are allowed once, without the lead, as %s asks', async (_, steps) => {
    const { turn, host } = await startAgent(steps);
    expect(await turn()).toEqual({ text: 'allow_once' });
    expect(host.requestPermission).not.toHaveBeenCalled();
  });

  it.each([
    ['a title like Codex gives', [toolCall({ title: '$SERVER: send_message' }), ask({ kind: 'execute' })]],
    ['a title like Gemini CLI gives', [ask({ kind: 'other', title: 'send_message ($SERVER MCP Server)' })]],
    ['a name', [ask({ name: 'mcp__$SERVER__send_message' })]],
    ['an input', [ask({ rawInput: { server: '$SERVER', serverName: '$SERVER', tool: 'send_message' } })]],
    ['an unmarked call', [toolCall({ rawInput: { server: '$SERVER' } }), codexAsks()]],
    ["another server's tool in Codex", [codexCalls('other'), codexAsks()]],
    ['a server with a longer name', [geminiAsks('$SERVER-2')]],
    ["a command with a team call's id", [codexCalls('$SERVER'), shell]],
    ['an id that two calls have', [codexCalls('other'), codexCalls('$SERVER'), codexAsks()]],
    ["a finished team call's id", [codexCalls('$SERVER'), toolDone(), codexAsks()]],
    ['an unknown id', [codexAsks()]],
  ])('are not confused with %s', async (_, steps) => {
    const { turn, host } = await startAgent(steps);
    expect(await turn()).toEqual({ text: 'reject_once' });
    expect(host.requestPermission).toHaveBeenCalledOnce();
  });

  it('can stand in for last words, but only with a reply or a result', async () => {
    const silentAfter = (tool, status) => [
      toolCall(),
      { ...geminiAsks('$SERVER', tool), silently: true },
      toolDone(status),
    ];
    const { turn } = await startAgent(
      silentAfter('send_message', 'completed'),
      silentAfter('send_message', 'failed'),
      silentAfter('list_tasks', 'completed'),
      silentAfter('send_message', 'completed'),
      silentAfter('complete_task', 'completed'),
    );
    expect(await turn()).toEqual({ text: '' });
    await expect(turn()).rejects.toThrow(/no answer/);
    await expect(turn()).rejects.toThrow(/no answer/);
    await expect(turn({ type: 'task' })).rejects.toThrow(/no answer/);
    expect(await turn({ type: 'task' })).toEqual({ text: '' });
  });
});

describe('any other tool', () => {
  it('is shown to the lead whole, and allowed only once', async () => {
    const { turn, host } = await startAgent([shell]);
    host.requestPermission.mockImplementation(async ({ input }) => ({ approved: true, updatedInput: input }));
    expect(await turn()).toEqual({ text: 'allow_once' });
    expect(host.requestPermission.mock.calls[0][0]).toEqual({
      toolName: 'execute',
      input: { command: 'ls\nrm x' },
      description: 'ls ⏎ rm x',
    });
  });

  it('is described from its earlier report when the request gives only its id', async () => {
    const { turn, host } = await startAgent([codexCalls('other'), codexAsks()]);
    await turn();
    expect(host.requestPermission.mock.calls[0][0]).toMatchObject({ toolName: 'mcp', input: { server: 'other' } });
  });

  it('is denied if the lead changes its input, which the agent would not learn', async () => {
    const { turn, host } = await startAgent([shell]);
    host.requestPermission.mockResolvedValue({ approved: true, updatedInput: { command: 'ls' } });
    expect(await turn()).toEqual({ text: 'reject_once' });
  });

  it('is denied if the lead cannot be asked', async () => {
    const { turn, host } = await startAgent([shell]);
    host.requestPermission.mockRejectedValue(new Error('disk full'));
    expect(await turn()).toEqual({ text: 'reject_once' });
  });

  it('is never allowed or denied for good', async () => {
    const { turn, host } = await startAgent([ask({}, { kinds: ['allow_always', 'reject_always'] })]);
    host.requestPermission.mockResolvedValue({ approved: true });
    expect(await turn()).toEqual({ text: 'cancelled' });
  });

  it("is named with the lead's reason when its denial ends the turn", async () => {
    const { turn } = await startAgent([shell, { end: { stopReason: 'cancelled' } }]);
    await expect(turn()).rejects.toThrow(/cancelled the turn after its call "ls ⏎ rm x" was denied \(not today\)/);
  });

  it("gets the lead's reason for a denial to the agent with its next prompt, once", async () => {
    const { turn, received } = await startAgent([shell], [{ say: 'a' }], [{ say: 'b' }]);
    for (let count = 0; count < 3; count++) await turn();
    const prompts = received('session/prompt').map(({ prompt }) => prompt[0].text);
    expect(prompts.map((text) => text.includes('not today'))).toEqual([false, true, false]);
  });

  it('is not allowed by a yes that comes after an interrupt', async () => {
    const { turn, host, logged } = await startAgent([shell]);
    const stop = new AbortController();
    host.requestPermission.mockImplementation(async (_, { signal }) => {
      stop.abort(new Error('interrupted'));
      await aborted(signal);
      return { approved: true };
    });
    await expect(turn({ signal: stop.signal })).rejects.toThrow('interrupted');
    expect(logged('result')).toEqual({ outcome: { outcome: 'cancelled' } });
  });
});
