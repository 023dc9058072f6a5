import { cpSync, readFileSync, rmSync } from 'node:fs';
import { expect, it } from 'vitest';
import { Teammate } from '../../src/index.js';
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

function sample(version) {
  const world = emptyWorld('disk');
  cpSync(new URL(version, import.meta.url), world.root, { recursive: true });
  return world;
}

it('the task state that 0.2.0 stored opens whole', async () => {
  const { tasks, warnings } = sample('0.2.0');
  const time = expect.any(Number);
  const list = await tasks().list();
  expect(list).toMatchObject([
    { key: 'build', status: 'completed', result: { ok: true }, createdAt: time, finishedAt: time },
    {
      key: 'ship',
      priority: 5,
      timeLimitMs: 60_000,
      crashes: 1,
      maxCrashes: 2,
      progress: { done: 1 },
      startedAt: time,
    },
    { failed: true, attempts: 0, cancelled: { at: time, reason: 'not needed' } },
    { failed: false, attempts: 1, startAfter: 1000, failure: { error: 'busy', retryAt: time } },
    { failed: true, attempts: 1, maxAttempts: 3 },
  ]);
  expect([list[1].claimId, list[2].owner, warnings]).toEqual([expect.any(String), undefined, []]);
});

it('the record of ensure that 0.2.0 stored gives the result of a task whose file is gone', async () => {
  const { tasks, path, warnings } = sample('0.2.0');
  rmSync(path('tasks/crew/1.json'));
  const found = await tasks().ensure(['build', 'ship'].map((key) => ({ key, subject: key })));
  expect(found).toMatchObject({ build: { id: '1', result: { ok: true } }, ship: { id: '2', status: 'in_progress' } });
  expect(warnings).toEqual([]);
});

it('the history that 0.2.0 stored opens whole, and goes on', async () => {
  const { store, tasks, warnings } = sample('0.2.0');
  await tasks().create({ subject: 'New' });
  const history = await store.history('crew');
  const ofType = (wanted) => history.filter(({ type }) => type === wanted);
  const subjects = ofType('task:created').map(({ task }) => task.subject);
  expect(subjects).toEqual(['Build', 'Ship', 'Cancelled', 'Paused', 'Hopeless', 'New']);
  expect(ofType('member:joined').map(({ member }) => member.name)).toEqual(['team-lead', 'bot']);
  expect(ofType('message')).toMatchObject([{ to: 'bot', message: { body: 'poison' } }]);
  expect([history[0].type, warnings]).toEqual(['team:created', []]);
});

it('the record that a killed bot of 0.2.0 left counts a crash against its message', async () => {
  const { store, path } = sample('0.2.0');
  // The roster names a process of another machine, which the SDK cannot know to be dead.
  await store.removeMember('crew', 'bot');
  let record;
  const onMessage = () => void (record = JSON.parse(readFileSync(path('teams/crew/handling/bot.json'), 'utf8')));
  await using bot = new Teammate({ store, team: 'crew', name: 'bot', onMessage });
  await bot.start();
  await expect.poll(() => record).toMatchObject({ suspects: [{ id: 'poison', crashes: 1 }] });
});
