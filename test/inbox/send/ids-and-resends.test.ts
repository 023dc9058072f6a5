import { expect, test } from 'vitest';
import { InboxClient } from '../../../src/index.js';
import { bodies, fakeTeam, textsOf } from '../../testing/support.js';

async function setUp() {
  const messages = ['alice', 'bot'].map((to) => ({ to, text: 'older' }));
  const fake = await fakeTeam({ members: ['alice'], bots: ['bot'], messages });
  const clientOf = (name, options = {}) => new InboxClient({ store: fake.store, team: fake.team, name, ...options });
  return { fake, clientOf };
}

test('two senders can use one id, each can repeat its send, and an ack marks only one', async () => {
  const { clientOf } = await setUp();
  const send = (name) => clientOf(name).send('bot', name, { id: 'task-1' });
  const [one, two] = [await send('one'), await send('two')];
  expect([await send('one'), await send('two')]).toEqual([one, two]);
  await clientOf('bot').ack(one);
  await clientOf('bot').archive();
  expect((await send('two')).id).toBe('task-1@two');
  expect(bodies(await clientOf('bot').read({ unread: true }))).toEqual(['older', 'two']);
});

test("a receipt does not tell of another sender's message with the same id", async () => {
  const { fake, clientOf } = await setUp();
  const [one, two] = [clientOf('one'), clientOf('two')];
  const receipt = await one.send('alice', 'one', { id: 'task-1' });
  await fake.member('alice').deliver();
  await two.send('alice', 'two', { id: 'task-1' });
  expect(await one.status(receipt)).toBe('gone');
  await clientOf('alice').ack('task-1');
  await clientOf('alice').archive();
  expect(await one.status(receipt)).toBe('gone');
});

test('a message that is to wake is not taken for a repeat of a quiet one', async () => {
  const { clientOf } = await setUp();
  const send = (wake) => clientOf('tool').send('team-lead', 'CI is red', { id: 'x', wake });
  expect(await send(false)).toEqual(await send(false));
  await expect(send(true)).rejects.toMatchObject({ code: 'DUPLICATE_ID' });
});

test('other content under a used id is refused, and is delivered once the first has left the inbox', async () => {
  const { clientOf } = await setUp();
  const [tool, bot] = [clientOf('tool'), clientOf('bot')];
  await tool.send('bot', 'a', { id: 'x' });
  await expect(tool.send('bot', 'b', { id: 'x' })).rejects.toMatchObject({ code: 'DUPLICATE_ID' });
  await bot.ack('x');
  await bot.archive();
  await tool.send('bot', 'b', { id: 'x' });
  expect((await bot.waitFor({ from: 'tool' })).body).toBe('b');
});

test.each([
  ['by default', 'bot', {}, ['older', 'theirs', 'ours']],
  ['not with resendLost: false', 'bot', { resendLost: false }, ['older', 'theirs']],
  ['not to Claude Code', 'alice', {}, ['older', 'theirs']],
])('an overwritten message is reported, and sent again: %s', async (_, to, options, texts) => {
  const { fake, clientOf } = await setUp();
  const [tool, overwrite] = [clientOf('tool', options), fake.faults.skipLock(to)];
  await tool.send(to, 'ours');
  overwrite('theirs');
  await expect.poll(() => fake.warnings.map(({ code }) => code), { timeout: 60_000 }).toEqual(['MESSAGE_LOST']);
  await tool.close();
  expect(textsOf(fake, to)).toEqual(texts);
});
