#!/usr/bin/env node
// Plays both agents of examples/mixed-team.js: it answers in stream-json or in ACP, whichever it is spoken to in. In a
// turn it writes one file into its folder.
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const say = (line) => console.log(JSON.stringify(line));

function playClaudeCode(line) {
  if (line.type === 'control_request')
    return say({
      type: 'control_response',
      response: { subtype: 'success', request_id: line.request_id, response: {} },
    });
  if (line.type !== 'user') return;
  writeFileSync('code.txt', line.message.content[0].text);
  say(line);
  const spent = { total_cost_usd: 0.5, modelUsage: { model: { inputTokens: 120, outputTokens: 7 } } };
  const result = { subtype: 'success', is_error: false, result: 'Wrote the code', user_message_uuids: [line.uuid] };
  say({ type: 'result', ...result, ...spent });
}

function playAcpAgent({ id, method, params }) {
  if (id === undefined) return;
  const results = {
    initialize: { protocolVersion: params.protocolVersion },
    'session/new': { sessionId: 'one' },
    'session/prompt': { stopReason: 'end_turn' },
  };
  if (method === 'session/prompt') {
    writeFileSync('tests.txt', params.prompt.map(({ text }) => text).join(''));
    const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'Wrote the tests' } };
    say({ jsonrpc: '2.0', method: 'session/update', params: { sessionId: 'one', update } });
  }
  say({ jsonrpc: '2.0', id, result: results[method] ?? {} });
}

for await (const text of createInterface({ input: process.stdin })) {
  const line = JSON.parse(text);
  (line.jsonrpc ? playAcpAgent : playClaudeCode)(line);
}
