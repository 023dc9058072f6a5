import { once } from 'node:events';
import { mkdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { build } from '../../../src/index.js';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

function lockInbox({ root, team }, name) {
  const lock = join(root, 'teams', team, 'inboxes', `${name}.json.lock`);
  mkdirSync(lock);
  return () => rmdirSync(lock);
}

test('a bot that lost a task by stalling warns, and does not take it back', async () => {
  const { tasks, startProcess, idle } = await createTeam();
  await tasks.create({ subject: 'slow' });
  const { child } = await startProcess('staller');
  await eventually(() => tasks.claim('1', 'other', { leaseMs: 1 }));
  child.stdin.end();
  expect(String(await once(child.stdout, 'data'))).toContain('lost task 1 to other');
  await idle('staller');
  expect(await tasks.get('1')).toMatchObject({ owner: 'other', status: 'in_progress' });
});

test('a task that is assigned again while its interrupted handler winds down runs again', async () => {
  const { tasks, startBot, startLead } = await createTeam();
  const [lead, started, woundDown] = [await startLead(), latch(), latch()];
  await startBot({ onTask: ({ description }) => description || (started.open(), woundDown) });
  await tasks.assign((await tasks.create({ subject: 'x' })).id, 'bot');
  await started;
  await lead.interrupt('bot', 'Wrong file');
  await tasks.update('1', { description: 'second try' });
  await tasks.assign('1', 'bot');
  woundDown.open();
  expect((await tasks.waitFor('1')).task.result).toBe('second try');
});

test('an interrupt frees a task whose handler ignores it, and an earlier assignment does not restart it', async () => {
  const { tasks, startBot, startLead, idle } = await createTeam();
  const [lead, started] = [await startLead(), latch()];
  await startBot({ onTask: () => (started.open(), new Promise(() => {})) });
  await Promise.all([tasks.assign((await tasks.create({ subject: 'x' })).id, 'bot'), started]);
  await lead.interrupt('bot', 'Stop');
  await idle();
  expect(await tasks.ready()).toMatchObject([{ id: '1' }]);
});

test('the idle notice names a message that an interrupt dropped', async () => {
  const { startBot, startLead, leadInbox, idle } = await createTeam();
  const [lead, started] = [await startLead(), latch()];
  await startBot({ onMessage: async (_, { signal }) => (started.open(), Promise.reject(await aborted(signal))) });
  const [{ id }] = await Promise.all([leadInbox.send('bot', 'Work'), started]);
  await lead.interrupt('bot', 'Stop');
  await idle();
  expect((await leadInbox.read()).at(-1).payload.result).toContain(`dropped message ${id}`);
});

test('a handler that runs again does not repeat a reply that has left the inbox', async () => {
  const { startBot, inboxOf, idle } = await createTeam();
  const user = inboxOf('user');
  async function onMessage(_, { reply }) {
    await user.ack(await reply('On it'));
    await user.archive();
    throw new Error('Broke');
  }
  await startBot({ onMessage });
  await user.send('bot', 'Work');
  await idle();
  const bodies = (await user.read({ archived: true })).map(({ body }) => body);
  expect(bodies).toEqual(['On it', expect.stringContaining('Broke')]);
});

test('a lead that answers every report and a bot that fails on every answer come to an end', async () => {
  const { startBot, startLead, leadInbox, warnings } = await createTeam();
  await startLead({ onMessage: (_, { reply }) => reply('Try again') });
  await startBot({ onMessage: () => Promise.reject(new Error('Broke')) });
  await leadInbox.send('bot', 'Work');
  await eventually(() => expect(warnings).toHaveLength(6));
  await eventually(async () => expect((await leadInbox.read()).at(-1).payload.type).toBe('idle_notification'));
  expect(await leadInbox.read({ type: 'text' })).toHaveLength(5);
});

test('a request whose time runs out at a lock is never sent', async () => {
  const made = await createTeam();
  const [lead, bot] = [await made.startLead(), await made.startBot()];
  const unlocks = ['bot', 'team-lead'].map((name) => lockInbox(made, name));
  const limit = { timeoutMs: 50 };
  const calls = [
    lead.ask('bot', 'Hello?', limit),
    lead.requestShutdown('bot', limit),
    bot.requestPlanApproval('Plan', limit),
  ];
  expect((await Promise.allSettled(calls)).map(({ reason }) => reason.code)).toEqual(['TIMEOUT', 'TIMEOUT', 'TIMEOUT']);
  for (const unlock of unlocks) unlock();
  await Promise.all([lead.inbox.close(), bot.inbox.close()]);
  expect([await made.inboxOf('bot').read(), await made.leadInbox.read()]).toEqual([[], []]);
});

test('a refusal to shut down outlasts a lock', async () => {
  const made = await createTeam({ lockTimeoutMs: 200 });
  await made.startBot({ onShutdown: () => false });
  const unlock = lockInbox(made, 'team-lead');
  await made.leadInbox.send('bot', build.shutdownRequest({ from: 'team-lead', to: 'bot' }));
  await eventually(() => expect(made.warnings).not.toEqual([]));
  unlock();
  expect((await made.leadInbox.waitFor()).payload.type).toBe('shutdown_rejected');
});

test('a bot still hears its lead while its idle gate runs', async () => {
  const { startBot, startLead, leadInbox } = await createTeam();
  const [lead, entered] = [await startLead(), latch()];
  await startBot({ gates: { TeammateIdle: () => (entered.open(), new Promise(() => {})) } });
  await Promise.all([leadInbox.send('bot', 'Work'), entered]);
  expect(await lead.requestShutdown('bot')).toEqual({ approved: true });
});

test('run refuses what is no signal', async () => {
  const bot = await (await createTeam()).startBot();
  await expect(bot.run({ signal: new AbortController() })).rejects.toMatchObject({ code: 'INVALID_INPUT' });
});
