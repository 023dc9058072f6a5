import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { createTeam, eventually } from '../agents/support/team.js';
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
  expect(mail.at(-1).payload.problem).toMatchObject({ type: 'death', member: 'alice', taskIds: ['1'] });
  expect(await call('get_snapshot')).toMatchObject({ members: [{ name: 'team-lead' }], tasks: [{ state: 'ready' }] });
});

test('--budget sets dollars and tokens', async () => {
  const { call } = await ledByClient('--budget', '2.50usd,9000tokens');
  expect((await call('get_snapshot')).budget).toEqual({ cost_usd: 2.5, tokens: 9000 });
});

test.each([
  ['team-lead', '5,000tokens', 'takes US dollars or tokens'],
  ['alice', '5', 'needs --as team-lead'],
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
