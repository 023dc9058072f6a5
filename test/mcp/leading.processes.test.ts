import { expect, test } from 'vitest';
import { createTeam, eventually } from '../agents/support/team.js';
import { BIN, connectTo } from './support.js';

async function ledByClient() {
  const world = await createTeam();
  const args = [BIN, 'mcp', '--root', world.root, '--team', world.team, '--as', 'team-lead'];
  return { ...world, ...(await connectTo({ command: process.execPath, args })) };
}

test('as team-lead it takes a dead teammate off the roster, and frees its task', async () => {
  const { call, startProcess, member } = await ledByClient();
  await call('create_task', { subject: 'Lint' });
  await (await startProcess('bot')).crash();
  await eventually(async () => expect(await member('bot')).toBeUndefined());
  await eventually(async () => expect((await call('get_task', { id: 1 })).task.status).toBe('pending'));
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
