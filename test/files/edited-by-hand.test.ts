import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reviewTeam } from '../cli/support.js';
import { taskFile } from '../support/worlds.js';

test("numbers as text in a task's file are read as numbers, and outlive a claim", async () => {
  const { put, tasks } = await reviewTeam();
  const agentTeamsSdk = { v: '1', priority: '3', maxAttempts: '2' };
  put('tasks/review/1.json', taskFile('1', { metadata: { agentTeamsSdk } }));
  await tasks.claim('1', 'alice');
  expect(await tasks.get('1')).toMatchObject({ owner: 'alice', priority: 3, maxAttempts: 2 });
});

test('a history whose last line has lost its end keeps that event, once', async () => {
  const { root, store, tasks } = await reviewTeam();
  await store.keepHistory('review');
  await tasks.create({ subject: 'Build' });
  const before = await store.history('review');
  const log = join(root, 'agent-teams-sdk/history/review/000001.jsonl');
  writeFileSync(log, readFileSync(log, 'utf8').trimEnd());
  expect(await store.history('review')).toEqual(before);
  await tasks.create({ subject: 'Ship' });
  expect(await store.history('review')).toMatchObject([...before, { type: 'task:created' }]);
});
