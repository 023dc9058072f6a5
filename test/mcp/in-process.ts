import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished } from 'vitest';
import { serveTeam } from '../../src/mcp/serve-team.js';

/** A server in this process, spoken to with one JSON-RPC request a line. It gives a function that calls a tool. */
export async function serve({ store }, name, more = {}) {
  const [stdin, stdout, stop] = [new PassThrough(), new PassThrough(), new AbortController()];
  const [waiting, faults] = [[], []];
  const onError = (error) => faults.push(error);
  const served = serveTeam({
    store,
    team: 'crew',
    name,
    stdin,
    stdout,
    signal: stop.signal,
    onError,
    ...more,
  });
  onTestFinished(async () => {
    stop.abort();
    await served;
    expect(faults).toEqual([]);
  });
  createInterface(stdout).on('line', (line) => waiting[JSON.parse(line).id](JSON.parse(line)));
  const write = (message) => stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const request = (method, params) =>
    new Promise((resolve) => write({ id: waiting.push(resolve) - 1, method, params }));
  const clientInfo = { name: 'test', version: '1' };
  await request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
  write({ method: 'notifications/initialized' });
  const call = async (tool, input = {}) => {
    const { result, error } = await request('tools/call', { name: tool, arguments: input });
    return result?.structuredContent ?? { refusal: error?.message ?? result.content[0].text };
  };
  const cancelLast = () => write({ method: 'notifications/cancelled', params: { requestId: waiting.length - 1 } });
  return Object.assign(call, { cancelLast, stop: () => (stop.abort(), served) });
}
