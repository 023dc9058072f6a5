import { describe, expect, it } from 'vitest';
import { build } from '../../../src/index.js';
import { ALICE, bodies, crewWorld, ENCODINGS, entry, ids, KINDS, withCode } from '../../support/worlds.js';

describe.each(KINDS)('reading on %s', (kind) => {
  it('filters, and changes nothing', async () => {
    const { inbox, write, text, list } = await crewWorld(kind);
    const idle = JSON.stringify(build.idleNotification({ from: 'bob' }));
    write(ALICE, [entry('a', { read: true }), entry('b', { from: 'user' }), entry(idle), entry('c')]);
    const before = text(ALICE);
    const read = async (filter) => bodies(await inbox('alice').read(filter));
    expect(await read({ unread: true })).toEqual(['b', idle, 'c']);
    expect(await read({ from: 'user' })).toEqual(['b']);
    expect(await read({ type: 'idle_notification' })).toEqual([idle]);
    expect(await read({ type: 'text', last: 2 })).toEqual(['b', 'c']);
    expect(await read({ last: 0 })).toEqual([]);
    await expect(read({ type: 'idle' })).rejects.toEqual(withCode('INVALID_INPUT', /idle_notification/));
    expect([await inbox('bob').read(), text(ALICE), list('teams/crew/inboxes')]).toEqual([[], before, ['alice.json']]);
  });

  it.each(Object.entries(ENCODINGS))('reads an inbox with %s, and writes it back as plain UTF-8', async (_, encode) => {
    const { inbox, write, json } = await crewWorld(kind);
    const clean = JSON.stringify([entry('é😀'), entry('two')], null, 2);
    write(ALICE, clean);
    const expected = await inbox('alice').read();
    write(ALICE, encode(clean));
    expect(await inbox('alice').read()).toEqual(expected);
    await inbox('alice').ack(expected[0]);
    expect(json(ALICE)).toEqual([entry('é😀', { read: true }), entry('two')]);
  });

  it('takes a missing `read` for unread, and null for absent', async () => {
    const { inbox, write } = await crewWorld(kind);
    const read = async () => (await inbox('alice').read()).map((message) => ({ ...message, raw: undefined }));
    write(ALICE, [entry('x')]);
    const expected = await read();
    write(ALICE, [entry('x', { read: undefined, color: null, summary: null, msg_id: null })]);
    expect(await read()).toEqual(expected);
    await inbox('alice').ack(expected);
    expect((await read())[0].read).toBe(true);
  });

  it('tells identical entries apart, and acks exactly those given', async () => {
    const { inbox, write, json } = await crewWorld(kind);
    write(ALICE, [entry('same'), entry('same'), entry('same')]);
    const before = await inbox('alice').read();
    await inbox('alice').ack([before[1].id, 'no such id']);
    expect(json(ALICE).map(({ read }) => read)).toEqual([false, true, false]);
    expect(ids(await inbox('alice').read())).toEqual([...new Set(ids(before))]);
  });

  it('sees a change that keeps the size and the time of the file', async () => {
    const { inbox, write, fs, path } = await crewWorld(kind);
    for (const text of ['one', 'two']) {
      write(ALICE, [entry(text)]);
      fs.utimesSync(path(ALICE), 1000, 1000);
      await inbox('bob').send('alice', 'ours', { id: 'fixed' });
      expect(bodies(await inbox('alice').read())).toEqual([text, 'ours']);
    }
  });

  describe('a broken inbox', () => {
    const broken = JSON.stringify([entry('whole'), entry('cut')], null, 2).slice(0, -20);

    it('is an error with its path and position', async () => {
      const { inbox, write, path } = await crewWorld(kind);
      write(ALICE, broken);
      await expect(inbox('alice').read()).rejects.toMatchObject({
        code: 'CORRUPT_FILE',
        path: path(ALICE),
        position: { line: 12 },
      });
    });

    it.each([
      ['a send', (inbox) => inbox('bob').send('alice', 'new'), ['whole', 'new']],
      ['a consumer', (inbox) => inbox('alice').messages().next(), ['whole']],
    ])('is copied and repaired by %s', async (_, act, expected) => {
      const { inbox, write, text, list, warned } = await crewWorld(kind);
      write(ALICE, broken);
      await act(inbox);
      const [, copy] = list('teams/crew/inboxes');
      expect([copy, text(`teams/crew/inboxes/${copy}`)]).toEqual([expect.stringMatching(/corrupt-\w+$/), broken]);
      expect([bodies(await inbox('alice').read()), warned()]).toEqual([expected, ['FILE_REPAIRED']]);
    });

    it('is being written while its lock is held', async () => {
      const { inbox, write, mkdir } = await crewWorld(kind);
      write(ALICE, broken);
      mkdir(`${ALICE}.lock`);
      const reading = inbox('alice').read();
      await expect(inbox('alice').read({ timeoutMs: 30 })).rejects.toEqual(withCode('LOCK_TIMEOUT', /finish writing/));
      write(ALICE, [entry('done')]);
      expect(bodies(await reading)).toEqual(['done']);
    });

    it('is no damage if it is only empty', async () => {
      const { inbox, write } = await crewWorld(kind);
      write(ALICE, '');
      expect(await inbox('alice').read()).toEqual([]);
    });
  });
});
