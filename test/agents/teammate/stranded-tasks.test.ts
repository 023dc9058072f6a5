import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { doctor, UnavailableError } from '../../../src/index.js';
import { thisProcess } from '../../../src/platform/identity/process-identity.js';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

const stuckIn = async ({ store, team }) =>
  (await doctor({ store, team })).filter(({ code }) => code === 'STUCK_TASK').map(({ problem }) => problem);

test('a restarted bot with no claim gets back its tasks that are still free', async () => {
  const world = await createTeam();
  const { store, team, tasks, startBot } = world;
  const started = latch();
  const first = await startBot({ onTask: (_, { signal }) => (started.open(), aborted(signal)) });
  for (const subject of ['running', 'waiting', 'handed on', 'released'])
    await tasks.assign((await tasks.create({ subject })).id, 'bot');
  await started;
  await first.closeAtOnce();
  expect(await world.leadInbox.read({ type: 'text' })).toMatchObject([
    { body: expect.stringContaining('freed these tasks: 1, 2, 3, 4.') },
  ]);
  expect((await store.snapshot(team)).tasks.map(({ concern }) => concern)).toEqual(Array(4).fill('bot-left'));
  expect(await stuckIn(world)).toEqual(Array(4).fill('Its bot, "bot", has left, and no one has taken the task.'));

  await tasks.claim('3', 'other');
  for (const id of ['3', '4']) await tasks.release(id);
  await startBot({ onTask: () => 'done' });
  expect(await tasks.waitForAll(['1', '2'])).toMatchObject([{ outcome: 'completed' }, { outcome: 'completed' }]);
  await world.idle();
  expect((await tasks.ready()).map(({ id }) => id)).toEqual(['3', '4']);
});

test('a task that the lead took from a dead bot is done after a restart', async () => {
  const { store, team, tasks, startBot, startLead } = await createTeam();
  const ended = { ...thisProcess(), pid: spawnSync(process.execPath, ['--version']).pid };
  await store.addMember(team, { name: 'bot', agentTeamsSdk: { process: ended } });
  await tasks.claim((await tasks.create({ subject: 'a' })).id, 'bot', { leaseMs: 60_000 });
  const told = latch();
  await startLead({ onProblem: told.open });
  expect(await told).toMatchObject({ type: 'death', taskIds: ['1'] });
  await startBot({ onTask: () => 'done' });
  expect(await tasks.waitFor('1')).toMatchObject({ outcome: 'completed', task: { crashes: 1 } });
});

test('a task that a bot put back in an outage is done after a restart', async () => {
  const { tasks, startBot } = await createTeam();
  const first = await startBot({
    onTask: () => Promise.reject(new UnavailableError('Rate limited', { retryAt: Date.now() + 3_600_000 })),
  });
  await tasks.assign((await tasks.create({ subject: 'a' })).id, 'bot');
  await eventually(async () => expect(await tasks.ready()).toMatchObject([{ freedFrom: 'bot' }]));
  await first.close();
  await startBot({ onTask: () => 'done' });
  expect(await tasks.waitFor('1')).toMatchObject({ outcome: 'completed', task: { attempts: 0 } });
});

test('a bot with no onTask gives up an assigned task with the cause, and keeps one that its program claimed', async () => {
  const world = await createTeam();
  const { tasks, startBot, leadInbox } = world;
  await tasks.createMany([
    { key: 'own', subject: 'own' },
    { key: 'a', subject: 'a' },
    { key: 'b', subject: 'b', blockedBy: ['a'] },
  ]);
  const bot = await startBot({ onMessage: () => undefined });
  await bot.tasks.claim('1', 'bot');
  await tasks.assign('2', 'bot');
  const cause = expect.stringContaining('has no onTask');
  expect(await tasks.waitForAll(['2', '3'])).toMatchObject([
    { outcome: 'failed', task: { failure: { error: cause } } },
    { outcome: 'blocked' },
  ]);
  await eventually(async () => expect(await leadInbox.read({ type: 'text' })).toMatchObject([{ body: cause }]));
  expect(await tasks.get('1')).toMatchObject({ status: 'in_progress', owner: 'bot' });
  expect(await stuckIn(world)).toEqual([
    expect.stringMatching(/^It was given up: .*takes no tasks/),
    'It cannot start, because it waits for a task that was given up or cancelled.',
  ]);
});

test.each([
  ['was cancelled', (tasks) => tasks.cancel('1')],
  ['is given up on: "no disk"', (tasks) => tasks.fail('1', { error: 'no disk', retry: false })],
])('no task is created behind one that %s', async (cause, end) => {
  const { tasks } = await createTeam();
  await tasks.create({ subject: 'a' });
  await end(tasks);
  await expect(tasks.create({ subject: 'b', blockedBy: ['1'] })).rejects.toMatchObject({
    code: 'TASK_BLOCKED',
    message: expect.stringContaining(`Task 1 ${cause}`),
  });
  expect(await tasks.list()).toMatchObject([{ id: '1', blocks: [] }]);
});
