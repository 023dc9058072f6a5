import { expect, test } from 'vitest';
import { InboxClient, TaskQueue } from '../../src/index.js';
import { bodies, fakeTeam, textsOf } from './support.js';

const messages = ['1', '2'].map((text) => ({ to: 'alice', text }));
const clientOf = (fake, store = fake.store, name = 'tool') => new InboxClient({ store, team: fake.team, name });
const warningsOf = (fake) => fake.warnings.map(({ code }) => code);
const places = [{}, { onDisk: true }, { seed: 1 }];

test('a writer that skips the lock overwrites what came after its read', async () => {
  const fake = await fakeTeam({ messages });
  const write = fake.faults.skipLock('alice');
  await fake.lead.send('alice', 'a');
  write('b');
  expect(textsOf(fake, 'alice')).toEqual(['1', '2', 'b']);
  expect(bodies(fake.messages())).toEqual(['1', '2', 'a', 'b']);
});

test.each(places)('a torn file is damage to the SDK, with %o', async (options) => {
  const fake = await fakeTeam({ messages, ...options });
  fake.faults.tear({ inbox: 'alice' });
  await expect(clientOf(fake, fake.store, 'alice').read()).rejects.toMatchObject({ code: 'CORRUPT_FILE' });
});

test.each(places)('a held lock stops the SDK until it is let go, with %o', async (options) => {
  const fake = await fakeTeam(options);
  const release = fake.faults.holdLock({ inbox: 'alice' });
  const impatient = clientOf(fake, fake.openStore({ lockTimeoutMs: 20 }));
  await expect(impatient.send('alice', 'a')).rejects.toMatchObject({ code: 'LOCK_TIMEOUT' });
  release();
  await clientOf(fake).send('alice', 'b');
  expect(textsOf(fake, 'alice')).toEqual(['b']);
});

test.each(places)('a stale lock is broken by the SDK, with %o', async (options) => {
  const fake = await fakeTeam(options);
  fake.faults.staleLock('task-list');
  await new TaskQueue({ store: fake.store, team: fake.team }).create({ subject: 'one' });
  expect(warningsOf(fake)).toEqual(['STALE_LOCK']);
});

test.each(places)('a failing write hits its target as often as asked, with %o', async (options) => {
  const fake = await fakeTeam({ messages, ...options });
  const inbox = clientOf(fake);
  fake.faults.failWrite('ENOSPC', { target: { inbox: 'alice' }, times: 2 });
  await inbox.send('bob', 'elsewhere');
  for (const text of ['a', 'b']) {
    await expect(inbox.send('alice', text)).rejects.toMatchObject({ code: 'IO_ERROR', cause: { code: 'ENOSPC' } });
  }
  await inbox.send('alice', 'c');
  expect(textsOf(fake, 'alice')).toEqual(['1', '2', 'c']);
});

test('a failing write can last until it is ended', async () => {
  const fake = await fakeTeam();
  const tasks = new TaskQueue({ store: fake.store, team: fake.team });
  const end = fake.faults.failWrite('EPERM', { target: 'task-list', times: Infinity });
  await expect(tasks.create({ subject: 'a' })).rejects.toMatchObject({ cause: { code: 'EPERM' } });
  end();
  expect((await tasks.create({ subject: 'b' })).subject).toBe('b');
});

test('a fault that could do nothing is refused', async () => {
  const { faults } = await fakeTeam({ messages });
  expect(() => faults.tear({ inbox: 'bob' })).toThrow('nothing to tear');
  expect(() => faults.tear({ inbox: 'alice' }, { keepBytes: 1e6 })).toThrow('keepBytes');
  expect(() => faults.holdLock('alice')).toThrow('expected { inbox: name }');
  expect(() => faults.failWrite('EIO')).toThrow('"code"');
  faults.holdLock('config');
  expect(() => faults.staleLock('config')).toThrow('held already');
});
