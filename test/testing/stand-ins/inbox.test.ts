import { describe, expect, test, vi } from 'vitest';
import { bodies, entriesOf, fakeTeam, generations, inboxPath, textsOf } from '../support.js';

const entry = (text, more = {}) => ({ from: 'bob', text, timestamp: '2026-01-01T00:00:00.000Z', read: false, ...more });
const writeInbox = (fake, entries) => fake.fs.writeFileSync(inboxPath(fake, 'alice'), JSON.stringify(entries));

function countLockTries(fake) {
  const mkdir = vi.spyOn(fake.fs, 'mkdirSync');
  return () => mkdir.mock.calls.filter(([path]) => path.endsWith('.lock')).length;
}

describe('a current stand-in', () => {
  test('writes the envelope of current Claude Code', async () => {
    const fake = await fakeTeam();
    await fake.member('bob').send('alice', 'hi', { summary: 'greeting' });
    expect(fake.snapshot().inboxes.alice).toEqual([
      {
        from: 'bob',
        text: 'hi',
        summary: 'greeting',
        timestamp: '<time>',
        color: 'green',
        msgV: 1,
        msg_id: '<id-2>',
        type: 'message',
        read: false,
      },
    ]);
  });

  test('removes what it delivers, and with it read and invalid entries', async () => {
    const fake = await fakeTeam();
    writeInbox(fake, [entry('seen', { read: true }), entry('a'), null, entry('bad', { color: null }), entry('a')]);
    expect(bodies(await fake.member('alice').deliver())).toEqual(['a', 'a']);
    expect(entriesOf(fake, 'alice')).toEqual([]);
    expect(bodies(fake.member('alice').received)).toEqual(['a', 'a']);
  });

  test('keeps the unknown fields of other entries when it appends, and gives them a type', async () => {
    const fake = await fakeTeam();
    writeInbox(fake, [entry('a', { mine: 1 })]);
    await fake.lead.send('alice', 'b');
    expect(entriesOf(fake, 'alice')[0]).toEqual(entry('a', { mine: 1, type: 'message' }));
  });

  test('tries a held lock 11 times and then fails', async () => {
    const fake = await fakeTeam();
    fake.faults.holdLock({ inbox: 'alice' });
    const tries = countLockTries(fake);
    await expect(fake.lead.send('alice', 'hi')).rejects.toMatchObject({ code: 'LOCK_TIMEOUT' });
    expect(tries()).toBe(11);
    // The inbox is created before its lock is taken.
    expect(entriesOf(fake, 'alice')).toEqual([]);
  });

  test('gets through once the lock is let go', async () => {
    const fake = await fakeTeam();
    const release = fake.faults.holdLock({ inbox: 'alice' });
    const tries = countLockTries(fake);
    const sent = fake.lead.send('alice', 'hi');
    while (tries() === 0) await Promise.resolve();
    release();
    expect(await sent).toBe(true);
    expect(tries()).toBe(2);
  });

  test('writes only to members', async () => {
    const fake = await fakeTeam();
    await expect(fake.lead.send('alicia', 'hi')).rejects.toThrow(/"alicia" is not one. Did you mean "alice"/);
  });

  test('takes a shutdown request ahead of older messages only if it is in-process', async () => {
    const request = { type: 'shutdown_request', requestId: 'r' };
    const messages = ['alice', 'bob'].flatMap((to) => [
      { to, text: 'older' },
      { to, text: request },
    ]);
    const fake = await fakeTeam({ members: [{ name: 'alice', backendType: 'in-process' }, 'bob'], messages });
    expect(await fake.member('alice').deliver()).toMatchObject([{ payload: request }]);
    expect(textsOf(fake, 'alice')).toEqual(['older']);
    expect(await fake.member('bob').deliver()).toHaveLength(2);
  });
});

describe('an old stand-in', () => {
  const oldTeam = (options) => fakeTeam({ generation: 'old', ...options });

  test('writes no id, to anyone', async () => {
    const fake = await oldTeam();
    await fake.member('alice').send('user', 'hi');
    expect(fake.snapshot().inboxes.user).toEqual([
      { from: 'alice', text: 'hi', timestamp: '<time>', color: 'blue', read: false },
    ]);
  });

  test('marks what it delivers', async () => {
    const fake = await oldTeam({ messages: [{ to: 'alice', text: 'a' }] });
    expect(bodies(await fake.member('alice').deliver())).toEqual(['a']);
    expect(entriesOf(fake, 'alice')).toMatchObject([{ text: 'a', read: true }]);
    expect(await fake.member('alice').deliver()).toEqual([]);
  });

  test('tries a held lock once, and drops the message', async () => {
    const fake = await oldTeam();
    fake.faults.holdLock({ inbox: 'alice' });
    const tries = countLockTries(fake);
    expect(await fake.lead.send('alice', 'hi')).toBe(false);
    expect(tries()).toBe(1);
    expect(entriesOf(fake, 'alice')).toEqual([]);
  });

  test('delivers again on each poll while the lock is held', async () => {
    const fake = await oldTeam({ messages: [{ to: 'alice', text: 'a' }] });
    const release = fake.faults.holdLock({ inbox: 'alice' });
    await fake.member('alice').deliver();
    release();
    await fake.member('alice').deliver();
    await fake.member('alice').deliver();
    expect(bodies(fake.member('alice').received)).toEqual(['a', 'a']);
  });

  test('is blocked by one null entry', async () => {
    const fake = await oldTeam();
    writeInbox(fake, [entry('a'), null]);
    expect(await fake.member('alice').deliver()).toEqual([]);
  });
});

describe.each(generations)('a stand-in of the %s generation', (generation) => {
  test('writes in place only if it is old', async () => {
    const fake = await fakeTeam({ generation, messages: [{ to: 'alice', text: 'a' }] });
    const before = fake.fs.statSync(inboxPath(fake, 'alice')).ino;
    await fake.lead.send('alice', 'b');
    expect(fake.fs.statSync(inboxPath(fake, 'alice')).ino === before).toBe(generation === 'old');
  });

  test('delivers nothing from a torn file, and overwrites it with its next message', async () => {
    const fake = await fakeTeam({ generation, messages: [{ to: 'alice', text: 'a' }] });
    fake.faults.tear({ inbox: 'alice' });
    expect(await fake.member('alice').deliver()).toEqual([]);
    await fake.lead.send('alice', 'b');
    expect(textsOf(fake, 'alice')).toEqual(['b']);
  });

  test('breaks a stale lock', async () => {
    const fake = await fakeTeam({ generation });
    fake.faults.staleLock({ inbox: 'alice' });
    expect(await fake.lead.send('alice', 'hi')).toBe(true);
    expect(fake.fs.existsSync(`${inboxPath(fake, 'alice')}.lock`)).toBe(false);
  });
});
