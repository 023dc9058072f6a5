import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TaskQueue, TeamLead } from '../../../src/index.js';
import { findLeftovers, removeLeftovers } from '../../../src/operations/prune/prune.js';
import { identityOfProcess, livenessOf, thisProcess } from '../../../src/platform/identity/process-identity.js';
import { SDK_KEY } from '../../../src/protocol/names.js';
import { emptyRoot } from '../support.js';

const SESSION = '1a2b3c4d-0000-4000-8000-000000000000';
const onLinux = test.runIf(process.platform === 'linux');

function startProcess(env = {}) {
  const child = spawn(process.execPath, ['-e', 'process.stdin.resume()'], { env });
  const exited = once(child, 'exit');
  const kill = async () => void (child.kill('SIGKILL'), await exited);
  onTestFinished(kill);
  return { identity: identityOfProcess(child.pid), kill };
}

const bot = (process) => ({ name: 'bot', [SDK_KEY]: { process } });

async function leftovers() {
  const world = emptyRoot();
  const { root, put, json } = world;
  const { identity: dead, kill } = startProcess();
  await kill();
  const list = (name) => put(`tasks/${name}/1.json`, { id: '1', subject: 'Work', status: 'pending' });
  const team = (name, config = {}, ...teammates) => {
    put(`teams/${name}/config.json`, {
      name,
      leadProcess: dead,
      members: [{ name: 'team-lead' }, ...teammates],
      ...config,
    });
    list(name);
  };
  const age = (days) => {
    const time = new Date(Date.now() - days * 86_400_000);
    for (const name of readdirSync(root, { recursive: true })) utimesSync(join(root, name), time, time);
  };
  const prune = async (flags = '') =>
    (await json(`prune${flags}`)).map(({ outcome, kind, name }) => `${outcome} ${kind} ${name}`);
  return { ...world, dead, list, team, age, prune, has: (name) => existsSync(join(root, name)) };
}

test('lists by default, and removes only with --yes', async () => {
  const { team, list, put, age, prune, has, run } = await leftovers();
  team('crashed');
  list('old');
  put('agent-teams-sdk/bot-logs/gone-1.log', 'Bye');
  age(31);
  list('recent');
  const found = ['team crashed', 'task-list old', 'bot-log gone-1.log'];
  const paths = ['teams/crashed', 'tasks/crashed', 'tasks/old', 'agent-teams-sdk/bot-logs/gone-1.log'];
  expect(await run('prune')).toMatchObject({
    stdout: 'Would remove the team crashed.\nWould remove the task list old.\nWould remove the bot log gone-1.log.\n',
    stderr: expect.stringContaining('--yes'),
  });
  expect(await prune(' --older-than 40d')).toEqual(['kept team crashed']);
  expect(await run('prune --team crashed --yes')).toMatchObject({ code: 2 });
  expect(paths.filter(has)).toEqual(paths);
  expect(await prune(' --yes')).toEqual(found.map((one) => `removed ${one}`));
  expect([...paths, 'tasks/recent'].filter(has)).toEqual(['tasks/recent']);
});

test('keeps the work of a lead that has just died, unless it is told not to wait', async () => {
  const { team, list, age, prune, has } = await leftovers();
  team('crashed');
  age(31);
  list('crashed');
  for (const flags of [' --yes', ' --older-than 30d --yes']) expect(await prune(flags)).toEqual(['kept team crashed']);
  expect(has('tasks/crashed/1.json')).toBe(true);
  age(0.001);
  expect(await prune(' --older-than 1s --yes')).toEqual(['removed team crashed']);
});

test('a team whose lead is in another container is deleted only with force', async () => {
  const { store, team, dead, has } = await leftovers();
  team('elsewhere', { leadProcess: { ...dead, pidSpace: 'another-host' } });
  await expect(store.delete('elsewhere')).rejects.toMatchObject({ code: 'TEAM_ACTIVE' });
  expect(has('tasks/elsewhere/1.json')).toBe(true);
  await store.delete('elsewhere', { force: true });
  expect(has('tasks/elsewhere')).toBe(false);
});

test('never touches a team that is or may be alive, nor what it may use', async () => {
  const { store, team, list, put, dead, age, prune } = await leftovers();
  team('alive', { leadProcess: thisProcess(), leadSessionId: SESSION });
  team('older', { leadProcess: undefined });
  team('elsewhere', { leadProcess: { ...dead, pidSpace: 'another-host' } });
  put('teams/my-team/config.json', '{"members": 3}');
  const lead = new TeamLead({ store, team: 'closed' });
  await lead.start();
  await lead.close();
  for (const name of [SESSION, 'My_Team']) list(name);
  put('agent-teams-sdk/bot-logs/alive-1.log', 'Hello');
  age(400);
  expect(await prune(' --yes --history')).toEqual([]);
});

