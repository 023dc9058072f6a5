import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Teammate } from '../../src/index.js';
import { worktrees } from '../../src/runtimes/index.js';
import { createTeam, eventually } from '../agents/support/team.js';
import { scratchFolder } from '../support/scratch.js';
import { BIN, connectTo, emptyWorld } from './support.js';

async function ledByClient(...flags) {
  const world = await createTeam();
  const args = [BIN, 'mcp', '--root', world.root, '--team', world.team, '--as', 'team-lead', ...flags];
  return { ...world, ...(await connectTo({ command: process.execPath, args })) };
}

test('as team-lead it takes a dead teammate off the roster, and frees its task', async () => {
  const { call, startProcess, member } = await ledByClient();
  await call('create_task', { subject: 'Lint' });
  await (await startProcess('bot')).crash();
  await eventually(async () => expect(await member('bot')).toBeUndefined());
  await eventually(async () => expect((await call('get_task', { id: 1 })).task.status).toBe('pending'));
  const mail = [];
  while (!mail.some(({ type }) => type === 'problem')) mail.push(...(await call('wait_for_messages')).messages);
  expect(mail.find(({ type }) => type === 'problem').payload.problem).toMatchObject({ type: 'death', member: 'bot' });
});

test('a worker over MCP that is killed leaves the roster, and the lead hears which task it held', async () => {
  const { connect } = emptyWorld();
  const { call } = await connect('team-lead');
  const worker = await connect('alice');
  await call('create_task', { subject: 'One' });
  await worker.call('claim_task');
  await worker.kill('SIGKILL');
  const mail = [];
  while (!mail.some(({ type }) => type === 'problem')) mail.push(...(await call('wait_for_messages')).messages);
  expect(mail.find(({ type }) => type === 'problem').payload.problem).toMatchObject({
    type: 'death',
    member: 'alice',
    task_ids: ['1'],
  });
  expect(await call('get_snapshot')).toMatchObject({ members: [{ name: 'team-lead' }], tasks: [{ state: 'ready' }] });
});

test("the command's JSON and the tools have the same words for every state", async () => {
  const { root, connect } = emptyWorld();
  const { call } = await connect('team-lead');
  const fields = {
    blocked: { blocked_by: ['ready'] },
    scheduled: { start_after: Date.now() + 3_600_000 },
    'awaiting-approval': { approval: 'before' },
  };
  const states = ['ready', 'running', 'completed', 'failed', 'cancelled', ...Object.keys(fields)];
  await call('ensure_tasks', { tasks: states.map((key) => ({ key, subject: key, ...fields[key] })) });
  await call('assign_task', { id: 1, owner: 'team-lead' });
  for (const id of [2, 3, 4]) expect((await call('claim_task', { id })).task.state).toBe('running');
  expect((await call('complete_task', { id: 3 })).task.state).toBe('completed');
  expect((await call('fail_task', { id: 4, error: 'No', retry: false })).task.state).toBe('failed');
  await call('cancel_task', { id: 5 });

  const json = (...args) =>
    JSON.parse(String(execFileSync(process.execPath, [BIN, ...args, '--root', root, '--team', 'crew', '--json'])));
  const ids = states.map((_, index) => index + 1);
  const lists = [
    json('task', 'list'),
    json('status').tasks,
    ids.map((id) => json('task', 'show', String(id))),
    (await call('list_tasks')).tasks,
    (await call('get_snapshot')).tasks,
    (await call('wait_for_tasks', { ids, timeout_ms: 0 })).tasks,
    await Promise.all(ids.map(async (id) => (await call('get_task', { id })).task)),
  ];
  for (const tasks of lists) expect(tasks.map(({ state }) => state)).toEqual(states);
  expect(json('task', 'wait', '3')).toMatchObject([{ outcome: 'completed', task: { state: 'completed' } }]);
  expect((await call('wait_for_tasks', { ids: [3] })).tasks).toMatchObject([
    { outcome: 'completed', state: 'completed' },
  ]);
});

test("a task's branch comes with its outcome", async () => {
  const { store, connect } = emptyWorld();
  const { call } = await connect('team-lead');
  const repo = scratchFolder();
  const git = (...args) => execFileSync('git', args, { cwd: repo, encoding: 'utf8' });
  git('init', '--quiet');
  git('-c', 'user.name=u', '-c', 'user.email=u@localhost', 'commit', '--allow-empty', '-m', 'First');
  const onTask = (_, { cwd }) => writeFileSync(join(cwd, 'notes'), 'Done');
  const bot = new Teammate({
    store,
    team: 'crew',
    name: 'bot',
    claim: () => true,
    workspace: worktrees({ repo }),
    onTask,
  });
  onTestFinished(() => bot.close());
  await bot.start();
  await call('create_task', { subject: 'Write' });
  const [{ branch }] = (await call('wait_for_tasks', { ids: [1] })).tasks;
  expect(git('show', `${branch}:notes`)).toBe('Done');
});

test('--budget sets dollars and tokens', async () => {
  const { call } = await ledByClient('--budget', '2.50usd,9000tokens');
  expect((await call('get_snapshot')).budget).toEqual({ cost_usd: 2.5, tokens: 9000 });
});

test.each([
  ['team-lead', '5,000tokens', 'takes US dollars or tokens'],
  ['team-lead', '200000', 'takes US dollars or tokens'],
  ['alice', '5usd', 'needs --as team-lead'],
])('as %s, --budget %s is refused', (name, limit, cause) => {
  const { status, stderr } = spawnSync(process.execPath, emptyWorld().argsFor(name, '--budget', limit));
  expect(status).toBe(2);
  expect(String(stderr)).toContain(cause);
});

test('as team-lead it leaves requests and notices to its client', async () => {
  const { call, startBot, leadInbox } = await ledByClient();
  const bot = await startBot({
    onMessage: () => bot.requestPlanApproval('Drop it').then((each) => verdicts.push(each)),
  });
  const verdicts = [];
  await call('send_message', { to: 'bot', text: 'Plan' });
  const [request] = (await call('wait_for_messages')).messages;
  const { requestId, timestamp } = request.payload;
  const payload = { type: 'plan_approval_response', requestId, timestamp, approved: true };
  await call('send_payload', { to: 'bot', payload });
  expect((await call('wait_for_messages')).messages).toMatchObject([{ type: 'idle_notification' }]);
  expect(verdicts).toMatchObject([{ approved: true }]);
  expect(await leadInbox.read({ unread: true })).toHaveLength(1);
});

test('a lead that goes frees the tasks that its client holds', async () => {
  const { call, client, tasks } = await ledByClient();
  await call('create_task', { subject: 'Lint' });
  await call('claim_task');
  await client.close();
  expect(await tasks.get('1')).toMatchObject({ status: 'pending', attempts: 0 });
});
