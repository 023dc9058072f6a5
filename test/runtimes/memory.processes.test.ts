import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { command } from '../../src/runtimes/index.js';
import { scratchFolder } from '../support/scratch.js';
import { fakeAgent } from './acp/start-agent.js';

const costs = (amount) => ({
  update: { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount, currency: 'USD' } },
});

async function takeTurn(runtime, host) {
  const session = await runtime.start(host);
  onTestFinished(() => session.close());
  const { text } = await session.runTurn({ type: 'message', prompt: 'Go.' }, { signal: new AbortController().signal });
  return { text, conversationId: session.conversationId };
}

test.each([
  ['the whole conversation', true, 5, 1],
  ['its own process', true, 1, 1],
  ['a new conversation, since it cannot load one', false, 5, 5],
])("an ACP agent goes on in a task's folder, and reports the cost of %s", async (_, loadSession, amount, counted) => {
  const first = fakeAgent({ turns: [[costs(4), { say: 'One' }]] });
  const { conversationId } = await takeTurn(first.runtime, first.host);
  const { runtime, host, received } = fakeAgent({ loadSession, turns: [[costs(amount), { say: 'Two' }]] });
  const cwd = scratchFolder();
  expect(await takeTurn(runtime, { ...host, cwd, conversationId })).toMatchObject({ text: 'Two' });
  expect(received('session/load')).toMatchObject(loadSession ? [{ sessionId: 's', cwd }] : []);
  expect(host.reportUsage.mock.calls).toMatchObject([[{ costUsd: counted }]]);
});

test.skipIf(process.platform === 'win32')("a program with a relative path runs in a task's folder", async () => {
  const [home, cwd] = [scratchFolder(), scratchFolder()];
  writeFileSync(join(home, 'where'), '#!/bin/sh\npwd -P\n', { mode: 0o755 });
  const { text } = await takeTurn(command({ command: './where', cwd: home }), { cwd });
  expect(text).toBe(realpathSync(cwd));
});