onLinux("lists a dead team's running teammates, and ends them with --yes", async () => {
  const { team, json, age, prune } = await leftovers();
  const { identity } = startProcess({ CLAUDE_CODE_TASK_LIST_ID: 'with-bot' });
  team('with-bot', {}, bot(identity));
  age(31);
  expect(await json('prune')).toMatchObject([{ running: [{ name: 'bot', pid: identity.pid }] }]);
  expect(livenessOf(identity)).toBe('alive');
  expect(await prune(' --yes')).toEqual(['removed team with-bot']);
  expect(livenessOf(identity)).toBe('dead');
});

test('keeps a dead team whose teammate cannot be ended safely, and signals nobody', async () => {
  const { team, put, prune, has } = await leftovers();
  const [{ identity }, { identity: shared }] = [startProcess(), startProcess()];
  team('a-unidentified', {}, bot({ pid: identity.pid }));
  team('b-elsewhere', {}, bot({ ...identity, pidSpace: 'another-host' }));
  team('c-shared', {}, bot(shared));
  team('live', { leadProcess: shared });
  team('d-launched');
  put('teams/d-launched/.session-team-lead', String(identity.pid));
  team('e-pane', {}, { name: 'alice', backendType: 'tmux' });
  const names = ['a-unidentified', 'b-elsewhere', 'c-shared', 'd-launched', 'e-pane'];
  expect(await prune(' --yes')).toEqual(names.map((name) => `kept team ${name}`));
  expect(names.filter((name) => has(`tasks/${name}/1.json`))).toEqual(names);
  expect([identity, shared].map(livenessOf)).toEqual(['alive', 'alive']);
});

test('keeps a dead team whose teammate in tmux also serves a live team', async () => {
  const { root, team, dead, json } = await leftovers();
  const { identity } = startProcess();
  const tmux = { socket: join(root, 'socket'), server: dead };
  team('crashed', {}, { name: 'alice', [SDK_KEY]: { process: identity, tmux } });
  team('live', { leadProcess: identity });
  expect(await json('prune')).toMatchObject([
    { name: 'crashed', outcome: 'kept', keptBecause: expect.stringContaining('also serves') },
  ]);
});

onLinux('keeps a list that a running session was told to use', async () => {
  const { team, list, age, prune } = await leftovers();
  team('used-team');
  list('used-list');
  for (const name of ['used-team', 'used-list']) startProcess({ CLAUDE_CODE_TASK_LIST_ID: name });
  age(31);
  expect(await prune(' --yes')).toEqual(['kept team used-team', 'kept task-list used-list']);
});

test('keeps what came back to life after it was listed', async () => {
  const { store, team, list, age, has } = await leftovers();
  const { identity } = startProcess();
  team('crashed', {}, bot(identity));
  for (const name of ['adopted', 'written']) list(name);
  age(31);
  const found = await findLeftovers(store, {});
  await using lead = new TeamLead({ store, team: 'crashed' });
  await lead.start();
  await store.create('adopted');
  list('written');
  expect((await removeLeftovers(found)).map(({ outcome }) => outcome)).toEqual(['kept', 'kept', 'kept']);
  expect(['crashed', 'adopted', 'written'].every((name) => has(`tasks/${name}/1.json`))).toBe(true);
  expect(livenessOf(identity)).toBe('alive');
});

test('removes a record of ensure with its list, or once it has long outlived it', async () => {
  const { root, store, age, prune } = await leftovers();
  for (const team of ['here', 'no-team', 'no-list']) {
    await store.create(team);
    await new TaskQueue({ store, team }).ensure([{ key: 'build', subject: 'Build' }]);
  }
  for (const name of ['teams/no-team', 'teams/no-list', 'tasks/no-list']) rmSync(join(root, name), { recursive: true });
  expect(await prune(' --yes')).toEqual([]);
  age(31);
  expect(await prune(' --yes')).toEqual(['removed task-list no-team', 'removed ensure-record no-list']);
  expect(readdirSync(join(root, 'agent-teams-sdk', 'ensured'))).toEqual(['here']);
});

test('removes a history only with --history, and only once its team is gone', async () => {
  const { store, team, age, prune } = await leftovers();
  team('crashed');
  for (const name of ['gone', 'here']) await store.create(name);
  for (const name of ['crashed', 'gone', 'here']) await store.keepHistory(name);
  await store.delete('gone');
  age(31);
  expect(await prune(' --yes')).toEqual(['removed team crashed']);
  expect(await prune(' --yes --history')).toEqual(['removed history crashed', 'removed history gone']);
  await expect(store.history('gone')).rejects.toMatchObject({ code: 'TEAM_NOT_FOUND' });
  expect(await store.history('here')).not.toEqual([]);
});
