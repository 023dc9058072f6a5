import { expect, test } from 'vitest';
import { reviewTeam } from '../support.js';

test('send speaks as user unless told, prints a receipt, and repeats no id', async () => {
  const { json, inboxOf } = await reviewTeam();
  const receipt = await json('send alice one --id a --summary first');
  await json('send alice one --id a');
  await json(['send', '--as', 'bob', '--', 'alice', '--help me']);
  expect(await inboxOf('bob').status(receipt)).toBe('unread');
  expect(await inboxOf('alice').read()).toMatchObject([
    { id: 'a', from: 'user', body: 'one', summary: 'first' },
    { from: 'bob', body: '--help me', color: 'green' },
  ]);
});

test.each([
  ['a last line break', 'é\n\n', 'é\n'],
  ['a BOM and CRLF', '\uFEFFa\r\nb\r\n', 'a\r\nb'],
  ['UTF-16', Buffer.from('\uFEFFé\r\n', 'utf16le'), 'é'],
  ['a dash', '-', '-'],
])('stdin with %s is sent as its text', async (_, stdin, body) => {
  const { run, inboxOf } = await reviewTeam();
  await run('send alice -', { stdin });
  expect(await inboxOf('alice').read()).toMatchObject([{ body }]);
});

test.each([
  ['\n', 'empty'],
  [Buffer.from('é', 'latin1'), 'not valid UTF-8'],
])('stdin that holds no text is refused', async (stdin, why) => {
  const { json, inboxOf } = await reviewTeam();
  const refusal = { exit: 1, code: 'INVALID_INPUT', message: expect.stringContaining(why) };
  expect(await json('send alice -', { stdin })).toEqual(refusal);
  expect(await inboxOf('alice').read()).toEqual([]);
});

test('JSON is an order only with --payload, which checks it', async () => {
  const { json, inboxOf } = await reviewTeam();
  const order = '{"type":"shutdown_request","requestId":"1"}';
  await json(`send alice ${order}`);
  await json(`send alice ${order} --payload`);
  await json('send alice {"type":"mine"} --payload');
  expect(await json('send alice {"type":"shutdown_request"} --payload')).toMatchObject({ code: 'INVALID_INPUT' });
  const types = (await inboxOf('alice').read()).map(({ payload }) => payload.type);
  expect(types).toEqual(['message', 'shutdown_request', 'unknown']);
});

test.each(['send alcie hi', 'inbox alcie', 'archive alcie'])('%s names the near member', async (argv) => {
  const { json } = await reviewTeam();
  expect(await json(argv)).toEqual({ exit: 1, code: 'MEMBER_NOT_FOUND', message: expect.stringContaining('"alice"?') });
});

test('inbox consumes nothing, and with --ack exactly what it showed', async () => {
  const { json, inboxOf } = await reviewTeam();
  for (const [from, id] of [
    ['bob', 'a'],
    ['user', 'b'],
    ['bob', 'c'],
  ])
    await inboxOf(from).send('alice', id, { id });
  const ids = async (argv) => (await json(argv)).map(({ id }) => id).join('');
  const before = await inboxOf('alice').read();
  expect(await json('inbox alice')).toEqual(before);
  expect(await ids('inbox --as alice --unread --type text')).toBe('abc');
  expect(await ids('inbox alice --ack --from bob --last 1')).toBe('c');
  expect(await ids('inbox alice --ack --id a --id c')).toBe('a');
  expect(await ids('inbox alice --unread')).toBe('b');
  expect(await json('archive')).toEqual({ 'team-lead': 0, alice: 2, bob: 0 });
  expect(await ids('inbox alice')).toBe('b');
  expect(await ids('inbox alice --archived')).toBe('acb');
});

test.each([
  ['EPIPE', { code: 0, stderr: '' }],
  ['ENOSPC', { code: 1, stderr: expect.stringContaining('Cannot write to stdout') }],
])('a message that could not be printed (%s) stays unread', async (failWith, outcome) => {
  const { run, inboxOf } = await reviewTeam();
  await inboxOf('bob').send('alice', 'hi');
  expect(await run('inbox alice --ack', { failWith })).toMatchObject(outcome);
  expect(await inboxOf('alice').read()).toMatchObject([{ read: false }]);
});
