import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InboxClient } from '../../../src/index.js';
import { generations, inboxPath } from '../../testing/support.js';
import { runs, simulatedTeam } from '../seeds.js';

// The model is two lists of { id, body, read }. Each step does one thing to the files, and the same to the lists.
const steps = {
  async send({ model, client, receipts }, body, pick) {
    const id = pick % 3 === 0 ? `given-${pick % 2}` : undefined;
    // An id that has left the inbox would be sent again, and its two lives could not be told apart here.
    if (receipts.has(id) && !model.inbox.some((message) => message.id === id)) return;
    if (receipts.has(id) && model.inbox.find((message) => message.id === id).body !== body)
      return expect(client.send('bot', body, { id })).rejects.toMatchObject({ code: 'DUPLICATE_ID' });
    const receipt = await client.send('bot', body, { id });
    if (!receipts.has(receipt.id)) model.inbox.push({ id: receipt.id, body, read: false });
    receipts.set(receipt.id, receipt);
  },

  async sendAtOnce({ model, client, receipts }, body) {
    const sent = await Promise.all([1, 2, 3].map((count) => client.send('bot', `${body}${count}`)));
    for (const [index, receipt] of sent.entries()) {
      model.inbox.push({ id: receipt.id, body: `${body}${index + 1}`, read: false });
      receipts.set(receipt.id, receipt);
    }
  },

  async claudeSends({ model, fake }, body) {
    await fake.lead.send('bot', body);
    model.inbox.push({ body, read: false });
  },

  /** Entries with no id that are the same to the byte. For one that returns after a delivery, see overwrite-race. */
  twinArrives({ model, fake, path }) {
    const entries = fake.fs.existsSync(path) ? JSON.parse(fake.fs.readFileSync(path, 'utf8')) : [];
    fake.fs.writeFileSync(
      path,
      JSON.stringify([...entries, { from: 'hand', text: 'twin', timestamp: `${model.deliveries}` }]),
    );
    model.inbox.push({ body: 'twin', read: false });
  },

  async ack({ model, client }, _, pick) {
    const message = model.inbox[pick % model.inbox.length];
    if (!message) return;
    await client.ack(message.id);
    message.read = true;
  },

  async archive({ model, client }) {
    await client.archive();
    model.archive.push(...model.inbox.filter(({ read }) => read));
    model.inbox = model.inbox.filter(({ read }) => !read);
  },

  async claudeDelivers({ model, fake, generation }) {
    const unread = model.inbox.filter(({ read }) => !read);
    expect((await fake.member('bot').deliver()).map(({ body }) => body)).toEqual(unread.map(({ body }) => body));
    for (const message of unread) message.read = true;
    model.deliveries++;
    if (generation === 'current' && unread.length > 0) model.inbox = [];
  },
};

async function compare({ model, client, receipts }) {
  const view = (messages) => messages.map(({ id, body, read }) => ({ id, body, read }));
  const actual = await client.read();
  // An id that someone else chose is learnt when it is first read, and must stay the same from then on.
  for (const [index, message] of model.inbox.entries()) message.id ??= actual[index]?.id;
  expect(view(actual)).toEqual(model.inbox);
  expect(new Set(actual.map(({ id }) => id)).size).toBe(actual.length);
  expect(view(await client.read({ unread: true }))).toEqual(model.inbox.filter(({ read }) => !read));
  expect(view(await client.read({ archived: true }))).toEqual([...model.archive, ...model.inbox]);
  for (const receipt of [...receipts.values()].slice(-3)) {
    const message = [...model.inbox, ...model.archive].find(({ id }) => id === receipt.id);
    expect(await client.status(receipt)).toBe(message ? (message.read ? 'read' : 'unread') : 'gone');
  }
}

const step = fc.tuple(
  fc.constantFrom(...Object.keys(steps)),
  fc.nat(1),
  fc.constantFrom('a', 'b', 'é"\n  }'),
  fc.nat(11),
);

test.each(generations)('an inbox shared by two stores and %s Claude Code acts like a list', (generation) =>
  fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 25, size: 'max' }), async (script) => {
      await using fake = await simulatedTeam(1, { generation, bots: ['bot'] });
      const clients = [0, 1].map(() => new InboxClient({ store: fake.openStore(), team: fake.team, name: 'bot' }));
      const world = {
        fake,
        generation,
        path: inboxPath(fake, 'bot'),
        model: { inbox: [], archive: [], deliveries: 0 },
        receipts: new Map(),
      };
      for (const [name, who, body, pick] of script) {
        await steps[name]({ ...world, client: clients[who] }, body, pick);
        // Not always the one that wrote, so that both caches go out of date.
        await compare({ ...world, client: clients[pick % 2] });
      }
      expect(fake.warnings).toEqual([]);
    }),
    runs(60),
  ),
);
