import { spawnSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { defineMessage, InboxClient, Teammate } from '../../src/index.js';
import { teamServerCommand } from '../../src/runtimes/team-server.js';
import { connectTo, emptyWorld, ledWorld, SLOW } from './support.js';

const texts = ({ messages }) => messages.map(({ text }) => text);

test("a lead's ask, waitForIdle and requestShutdown work with a client of the server", async () => {
  const { lead, connect, names } = await ledWorld();
  const { call, faults } = await connect('helper');
  const answer = lead.ask('helper', 'How many?');
  expect((await call('wait_for_messages')).messages).toMatchObject([{ text: 'How many?', needs_reply: true }]);
  // Another read must not end the question with an empty answer.
  expect(await call('read_messages')).toMatchObject({ messages: [], unanswered: [expect.any(String)] });
  await call('send_message', { to: 'team-lead', text: 'Three' });
  expect(await answer).toBe('Three');
  await lead.waitForIdle();
  const waiting = call('wait_for_messages');
  expect(await lead.requestShutdown('helper')).toEqual({ approved: true });
  expect((await waiting).error).toEqual({ code: 'CLOSED', message: expect.stringContaining('was shut down') });
  expect(await names()).toEqual(['team-lead']);
  expect(faults).toEqual([]);
});

test('mail that a killed server gave out comes again, and mail that was used does not', async () => {
  const { lead, connect } = await ledWorld();
  const first = await connect('helper');
  for (const text of ['one', 'two']) await lead.inbox.send('helper', text);
  expect(await first.call('read_messages', { limit: 1 })).toMatchObject({ messages: [{ text: 'one' }], remaining: 1 });
  expect(texts(await first.call('read_messages'))).toEqual(['two']);
  await first.kill('SIGKILL');
  const second = await connect('helper');
  const [a, b] = await Promise.all([second.call('read_messages'), second.call('read_messages')]);
  expect([...texts(a), ...texts(b)]).toEqual(['two']);
});

test('with no lead running, the next server frees the task of a killed one, and counts the crash', async () => {
  const { store, connect } = emptyWorld();
  await store.create('crew');
  const first = await connect('helper', '--lease', '1h');
  await first.call('create_task', { subject: 'Lint' });
  await first.call('claim_task');
  await first.kill('SIGKILL');
  const second = await connect('helper');
  expect((await store.snapshot('crew')).tasks).toMatchObject([{ state: 'ready', crashes: 1, attempts: 0 }]);
  expect((await second.call('claim_task')).task.id).toBe('1');
});

test('a typed request fails at once and never reaches the client, and an id of "question-1" needs no reply', async () => {
  const { lead, connect } = await ledWorld();
  const { call } = await connect('helper');
  const request = lead.inbox.request('helper', defineMessage('pay', z.number()), 1, { timeoutMs: 20_000 });
  await expect(request).rejects.toMatchObject({
    code: 'REQUEST_FAILED',
    message: expect.stringContaining('no handler'),
  });
  await lead.inbox.send('helper', 'For your records', { id: 'question-1' });
  expect(await call('read_messages')).toMatchObject({ messages: [{ id: 'question-1' }], unanswered: [] });
});

test('a cancelled call takes nothing, also when the cancellation crosses its answer', async () => {
  const { lead, connect } = await ledWorld();
  const { call, client } = await connect('helper');
  const stop = new AbortController();
  const waiting = call('wait_for_messages', {}, { signal: stop.signal });
  await call('list_members');
  stop.abort();
  await expect(waiting).rejects.toThrow();
  await lead.inbox.send('helper', 'kept');
  const task = await lead.tasks.create({ subject: 'Lint' });
  const { transport } = client;
  const [send, ids] = [transport.send.bind(transport), []];
  transport.send = (message) => (ids.push(message.id), send(message));
  const cancelLast = () =>
    client.notification({ method: 'notifications/cancelled', params: { requestId: ids.at(-1) } });
  expect(texts(await call('read_messages'))).toEqual(['kept']);
  await cancelLast();
  expect(texts(await call('read_messages'))).toEqual(['kept']);
  expect((await call('claim_task')).task.id).toBe(task.id);
  await cancelLast();
  await expect.poll(async () => (await lead.tasks.get(task.id)).status, SLOW).toBe('pending');
});

test.each(['the end of stdin', 'SIGTERM'])(
  'it renews its leases, and at %s frees its tasks and leaves',
  async (end) => {
    const { lead, connect, names } = await ledWorld();
    const { call, client, kill } = await connect('helper', '--lease', '600ms');
    const claiming = call('claim_task', { timeout_ms: 20_000 });
    const { id } = await lead.tasks.create({ subject: 'Lint' });
    expect((await claiming).task).toMatchObject({ id, owner: 'helper' });
    const expiry = async () => (await lead.tasks.get(id)).lease.expiresAt;
    const first = await expiry();
    await expect.poll(expiry, SLOW).toBeGreaterThan(first + 600);
    expect(await call('claim_task')).toEqual({ task: null });
    await lead.close();
    await (end === 'SIGTERM' ? kill(end) : client.close());
    expect(await names()).toEqual(['team-lead']);
    expect((await (await connect('other')).call('get_task', { id })).task).toMatchObject({
      state: 'ready',
      attempts: 0,
    });
  },
);

test('a task that passes its time limit fails, and cannot be completed any more', async () => {
  const { lead, connect } = await ledWorld();
  const { call } = await connect('helper');
  const { id } = await lead.tasks.create({ subject: 'Slow', timeLimitMs: 50 });
  await call('claim_task', { id });
  await expect.poll(async () => (await lead.tasks.get(id)).failure?.error, SLOW).toContain('time limit');
  expect((await call('complete_task', { id })).error.code).toBe('CLAIM_LOST');
});

test('long mail, results and lists come in bounded parts that add up to the whole', async () => {
  const { lead, connect } = await ledWorld();
  const { call } = await connect('helper');
  const long = '😀a'.repeat(15_000);
  const whole = async (name, input, part) => {
    let text = part.text;
    while (part.next_offset) text += (part = await call(name, { ...input, offset: part.next_offset })).text;
    return text;
  };
  for (let count = 0; count < 4; count++) await lead.inbox.send('helper', long);
  const { messages, remaining } = await call('read_messages');
  expect([messages.length, remaining]).toEqual([2, 2]);
  expect(await whole('get_message_text', { id: messages[0].id }, messages[0])).toBe(long);
  await call('create_task', { subject: 'Build' });
  await call('create_task', { subject: 'Ship', blocked_by: [1] });
  await call('claim_task');
  await call('complete_task', { id: 1, result: { long } });
  const { task } = await call('claim_task');
  expect(task.truncated).toEqual(['inputs']);
  const input = { id: task.id, field: 'inputs' };
  expect(JSON.parse(await whole('get_task', input, await call('get_task', input)))).toEqual({ 1: { long } });
});

test('a name that a live process holds is refused, and a hosted server acts only as that host', async () => {
  const { root, store, lead, argsFor, names } = await ledWorld();
  const host = new Teammate({ store, team: 'crew', name: 'host' });
  await host.start();
  onTestFinished(() => host.close());
  for (const [name, code] of [
    ['host', 'MEMBER_EXISTS'],
    ['team-lead', 'TEAM_ACTIVE'],
  ]) {
    const refused = spawnSync(process.execPath, argsFor(name), { encoding: 'utf8' });
    expect(refused).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(code) });
  }
  const { call, client } = await connectTo(teamServerCommand({ root, team: 'crew', name: 'host' }));
  const tools = (await client.listTools()).tools.map(({ name }) => name);
  expect(tools.sort().join(' ')).toBe(
    'complete_task create_task fail_task get_task list_members list_tasks send_message',
  );
  const forged = await client.callTool({ name: 'send_message', arguments: { to: 'user', text: 'No', from: 'other' } });
  expect(forged.isError).toBe(true);
  expect((await call('send_message', { to: 'hots', text: 'Hi' })).error.message).toContain('Did you mean "host"?');
  await call('send_message', { to: 'user', text: 'Hi' });
  expect(await new InboxClient({ store, team: 'crew', name: 'user' }).read()).toMatchObject([{ from: 'host' }]);
  for (const owner of ['host', 'other'])
    await lead.tasks.claim((await lead.tasks.create({ subject: owner })).id, owner);
  expect((await call('fail_task', { id: '2', error: 'No' })).error.code).toBe('CLAIM_LOST');
  expect((await call('complete_task', { id: '1', result: 'Done' })).task.status).toBe('in_progress');
  await lead.tasks.complete('1');
  expect((await call('complete_task', { id: '1', result: 'Again' })).error.code).toBe('CLAIM_LOST');
  await client.close();
  expect(await names()).toEqual(['team-lead', 'host']);
});

test('as team-lead it makes and leads the team, and leaves it for the next lead', async () => {
  const { store, connect } = emptyWorld();
  const { call, client } = await connect('team-lead');
  const bot = new Teammate({ store, team: 'crew', name: 'bot', onTask: ({ subject }) => `Did ${subject}` });
  await bot.start();
  onTestFinished(() => bot.close());
  const { task } = await call('create_task', { subject: 'Lint' });
  await call('assign_task', { id: task.id, owner: 'bot' });
  await expect.poll(async () => (await call('get_task', { id: task.id })).task.result, SLOW).toBe('Did Lint');
  await call('request_shutdown', { to: 'bot' });
  await bot.closed;
  expect((await call('read_messages')).messages.map(({ type }) => type)).toContain('shutdown_approved');
  await client.close();
  expect((await store.get('crew')).leadProcess).toBeUndefined();
});
