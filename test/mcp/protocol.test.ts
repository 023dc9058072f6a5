import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { InboxClient } from '../../src/index.js';
import { serveTeam } from '../../src/mcp/serve-team.js';
import { ledWorld } from './support.js';

/** A client that writes JSON-RPC by hand, so that it can send what JavaScript cannot hold. */
async function session(store) {
  const [stdin, stdout, answers, notices] = [new PassThrough(), new PassThrough(), new Map(), []];
  const options = { store, team: 'crew', name: 'helper', isHosted: false, stdin, stdout };
  const served = serveTeam({ ...options, signal: new AbortController().signal, onError: (each) => notices.push(each) });
  const end = () => (stdin.end(), served);
  onTestFinished(end);
  createInterface({ input: stdout }).on('line', (line) => {
    const message = JSON.parse(line);
    if (message.id === undefined) notices.push(message);
    else answers.get(message.id)(message.result);
  });
  const request = (method, params) =>
    new Promise((resolve) => {
      const id = answers.size;
      answers.set(id, resolve);
      const text = typeof params === 'string' ? params : JSON.stringify(params);
      for (const part of `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${text}}\n`.match(/.{1,7}/gs))
        stdin.write(part);
    });
  await request('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 't', version: '1' },
  });
  const call = async (name, input = {}) => (await request('tools/call', { name, arguments: input })).structuredContent;
  return { request, call, notices, end };
}

const unread = async (store) =>
  (await new InboxClient({ store, team: 'crew', name: 'helper' }).read({ unread: true })).map(({ body }) => body);

test("an answer marks read its sender's mail, so ask goes on and no later session gets that mail", async () => {
  const { store, lead } = await ledWorld();
  const first = await session(store);
  for (const text of ['one', 'two']) await lead.inbox.send('helper', text);
  await first.call('read_messages');
  await first.call('send_message', { to: 'team-lead', text: 'Both done' });
  await lead.waitForIdle();
  await first.end();
  const second = await session(store);
  const answer = lead.ask('helper', 'How many?');
  expect((await second.call('wait_for_messages')).messages).toMatchObject([{ text: 'How many?' }]);
  await second.call('send_message', { to: 'team-lead', text: 'Two' });
  expect(await answer).toBe('Two');
});

test("reply_to leaves later mail and others' mail unread, and works in a later session", async () => {
  const { store, lead } = await ledWorld();
  const first = await session(store);
  await new InboxClient({ store, team: 'crew', name: 'user' }).send('helper', 'other');
  for (const text of ['one', 'two', 'three']) await lead.inbox.send('helper', text);
  const { messages } = await first.call('read_messages');
  await first.call('send_message', { to: 'team-lead', text: 'Done', reply_to: messages[2].id });
  expect(await unread(store)).toEqual(['other', 'three']);
  await first.end();
  await (await session(store)).call('send_message', { to: 'team-lead', text: 'Done', reply_to: messages[3].id });
  expect(await unread(store)).toEqual(['other']);
});

test('a client can send quiet mail', async () => {
  const { store, lead } = await ledWorld();
  await (await session(store)).call('send_message', { to: 'team-lead', text: 'CI is green', wake: false });
  expect(await lead.inbox.read({ type: 'text' })).toMatchObject([{ body: 'CI is green', wake: false }]);
});

test('ending a task marks its assignment read', async () => {
  const { store, lead } = await ledWorld();
  const { call } = await session(store);
  const { id } = await lead.tasks.create({ subject: 'Lint' });
  await lead.tasks.assign(id, 'helper');
  expect((await call('read_messages')).messages).toMatchObject([{ type: 'task_assignment' }]);
  await call('claim_task', { id });
  await call('complete_task', { id });
  expect(await unread(store)).toEqual([]);
});

test('null stands for an argument that is left out, and the schemas have no exclusive bounds', async () => {
  const { store } = await ledWorld();
  const { call, request } = await session(store);
  expect(await call('read_messages', { limit: null })).toMatchObject({ messages: [] });
  await call('create_task', { subject: 'Lint', description: null, blocked_by: null, max_attempts: null });
  expect((await call('claim_task', { id: null, timeout_ms: null })).task).toMatchObject({ id: '1', max_attempts: 3 });
  for (const input of [{ subject: null }, { subject: 'Lint', ownr: null }, { subject: 'Lint', max_attempts: 0 }])
    expect((await request('tools/call', { name: 'create_task', arguments: input })).isError).toBe(true);
  const { tools } = await request('tools/list', {});
  expect(JSON.stringify(tools)).not.toContain('exclusiveM');
  expect(tools.find(({ name }) => name === 'send_message').inputSchema).toMatchObject({
    type: 'object',
    required: ['to', 'text'],
    additionalProperties: false,
  });
});

test('an integer that would be rounded is refused, and a large float or a text is not', async () => {
  const { store, lead } = await ledWorld();
  const { request } = await session(store);
  const create = (value) =>
    request('tools/call', `{"name":"create_task","arguments":{"subject":"Pay","metadata":{"id":${value}}}}`);
  expect((await create('1234567890123456789')).structuredContent.error).toEqual({
    code: 'INVALID_INPUT',
    message: expect.stringContaining('1234567890123456789'),
  });
  for (const value of ['6.02e23', '"1234567890123456789"']) await create(value);
  expect((await lead.tasks.list()).map(({ metadata }) => metadata.id)).toEqual([6.02e23, '1234567890123456789']);
});

test('a wait reports progress to a client that asks for it, until it ends', async () => {
  const { store, lead } = await ledWorld();
  const { request, call, notices } = await session(store);
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const waiting = request('tools/call', { name: 'wait_for_messages', arguments: {}, _meta: { progressToken: 'w' } });
  await call('list_members');
  await vi.advanceTimersByTimeAsync(10_000);
  await lead.inbox.send('helper', 'Hi');
  await waiting;
  await vi.advanceTimersByTimeAsync(10_000);
  await call('list_members');
  expect(notices.map(({ params }) => params)).toEqual([1, 2].map((progress) => ({ progressToken: 'w', progress })));
});
