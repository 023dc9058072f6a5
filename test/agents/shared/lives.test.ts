import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { build as bundle } from 'tsup';
import { expect, onTestFinished, test } from 'vitest';
import { build, TeamWatcher } from '../../../src/index.js';
import { hasThreadEnded } from '../../../src/platform/identity/thread-identity.js';
import { scratchFolder } from '../../support/scratch.js';
import { createTeam, eventually } from '../support/team.js';

test('the signal of a task that succeeded or failed never aborts', async () => {
  const { tasks, startBot, idle } = await createTeam();
  const signals = [];
  const specs = Array.from({ length: 50 }, (_, n) => ({
    key: `k${n}`,
    subject: n % 10 ? 'ok' : 'bad',
    maxAttempts: 1,
  }));
  const ids = Object.values(await tasks.createMany(specs)).map(({ id }) => id);
  const onTask = ({ subject }, { signal }) => {
    signals.push(signal);
    if (subject === 'bad') throw new Error('bad');
  };
  await startBot({ claim: () => true, onTask });
  await tasks.waitForAll(ids);
  await idle();
  expect(signals.map(({ aborted }) => aborted)).toEqual(ids.map(() => false));
});

test('a long error is cut between characters', async () => {
  const { tasks, startBot } = await createTeam();
  await tasks.create({ subject: 'x', maxAttempts: 1 });
  await startBot({ claim: () => true, onTask: () => Promise.reject(new Error(`a${'😀'.repeat(5000)}`)) });
  expect((await tasks.waitFor('1')).task.failure.error).toMatch(
    /^a(😀){100,} \[… cut from 10001 characters …\] (😀){100,}$/u,
  );
});

test.each(['startBot', 'startLead'])('close ends the pending waits of %s, and later calls work', async (start) => {
  const team = await createTeam();
  const agent = await team[start]();
  await agent.tasks.create({ subject: 'never done' });
  const waits = [agent.inbox.waitFor({ from: 'nobody' }), agent.tasks.waitFor('1')].map((wait) =>
    wait.catch(({ code }) => code),
  );
  const loop = agent.inbox.messages().next();
  expect(await agent.close()).toBeUndefined();
  expect(await Promise.all([...waits, loop, agent.closed])).toEqual(['CLOSED', 'CLOSED', { done: true }, undefined]);
  const later = agent.tasks.waitFor('1');
  await agent.tasks.complete('1');
  expect((await later).outcome).toBe('completed');
});

test.each([
  ['closed', (_, bot) => bot.close()],
  ['shutdown', ({ leadInbox }) => leadInbox.send('bot', build.shutdownRequest({ from: 'team-lead', to: 'bot' }))],
  ['removed', ({ store, team }) => store.removeMember(team, 'bot')],
  ['replaced', ({ store, team }) => store.updateMember(team, 'bot', { joinedAt: 1 })],
  ['team-deleted', ({ store, team }) => store.delete(team, { force: true })],
])('a bot says that it closed as %s', async (reason, end) => {
  const team = await createTeam();
  const bot = await team.startBot();
  expect(bot.closeReason).toBeUndefined();
  await end(team, bot);
  await bot.closed;
  await bot.close();
  expect(bot.closeReason).toBe(reason);
});

test('a lead says that its team was deleted', async () => {
  const { store, team, startLead } = await createTeam();
  const lead = await startLead();
  await store.delete(team);
  await lead.closed;
  expect(lead.closeReason).toBe('team-deleted');
});

async function startWorker(code, workerData) {
  const worker = new Worker(code, { eval: true, workerData });
  onTestFinished(() => worker.terminate());
  return { worker, said: (await once(worker, 'message'))[0] };
}

test.each([
  ['Teammate', 'startBot', 'MEMBER_EXISTS'],
  ['TeamLead', 'startLead', 'TEAM_ACTIVE'],
])('a %s whose worker thread died can start again, and not before', async (kind, start, code) => {
  const team = await createTeam();
  const program = `
    const { parentPort, workerData: { kind, root, team } } = require('node:worker_threads');
    import('agent-teams-sdk').then(async (sdk) => {
      await new sdk[kind]({ store: new sdk.TeamStore({ root }), team, ...(kind === 'Teammate' && { name: 'bot' }) }).start();
      parentPort.postMessage('started');
    });`;
  const { worker } = await startWorker(program, { kind, root: team.root, team: team.team });
  await expect(team[start]()).rejects.toMatchObject({ code });
  await worker.terminate();
  expect((await team[start]()).closeReason).toBeUndefined();
});

test('without /proc, the end of a thread shows in the file that it held open', async () => {
  const outDir = scratchFolder();
  await bundle({
    entry: ['src/platform/identity/thread-identity.ts'],
    format: 'cjs',
    outDir,
    config: false,
    silent: true,
  });
  const text = `const { holdThreadToken } = require(${JSON.stringify(join(outDir, 'thread-identity.cjs'))});
    require('node:worker_threads').parentPort.postMessage(holdThreadToken());
    setInterval(() => {}, 1000);`;
  const first = await startWorker(text);
  expect(hasThreadEnded(process.pid, first.said)).toBe(false);
  await first.worker.terminate();
  const successor = await startWorker(text);
  expect([first, successor].map(({ said }) => hasThreadEnded(process.pid, said))).toEqual([true, false]);
});

test('a listener that throws does not hide the event from the next', async () => {
  const { store, team, tasks, warnings } = await createTeam();
  const watcher = new TeamWatcher({ store, team });
  onTestFinished(() => watcher.close());
  const heard = [];
  watcher.once('task:created', () => {
    throw new Error('first');
  });
  watcher.on('task:created', ({ task }) => heard.push(`second ${task.id}`));
  await watcher.start();
  await tasks.createMany([
    { key: 'a', subject: 'a' },
    { key: 'b', subject: 'b' },
  ]);
  await eventually(() => expect(heard).toEqual(['second 1', 'second 2']));
  expect(warnings).toMatchObject([{ message: 'A listener for "task:created" threw: first' }]);
});

test('a lead that cannot end a teammate on another host says so', async () => {
  const { store, team, startLead, warnings } = await createTeam();
  const process = { pid: 4242, pidSpace: 'elsewhere' };
  const agentTeamsSdk = { process, tmux: { socket: join(scratchFolder(), 'socket'), server: process } };
  await store.addMember(team, { name: 'alice', backendType: 'tmux', agentTeamsSdk });
  await (await startLead()).close();
  expect(warnings).toMatchObject([{ member: 'alice', message: expect.stringContaining('may still run') }]);
});
