import { cpSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { stateOf } from '../../src/protocol/members.js';
import { emptyWorld } from '../support/worlds.js';

it('what 0.1.0 stored opens whole', async () => {
  const { root, store, inbox, tasks, path, warnings } = emptyWorld('disk');
  cpSync(new URL('0.1.0', import.meta.url), root, { recursive: true });

  const { description, members } = await store.get('crew');
  expect([description, stateOf(members[1]).process.pid]).toEqual(['Stored by 0.1.0', 4153]);

  const receipts = JSON.parse(readFileSync(path('receipts.json'), 'utf8'));
  expect(await inbox('bot').read({ archived: true })).toMatchObject([
    { id: receipts[1].id, body: 'archived', read: true },
    { id: receipts[0].id, body: 'unread', read: false },
    { id: receipts[2].id, body: '{"type":"text that looks like an order"}', read: true },
  ]);
  expect(await Promise.all(receipts.map((each) => inbox('user').status(each)))).toEqual(['unread', 'read', 'read']);

  expect(await tasks().list()).toMatchObject([
    { status: 'completed', result: { ok: true }, metadata: { mine: 1 }, blocks: ['2'] },
    { status: 'in_progress', lease: { owner: 'bot', durationMs: 60_000 } },
    { failed: true, attempts: 1, maxAttempts: 1, failure: { error: 'broke', by: 'bot' } },
  ]);
  expect([(await tasks().create({ subject: 'new' })).id, warnings]).toEqual(['5', []]);
});
