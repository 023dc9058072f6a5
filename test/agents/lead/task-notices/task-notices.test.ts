import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { build } from '../../../../src/index.js';
import { internalsOf } from '../../../../src/teams/store-internals.js';
import { createTeam, eventually } from '../../support/team.js';

/** A lead, and a Claude Code teammate that the test plays. `prepare` makes the tasks that the lead finds at its start. */
async function withAlice(prepare) {
  const made = await createTeam();
  await made.store.addMember(made.team, { name: 'alice', backendType: 'tmux' });
  await made.store.addMember(made.team, { name: 'bob' });
  await prepare(made.tasks);
  const [alice, lead] = [made.inboxOf('alice'), await made.startLead()];
  const file = (name) => join(made.root, 'teams', made.team, name);
  const notices = async () => (await alice.read({ type: 'text' })).map(({ body }) => body);
  const endTurn = async () => {
    await alice.ack(await alice.read({ unread: true }));
    await lead.waitForIdle('bob');
    await alice.send('team-lead', build.idleNotification({ from: 'alice' }));
  };
  return { ...made, alice, lead, file, notices, endTurn };
}

async function blocked(tasks) {
  await tasks.createMany(['First', 'Second'].map((subject) => ({ key: subject, subject })));
  await tasks.create({ subject: 'Third', blockedBy: ['1', '2'] });
  await tasks.update('3', { owner: 'alice' });
}

async function running(tasks) {
  await tasks.createMany(['First', 'Last'].map((subject) => ({ key: subject, subject })));
  for (const id of ['1', '2']) await tasks.claim(id, 'alice');
}

const READY = 'Task 3 ("Third") is yours, and is no longer blocked. You can work on it now.';
const LAST_DELETED = 'Task 2 ("Last") was deleted. Stop working on it.';

test.each(['complete', 'delete'])('tells an idle owner when its last blocker ends by %s', async (end) => {
  const { tasks, lead, notices } = await withAlice(blocked);
  await tasks.complete('1');
  await lead.waitForIdle();
  expect(await notices()).toEqual([]);
  await tasks[end]('2', { force: true });
  await eventually(async () => expect(await notices()).toEqual([READY]));
});

test('tells an owner of blockers that were completed while the team had no lead', async () => {
  const { notices } = await withAlice(async (tasks) => {
    await blocked(tasks);
    for (const id of ['1', '2']) await tasks.complete(id);
  });
  await eventually(async () => expect(await notices()).toEqual([READY]));
});

test('tells a busy owner of a completed blocker only once it is idle', async () => {
  const { tasks, lead, notices, endTurn } = await withAlice(blocked);
  await lead.inbox.send('alice', 'Work');
  for (const id of ['1', '2']) await tasks.complete(id);
  await lead.waitForIdle('bob');
  expect(await notices()).toEqual(['Work']);
  await endTurn();
  await eventually(async () => expect(await notices()).toEqual(['Work', READY]));
});

test('tells the owner of a reassigned task to stop, once', async () => {
  const { tasks, notices } = await withAlice(running);
  const stop = 'Task 1 ("First") now belongs to "bob". Stop working on it.';
  await tasks.assign('1', 'bob');
  await eventually(async () => expect(await notices()).toEqual([stop]));
  await tasks.delete('1');
  await tasks.delete('2');
  await eventually(async () => expect(await notices()).toEqual([stop, LAST_DELETED]));
});

test.each(['complete', 'release'])('says nothing of a task that is deleted after its owner called %s', async (end) => {
  const { tasks, notices } = await withAlice(async (tasks) => {
    await running(tasks);
    await tasks.claim((await tasks.create({ subject: 'Third' })).id, 'alice');
  });
  const third = 'Task 3 ("Third") was deleted. Stop working on it.';
  await tasks[end]('1', { owner: 'alice' });
  // The notice of a later change shows that the lead has seen this one.
  await tasks.delete('3');
  await eventually(async () => expect(await notices()).toEqual([third]));
  await tasks.delete('1');
  await tasks.delete('2');
  await eventually(async () => expect(await notices()).toEqual([third, LAST_DELETED]));
});

test('takes a list that emptied during a long stall for wiped', async () => {
  const { root, store, team, lead, notices } = await withAlice(running);
  const { clock } = internalsOf(store).storage;
  const elapsed = clock.elapsed.bind(clock);
  await lead.waitForIdle();
  for (const id of ['1', '2']) rmSync(join(root, 'tasks', team, `${id}.json`));
  const stall = vi.spyOn(clock, 'elapsed').mockImplementation(() => elapsed() + 6000);
  await lead.waitForIdle('bob').finally(() => stall.mockRestore());
  await lead.close();
  expect(await notices()).toEqual([]);
});

test.each([
  ['takes it', true, ['Work']],
  ['ends its turn first', false, ['Work', LAST_DELETED]],
])('interrupts a busy owner, and sends a message only if needed: it %s', async (_, takesIt, expected) => {
  const { tasks, lead, file, notices, endTurn } = await withAlice(running);
  writeFileSync(file('.session-alice'), '1');
  await lead.inbox.send('alice', 'Work');
  await tasks.delete('2');
  await eventually(() => expect(readFileSync(file('.interrupt-alice'), 'utf8')).toBe(LAST_DELETED));
  if (takesIt) rmSync(file('.interrupt-alice'));
  await endTurn();
  if (takesIt) await lead.waitForIdle();
  await eventually(async () => expect(await notices()).toEqual(expected));
  expect(existsSync(file('.interrupt-alice'))).toBe(false);
});

test('looks at few files of a long list to follow one change', async () => {
  const { store, tasks, notices } = await withAlice(async (queue) => {
    await running(queue);
    await queue.createMany(Array.from({ length: 1000 }, (_, n) => ({ key: `k${n}`, subject: 'More' })));
  });
  const { storage } = internalsOf(store);
  // With the clock stopped, at most one sweep falls into the count, however slow the machine is.
  const stopped = vi.spyOn(storage.clock, 'elapsed').mockReturnValue(storage.clock.elapsed());
  const looks = [vi.spyOn(storage, 'stat'), vi.spyOn(storage, 'read')];
  await tasks.update('2', { owner: 'bob' });
  await eventually(async () => expect(await notices()).toHaveLength(1)).finally(() => stopped.mockRestore());
  const paths = new Set(looks.flatMap(({ mock }) => mock.calls.map(([path]) => path)));
  expect(paths.size).toBeLessThan(150);
});

test('tells a teammate why its result was rejected', async () => {
  const { tasks, notices } = await withAlice(async (queue) => {
    await queue.create({ subject: 'Docs', approval: 'after' });
    await queue.claim('1', 'alice');
  });
  await tasks.complete('1', { owner: 'alice' });
  await tasks.reject('1', { reason: 'Too long' });
  const notice = 'Task 1 ("Docs") was not accepted: "Too long". It is free again.';
  await eventually(async () => expect(await notices()).toEqual([notice]));
});
