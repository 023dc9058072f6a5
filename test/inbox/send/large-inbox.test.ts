import { describe, expect, test } from 'vitest';
import { ALICE, bodies, crewWorld, entry, KINDS, withCode } from '../../support/worlds.js';

const FILLER = Array.from({ length: 40 }, (_, at) => entry('x'.repeat(2000), { messageId: `old-${at}` }));
const layout = (entries) => JSON.stringify(entries, null, 2);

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
    let interfere;
    const world = await crewWorld('memory', { step: (operation) => void (operation === 'lock' && interfere?.()) });
    world.write(ALICE, FILLER);
    interfere = () => ((interfere = undefined), world.write(ALICE, content));
    await world.inbox('bob').send('alice', 'mine');
    return { entries: world.json(ALICE), names: world.list('teams/crew/inboxes') };
  }

  test('does not commit the file that it staged again after losing its lock', async () => {
    let writes = 0;
    const hook = { step: undefined };
    const world = await crewWorld('memory', { step: (operation) => hook.step?.(operation) });
    world.write(ALICE, FILLER);
    hook.step = (operation) => {
      if (operation === 'lock' && writes === 1) world.write(ALICE, [...FILLER, entry('taken')]);
      if (operation !== 'write' || ++writes !== 2) return;
      // During the second staging, another process breaks the lock and takes its message out again.
      world.remove(`${ALICE}.lock`);
      world.write(ALICE, FILLER);
    };
    await world.inbox('bob').send('alice', 'mine');
    expect(world.json(ALICE).slice(FILLER.length)).toMatchObject([{ text: 'mine' }]);
    expect([writes >= 2, world.list('teams/crew/inboxes')]).toEqual([true, ['alice.json']]);
  });

  test.each([
    ['appended', [...FILLER, entry('theirs')]],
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
