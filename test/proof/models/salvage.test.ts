import fc from 'fast-check';
import { expect, test } from 'vitest';
import { salvage } from '../../../src/files/inbox/inbox-salvage.js';
import { InboxClient } from '../../../src/index.js';
import { entriesOf, inboxPath } from '../../testing/support.js';
import { runs, simulatedTeam } from '../seeds.js';

const decoy = { from: 'mallory', text: 'never sent', timestamp: 't' };
// Whatever could pass for the edge of an entry, or for an entry.
const bait = [
  '"',
  '\\',
  '}',
  '{',
  ']',
  '},',
  '\n  }',
  'é',
  '😀',
  'a',
  JSON.stringify(decoy),
  JSON.stringify([decoy], null, 2),
];
const text = fc.string({ unit: fc.constantFrom(...bait), maxLength: 3 });
const extra = fc.constantFrom(decoy, [decoy], [decoy, decoy], -1.5e3, null);
const entry = fc.record(
  { from: text, text, timestamp: text, read: fc.boolean(), extra },
  { requiredKeys: ['from', 'text', 'timestamp'] },
);

/** A file in one of the layouts in use, and where each of its entries lies. */
const inbox = fc
  .tuple(fc.array(entry, { minLength: 1, maxLength: 4 }), fc.constantFrom(0, 2, 4, '\t'), fc.constantFrom('\n', '\r\n'))
  .map(([bare, indent, newline]) => {
    const entries = bare.map((fields, index) => ({ ...fields, msg_id: `id-${index}` }));
    const encode = (list) => Buffer.from(JSON.stringify(list, null, indent).replaceAll('\n', newline));
    const bytes = encode(entries);
    const ends = entries.map((_, index) => encode(entries.slice(0, index + 1)).lastIndexOf('}') + 1);
    const starts = entries.map((_, index) => bytes.indexOf('{', ends[index - 1] ?? 0));
    return { entries, bytes, starts, ends, indent };
  });
const saved = (bytes) => JSON.parse(salvage('inbox.json', bytes).bytes.toString() || '[]');

test('a file cut at any byte gives exactly the entries that are whole', () => {
  fc.assert(
    fc.property(inbox, ({ entries, bytes, ends }) => {
      for (let cut = 0; cut < bytes.length; cut++) {
        const whole = entries.filter((_, index) => ends[index] <= cut);
        expect(JSON.stringify(saved(bytes.subarray(0, cut))), `cut at ${cut}`).toBe(JSON.stringify(whole));
      }
    }),
    runs(60),
  );
});

test('so does one whose tail is zeros, as after a power cut', () => {
  fc.assert(
    fc.property(inbox, ({ entries, bytes, ends }) => {
      for (let cut = 0; cut < bytes.length; cut++) {
        const whole = entries.filter((_, index) => ends[index] <= cut);
        expect(JSON.stringify(saved(Buffer.from(bytes).fill(0, cut))), `zeros from ${cut}`).toBe(JSON.stringify(whole));
      }
    }),
    runs(30),
  );
});

test('a hole anywhere costs only the entries that it touches', () => {
  fc.assert(
    fc.property(inbox, fc.nat(), fc.integer({ min: 1, max: 40 }), ({ entries, bytes, starts, ends }, at, length) => {
      const from = at % bytes.length;
      const to = Math.min(from + length, bytes.length);
      const whole = entries.filter((_, index) => ends[index] <= from || starts[index] >= to);
      expect(saved(Buffer.from(bytes).fill(0, from, to))).toEqual(whole);
    }),
    runs(2000),
  );
});

test('a send to an inbox cut at any byte keeps the whole entries, and a copy of the bytes', async () => {
  const messages = ['é"}', JSON.stringify([decoy])].map((text) => ({ to: 'alice', text }));
  for (let keepBytes = 1, size = Infinity; keepBytes < size; keepBytes++) {
    await using fake = await simulatedTeam(keepBytes, { messages, generation: 'old' });
    const path = inboxPath(fake, 'alice');
    const [entries, bytes] = [entriesOf(fake, 'alice'), fake.fs.readFileSync(path)];
    size = bytes.length;
    const torn = bytes.subarray(0, keepBytes);
    fake.faults.tear({ inbox: 'alice' }, { keepBytes });
    await new InboxClient({ store: fake.store, team: fake.team, name: 'tool' }).send('alice', 'new');
    const whole = entries.slice(0, torn.toString().split('\n  }').length - 1);
    expect(entriesOf(fake, 'alice'), `cut at ${keepBytes}`).toEqual([
      ...whole,
      expect.objectContaining({ text: 'new' }),
    ]);
    expect(fake.warnings).toMatchObject([{ code: 'FILE_REPAIRED' }]);
    expect(fake.fs.readFileSync(/kept in (.*)\.$/.exec(fake.warnings[0].message)[1])).toEqual(torn);
  }
});
