import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { appended, markedRead, pieceOf } from '../../../src/files/inbox/inbox-edit.js';
import { parseAppended, parseInbox } from '../../../src/files/inbox/inbox-parse.js';
import { contentOf } from '../../../src/files/inbox/inbox-snapshot.js';
import { joined } from '../../../src/storage/content.js';
import { ALICE, bodies, crewWorld, entry, KINDS, withCode } from '../../support/worlds.js';

const FILLER = Array.from({ length: 40 }, (_, at) => entry('x'.repeat(2000), { messageId: `old-${at}` }));
const layout = (entries) => JSON.stringify(entries, null, 2);
const parse = (text, previous) => parseInbox('alice.json', Buffer.from(text), previous);
const textOf = (snapshot) => String(joined(contentOf(snapshot)));

describe('snapshots that share a buffer', () => {
  test('two appends to one snapshot change neither it nor each other', () => {
    const [a, b, c] = ['a', 'b', 'c'].map((text) => entry(text, { messageId: text }));
    const first = appended(parse(layout(FILLER)), [pieceOf(a)]);
    const [second, other] = [b, c].map((each) => appended(first, [pieceOf(each)]));
    expect(second.bytes.buffer).toBe(first.bytes.buffer);
    expect([first, second, other].map(textOf)).toEqual(
      [[a], [a, b], [a, c]].map((added) => layout([...FILLER, ...added])),
    );
    expect(textOf(markedRead(second, new Set(['b'])))).toBe(layout([...FILLER, a, { ...b, read: true }]));
  });

  test('reading only the end finds what reading the whole file finds, or gives up', () => {
    const token = fc.constantFrom(',', ']', '[', ' ', '\n', '1', 'x', JSON.stringify(entry('twin')));
    const valid = fc.array(fc.constantFrom(',1', ` ,\n${JSON.stringify(entry('twin'))}`)).map((all) => [...all, ']\n']);
    const known = appended(parse(layout(FILLER)), [pieceOf(entry('twin'))]);
    let accepted = 0;
    fc.assert(
      fc.property(fc.oneof(fc.array(token, { maxLength: 6 }), valid), (tokens) => {
        const grown = parseAppended('alice.json', known, Buffer.from(tokens.join('')));
        if (!grown) return;
        accepted++;
        const whole = String(known.bytes) + tokens.join('');
        expect([textOf(grown), grown.entries]).toEqual([whole, parse(whole).entries]);
      }),
    );
    expect(accepted).toBeGreaterThan(10);
  });

  test('a file that has lost only its ending is damaged, although its entries are known', () => {
    const known = appended(parse(layout(FILLER)), [pieceOf(entry('new'))]);
    expect(() => parse(`${String(known.bytes)},\n`, known)).toThrow(withCode('CORRUPT_FILE'));
    expect(parse(layout([...FILLER.slice(1), entry('new')]), known).entries).toEqual(
      parse(layout([...FILLER.slice(1), entry('new')])).entries,
    );
  });
});

