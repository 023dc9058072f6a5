import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reviewTeam } from '../support.js';

const GRAPH = [
  { key: 'build', subject: 'Bâtir' },
  { key: 'ship', subject: 'Ship', blockedBy: ['build'], priority: 2 },
];

async function imported() {
  const world = await reviewTeam();
  await world.json('task import -', { stdin: JSON.stringify(GRAPH) });
  return world;
}

test('import reads a file or stdin, and adds each key once', async () => {
  const { json, put, root, tasks } = await imported();
  put('graph.json', `\uFEFF${JSON.stringify(GRAPH)}\r\n`);
  expect(await json('task import graph.json --team review', { cwd: root })).toMatchObject({
    build: { id: '1' },
    ship: { priority: 2 },
  });
  expect(await tasks.list()).toHaveLength(2);
  expect(await json(['task', 'import', join(root, 'none')])).toMatchObject({ exit: 1, code: 'IO_ERROR' });
});

test.each([
  ['{}', 'must be an array'],
  ['[{"key":"a"', 'needs JSON'],
  ['[{"key":"a","subject":"A","blocked_by":["b"]}]', 'blocked_by'],
  ['[{"key":"a","subject":"A","blockedBy":["typo"]}]', '"typo", but no task has that key'],
])('import of %s names the cause, and adds nothing', async (stdin, cause) => {
  const { json, tasks } = await reviewTeam();
  expect((await json('task import -', { stdin })).message).toContain(cause);
  expect(await tasks.list()).toEqual([]);
});

test('claim --wait and wait end when the work is there, and done', async () => {
  const { json } = await imported();
  await json('task claim --as alice');
  expect(await json('task claim --as bob --wait --timeout 20ms')).toMatchObject({ exit: 1, code: 'TIMEOUT' });
  const [claim, wait] = [json('task claim --as bob --wait'), json('task wait 1 #2')];
  await json('task done 1 --as alice --result built');
  await json(`task done 2 --claim-id ${(await claim).claimId}`);
  expect(await wait).toMatchObject([{ outcome: 'completed', task: { result: 'built' } }, { outcome: 'completed' }]);
});

test("an old --claim-id cannot end a successor's claim", async () => {
  const { json } = await imported();
  const { claimId } = await json('task claim 1 --as bob');
  await json('task claim 1 --as bob');
  for (const verb of ['done', 'fail', 'renew', 'release'])
    expect(await json(`task ${verb} 1 --as bob --claim-id ${claimId}`)).toMatchObject({ code: 'CLAIM_LOST' });
});

test('cancel takes what waits, and wait then exits with 1', async () => {
  const { json, run } = await imported();
  expect(await json('task cancel 1 --reason off')).toMatchObject([{ cancelled: { reason: 'off' } }, { id: '2' }]);
  expect(await run('task wait 2')).toMatchObject({ code: 1, stdout: '#2 cancelled: Ship\n' });
});

test('add, update, fail and delete take the controls of a task', async () => {
  const { json, tasks } = await imported();
  expect(
    await json('task add X --priority=-1 --start-after 2030-01-31T09:00:00Z --time-limit 2s --max-crashes 5'),
  ).toMatchObject({ priority: -1, startAfter: Date.UTC(2030, 0, 31, 9), timeLimitMs: 2000, maxCrashes: 5 });
  expect(await json('task update 2 --subject New --blocked-by 3 --not-blocked-by 1')).toMatchObject({
    subject: 'New',
    blockedBy: ['3'],
    priority: 2,
  });
  await json('task fail 1 --retry-delay 1h');
  expect(await json('task claim')).toBe(null);
  expect(await json('task fail 1 --no-retry')).toMatchObject({ failed: true, attempts: 2 });
  expect(await json('task delete 1')).toBe(null);
  expect(await tasks.list()).toHaveLength(2);
});

test.each([
  'task add X --start-after 01/02/2030',
  'task add X --start-after 2030-02-30',
  'task add X --priority high',
  'task update 1',
  'task wait',
  'task claim 1 --wait',
  'inbox --timeout 1s',
])('%s is wrong usage', async (line) => {
  expect(await (await imported()).json(line)).toMatchObject({ exit: 2 });
});

test('inbox --wait gives the first unread message that matches', async () => {
  const { json, inboxOf } = await reviewTeam();
  await inboxOf('team-lead').send('bob', 'not this');
  expect(await json('inbox bob --wait --from alice --timeout 20ms')).toMatchObject({ code: 'TIMEOUT' });
  const waiting = json('inbox bob --wait --ack --from alice');
  await inboxOf('alice').send('bob', 'this');
  expect(await waiting).toMatchObject([{ body: 'this' }]);
  expect(await json('inbox bob --unread')).toMatchObject([{ body: 'not this' }]);
});
