import { describe, expect, it } from 'vitest';
import { ALICE, bodies, crewWorld, entry, ids, KINDS } from '../../support/worlds.js';

const ARCHIVE = 'teams/crew/archive/alice';
const read = (text, more) => entry(text, { read: true, ...more });

describe.each(KINDS)('archiving on %s', (kind) => {
  it('moves read messages out of the inbox, and keeps them readable', async () => {
    const { inbox, write, json, text, list } = await crewWorld(kind);
    write(ALICE, [read('a\né', { extra: [1] }), entry('b'), read('c'), null]);
    const alice = inbox('alice');
    const [a, b, c] = await alice.read();
    expect([await alice.archive(), await alice.archive()]).toEqual([2, 0]);
    expect([json(ALICE), list(ARCHIVE)]).toEqual([[entry('b'), null], ['000001.jsonl']]);
    expect(JSON.parse(text(`${ARCHIVE}/000001.jsonl`).split('\n')[0])).toEqual({ v: 1, id: a.id, entry: a.raw });
    expect(await alice.read({ archived: true })).toEqual([a, c, b]);
    expect(await alice.read({ archived: true, last: 2 })).toEqual([c, b]);
  });

  it('keeps the ids of identical entries', async () => {
    const { inbox, write, json } = await crewWorld(kind);
    write(ALICE, [read('same'), entry('same')]);
    const alice = inbox('alice');
    const before = ids(await alice.read());
    await alice.archive();
    write(ALICE, [...json(ALICE), entry('same')]);
    const after = ids(await alice.read({ archived: true }));
    expect([after.slice(0, 2), new Set(after).size]).toEqual([before, 3]);
  });

  it('is not taken for a loss', async () => {
    const { inbox, write, warned } = await crewWorld(kind);
    write(ALICE, [entry('older, and still unread')]);
    const bob = inbox('bob');
    const receipt = await bob.send('alice', 'x');
    await inbox('alice').ack(receipt);
    await inbox('alice').archive();
    expect([await bob.status(receipt), warned()]).toEqual(['read', []]);
  });

  it('cannot know of a message whose archive file was removed', async () => {
    const { inbox, write, remove } = await crewWorld(kind);
    write(ALICE, [entry('older, and still unread')]);
    const [alice, bob, receipts] = [inbox('alice'), inbox('bob'), []];
    for (const text of ['a', 'b']) {
      receipts.push(await bob.send('alice', text));
      await alice.ack(receipts);
      await alice.archive();
    }
    remove(`${ARCHIVE}/000001.jsonl`);
    expect([await bob.status(receipts[0]), await bob.status(receipts[1])]).toEqual(['gone', 'read']);
    remove(`${ARCHIVE}/000002.jsonl`);
    expect(await bob.status(receipts[1])).toBe('gone');
  });

  it('counts once what a crash left in both places', async () => {
    const { inbox, write, list } = await crewWorld(kind);
    write(ALICE, [read('a', { msg_id: 'a' }), read('b', { msg_id: 'b' })]);
    write(`${ARCHIVE}/000001.pending`, `${JSON.stringify({ v: 1, id: 'a', entry: read('a', { msg_id: 'a' }) })}\n`);
    const alice = inbox('alice');
    expect(bodies(await alice.read({ archived: true }))).toEqual(['a', 'b']);
    await alice.archive();
    expect([bodies(await alice.read({ archived: true })), list(ARCHIVE)]).toEqual([['a', 'b'], ['000002.jsonl']]);
  });

  it('skips a damaged line with a warning', async () => {
    const { inbox, write, warned } = await crewWorld(kind);
    write(`${ARCHIVE}/000001.jsonl`, `{"v":1,\n${JSON.stringify({ v: 1, id: 'a', entry: read('a') })}\r\n`);
    expect([bodies(await inbox('alice').read({ archived: true })), warned()]).toEqual([['a'], ['INVALID_ENTRY']]);
  });

  it.each([
    ['a bot', {}, 0],
    ['Claude Code', { backendType: 'tmux' }, 500],
  ])('happens by itself at 500 read messages, or not, for %s', async (_, fields, left) => {
    const { inbox, write, json, store } = await crewWorld(kind);
    await store.updateMember('crew', 'alice', fields);
    write(
      ALICE,
      Array.from({ length: 500 }, (_, index) => entry(`m${index}`)),
    );
    const alice = inbox('alice');
    const messages = await alice.read();
    await alice.ack(messages.slice(1));
    expect(json(ALICE)).toHaveLength(500);
    await alice.ack(messages[0]);
    expect([json(ALICE).length, ids(await alice.read({ archived: true }))]).toEqual([left, ids(messages)]);
  });

  it("leaves Claude Code's inbox alone while it holds unread messages", async () => {
    const { inbox, write, store, warned } = await crewWorld(kind);
    await store.updateMember('crew', 'alice', { backendType: 'in-process' });
    write(ALICE, [read('a'), entry('b')]);
    expect([await inbox('alice').archive(), warned()]).toEqual([0, ['ARCHIVE_SKIPPED']]);
    write(ALICE, [read('a'), read('b')]);
    expect(await inbox('alice').archive()).toBe(2);
  });
});