describe.each(KINDS)('a large inbox on %s', (kind) => {
  test('keeps every message of writers that take turns, and leaves no temporary file', async () => {
    const world = await crewWorld(kind, { fsync: true });
    world.write(ALICE, FILLER);
    const writers = ['bob', 'team-lead', 'user'].map((name) => world.inbox(name, { store: world.newStore() }));
    const sendAll = async (writer) => {
      for (let at = 0; at < 12; at++) await writer.send('alice', `${writer.name} ${at} ${'é'.repeat(at * 500)}`);
    };
    await Promise.all(writers.map(sendAll));
    const entries = world.json(ALICE);
    expect(world.text(ALICE)).toBe(layout(entries));
    expect(entries.slice(0, FILLER.length)).toEqual(FILLER);
    for (const { name } of writers) {
      const numbers = entries
        .slice(FILLER.length)
        .flatMap(({ from, text }) => (from === name ? +text.split(' ')[1] : []));
      expect(numbers).toEqual([...Array(12).keys()]);
    }
    expect([world.list('teams/crew/inboxes'), world.warned()]).toEqual([['alice.json'], []]);
  });

  test('notices a change at the start of a file that has also grown', async () => {
    const world = await crewWorld(kind);
    world.write(ALICE, FILLER);
    const alice = world.inbox('alice');
    await alice.read();
    world.write(ALICE, [{ ...FILLER[0], text: 'y'.repeat(2000) }, ...FILLER.slice(1), entry('new')]);
    expect(bodies(await alice.read()).map((body) => body[0])).toEqual(['y', ...Array(39).fill('x'), 'n']);
  });

  test('refuses to read a file that has grown past limits.fileBytes', async () => {
    const world = await crewWorld(kind, { limits: { fileBytes: layout(FILLER).length } });
    world.write(ALICE, FILLER);
    const alice = world.inbox('alice');
    await alice.read();
    world.write(ALICE, [...FILLER, entry('new')]);
    await expect(alice.read()).rejects.toThrow(withCode('TOO_LARGE'));
  });
});

describe('a send whose inbox changes between its staging and its lock', () => {
  /** Sends `mine`, while another program gives the inbox `content` just before the lock is taken. */
  async function sendBeside(content) {
    const written = [];
    let interfere;
    const world = await crewWorld('memory', { step: (operation) => void (operation === 'lock' && interfere?.()) });
    world.write(ALICE, FILLER);
    const { writeSync } = world.fs;
    world.fs.writeSync = (...args) => (written.push(args[3]), writeSync(...args));
    interfere = () => ((interfere = undefined), world.write(ALICE, content));
    await world.inbox('bob').send('alice', 'mine');
    return { entries: world.json(ALICE), written, names: world.list('teams/crew/inboxes') };
  }

  test('writes only the end again if the other has appended', async () => {
    const { entries, written, names } = await sendBeside([...FILLER, entry('theirs')]);
    expect(entries).toEqual([...FILLER, entry('theirs'), expect.objectContaining({ text: 'mine' })]);
    expect(written).toEqual([expect.toSatisfy((length) => length < 20_000)]);
    expect(names).toEqual(['alice.json']);
  });

  test('does not commit an amended file after losing its lock', async () => {
    let interfere;
    const world = await crewWorld('memory', { step: (operation) => void (operation === 'lock' && interfere?.()) });
    world.write(ALICE, FILLER);
    interfere = () => ((interfere = undefined), world.write(ALICE, [...FILLER, entry('taken')]));
    const { writeSync } = world.fs;
    // While the new end is written, another process breaks the lock and takes its message out again.
    world.fs.writeSync = (...args) => {
      world.fs.writeSync = writeSync;
      world.remove(`${ALICE}.lock`);
      world.write(ALICE, FILLER);
      return writeSync(...args);
    };
    await world.inbox('bob').send('alice', 'mine');
    expect(world.json(ALICE).slice(FILLER.length)).toMatchObject([{ text: 'mine' }]);
    expect([world.fs.writeSync, world.list('teams/crew/inboxes')]).toEqual([writeSync, ['alice.json']]);
  });

  test.each([
    ['taken the first message', FILLER.slice(1)],
    ['taken the last message', FILLER.slice(0, -1)],
    ['changed one byte near the start', [{ ...FILLER[0], from: 'bib' }, ...FILLER.slice(1), entry('theirs')]],
    ['changed one byte near the end', [...FILLER.slice(0, -2), { ...FILLER[38], from: 'bib' }, FILLER[39]]],
    ['emptied the inbox', []],
  ])('keeps the change if the other has %s', async (_, content) => {
    const { entries, names } = await sendBeside(content);
    expect([entries, names]).toEqual([[...content, expect.objectContaining({ text: 'mine' })], ['alice.json']]);
  });
});
