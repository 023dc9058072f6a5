import { expect, test } from 'vitest';
import { SDK_KEY } from '../../src/protocol/names.js';
import { reviewTeam } from './support.js';

test('task list and status show scheduled and cancelled tasks, and neither kind counts as ready', async () => {
  const { run, json, tasks } = await reviewTeam();
  await tasks.createMany([
    { key: 'a', subject: 'Later' },
    { key: 'b', subject: 'Test' },
    { key: 'c', subject: 'Ship', blockedBy: ['b'] },
    { key: 'd', subject: 'Urgent' },
  ]);
  await tasks.update('1', { startAfter: Date.now() + 3 * 3_600_000 });
  await tasks.update('4', { priority: 5 });
  await tasks.cancel('2', { reason: 'Not needed' });
  expect((await run('task list')).stdout).toBe(`#1  scheduled  Later   starts in 3h
#2  cancelled  Test
#3  cancelled  Ship
#4  ready      Urgent  priority 5
`);
  expect((await run('task show 2')).stdout).toContain('Not needed');
  expect((await run('status')).stdout).toContain('Tasks  1 ready, 1 scheduled, 2 cancelled');
  const status = await json('status');
  expect(status.tasks).toMatchObject(await tasks.list());
  expect(status.tasks.map(({ state }) => state)).toEqual(['scheduled', 'cancelled', 'cancelled', 'ready']);
});

test('every task in JSON has its state', async () => {
  const { json } = await reviewTeam();
  const graph = [
    { key: 'build', subject: 'Build' },
    { key: 'ship', subject: 'Ship', blockedBy: ['build'] },
  ];
  const [ready, blocked] = [{ state: 'ready' }, { state: 'blocked' }];
  expect(await json('task import -', { stdin: JSON.stringify(graph) })).toMatchObject({ build: ready, ship: blocked });
  expect(await json('task claim --as bob')).toMatchObject({ state: 'running' });
  expect(await json('task list')).toMatchObject([{ state: 'running' }, blocked]);
  expect(await json('task done 1 --as bob')).toMatchObject({ state: 'completed' });
  expect(await json('task wait 1')).toMatchObject([{ task: { state: 'completed' } }]);
  expect(await json('task show 2')).toMatchObject(ready);
  expect(await json('task cancel 2')).toMatchObject([{ state: 'cancelled' }]);
});

test('text has the same words for states as JSON', async () => {
  const { run, json, tasks } = await reviewTeam();
  const graph = ['a', 'b', 'c', 'd'].map((key) => ({ key, subject: key, blockedBy: key === 'd' ? ['c'] : [] }));
  await tasks.ensure(graph);
  await tasks.complete('1');
  await tasks.claim('2', 'bob');
  await tasks.update('3', { owner: 'bob' });
  const states = ['completed', 'running', 'ready', 'blocked'];
  expect((await json('task list')).map(({ state }) => state)).toEqual(states);
  expect((await run('task list')).stdout.match(/(?<=^#\d +)\w+/gm)).toEqual(states);
  expect((await run('task import -', { stdin: JSON.stringify(graph) })).stdout.match(/(?<=\()\w+/g)).toEqual(states);
});

test('a wait that times out names subjects and states, and one for a key names the id', async () => {
  const { json, tasks } = await reviewTeam();
  await tasks.createMany([
    { key: 'build', subject: 'Build' },
    { key: 'ship it', subject: 'Ship', blockedBy: ['build'] },
  ]);
  await tasks.claim('1', 'bob');
  expect((await json('task wait 1 2 --timeout 500ms')).message).toContain('1 ("Build", running), 2 ("Ship", blocked)');
  expect((await json('task wait build')).message).toContain('"build" is a key, and its task has the id "1"');
  await expect(tasks.waitFor('ship it')).rejects.toThrow(/key/);
  expect((await json('task show build')).message).toContain("a task's key");
});

test("task show prints a task's type, input, result schema and usage", async () => {
  const { run, put } = await reviewTeam();
  const usage = { inputTokens: 1200, outputTokens: 30, costUsd: 0.5 };
  const state = { v: 1, type: 'count', input: { file: 'a' }, resultSchema: { type: 'number' }, usage };
  put('tasks/review/1.json', { subject: 'Count', metadata: { [SDK_KEY]: state } });
  expect((await run('task show 1')).stdout).toBe(`#1 Count
ready, type count
Input
  │ {"file":"a"}
Result schema
  │ {"type":"number"}
Usage
  │ 1,200 tokens in, 30 out, $0.5000
`);
});
