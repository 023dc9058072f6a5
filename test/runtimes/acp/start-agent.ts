import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { acp } from '../../../src/runtimes/index.js';
import { scratchFolder } from '../../support/scratch.js';

export const FAKE_AGENT = fileURLToPath(new URL('fake-agent.js', import.meta.url));

/** A runtime whose agent follows `script`, and a host for it that records what it is told. */
export function fakeAgent(script, options = {}) {
  const root = scratchFolder();
  const log = join(root, 'log.jsonl');
  const closing = new AbortController();
  const host = {
    root,
    team: 'review',
    name: 'coder',
    signal: closing.signal,
    requestPermission: vi.fn(async () => ({ approved: false, reason: 'not today' })),
    reportUsage: vi.fn(),
  };
  const args = [FAKE_AGENT, JSON.stringify({ ...script, log })];
  const runtime = acp({ command: process.execPath, args, cwd: root, ...options });
  const entries = () =>
    (existsSync(log) ? readFileSync(log, 'utf8') : '')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return {
    host,
    runtime,
    closing,
    logged: (key) => entries().find((entry) => key in entry)?.[key],
    received: (method) => entries().flatMap((entry) => (entry.method === method ? [entry.params] : [])),
  };
}

/** A started session whose agent takes these turns. */
export async function startAgent(...turns) {
  const agent = fakeAgent({ turns });
  const session = await agent.runtime.start(agent.host);
  onTestFinished(() => session.close());
  const turn = ({ type = 'message', prompt = 'Go.', signal = new AbortController().signal } = {}) =>
    session.runTurn({ type, prompt }, { signal });
  return { ...agent, session, turn };
}

export const toolCall = (fields) => ({
  update: { sessionUpdate: 'tool_call', toolCallId: 'c', title: 'A tool', ...fields },
});
export const toolDone = (status = 'completed') => ({
  update: { sessionUpdate: 'tool_call_update', toolCallId: 'c', status },
});
