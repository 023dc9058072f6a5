import { describe, expect, test } from 'vitest';
import { InboxClient } from '../../../src/index.js';
import { sleep } from '../../../src/util/async/clock.js';
import { bodies, entriesOf, generations, inboxPath, textsOf } from '../../testing/support.js';
import { forSeeds, isReplay, simulatedTeam } from '../seeds.js';

const messages = ['1', '2'].map((text) => ({ to: 'alice', text }));
const clientOf = ({ store, team }, options = {}) => new InboxClient({ store, team, name: 'tool', ...options });
const warningsOf = (fake) => fake.warnings.map(({ code }) => code);

/** Both sides read [1, 2]; ours writes [1, 2, a]; the one with no lock then writes [1, 2, b]. */
async function race(fake, inbox) {
  const overwrite = fake.faults.skipLock('alice');
  const receipt = await inbox.send('alice', 'a');
  expect(textsOf(fake, 'alice')).toEqual(['1', '2', 'a']);
  overwrite('b');
  expect(textsOf(fake, 'alice')).toEqual(['1', '2', 'b']);
  return receipt;
}

describe('against a writer that skips the lock', () => {
  test('a rename and an immediate re-read miss the loss', async () => {
    await using fake = await simulatedTeam(1, { messages });
    const path = inboxPath(fake, 'alice');
    const overwrite = fake.faults.skipLock('alice');
    fake.fs.writeFileSync(`${path}.tmp`, JSON.stringify([...entriesOf(fake, 'alice'), { from: 'tool', text: 'a' }]));
    fake.fs.renameSync(`${path}.tmp`, path);
    expect(textsOf(fake, 'alice')).toContain('a');
    overwrite('b');
    expect(textsOf(fake, 'alice')).toEqual(['1', '2', 'b']);
  });

  test('status says lost, also in another process that has only the receipt', async () => {
    await using fake = await simulatedTeam(1, { messages });
    await using inbox = clientOf(fake);
    const receipt = await race(fake, inbox);
    expect(await clientOf(fake, { store: fake.openStore() }).status(JSON.parse(JSON.stringify(receipt)))).toBe('lost');
    expect(await inbox.status(receipt)).toBe('lost');
  });

  test('a listener hears of it once, with no further call', async () => {
    await using fake = await simulatedTeam(1, { messages });
    await using inbox = clientOf(fake);
    const heard = [];
    inbox.on('lost', (loss) => heard.push(loss));
    const receipt = await race(fake, inbox);
    await sleep(fake.clock, 5000);
    expect(heard).toMatchObject([{ receipt, message: { body: 'a' } }]);
    await inbox.status(receipt);
    expect(heard).toHaveLength(1);
  });

  test('resendLost restores it exactly once, under the same id, whoever else asks meanwhile', async () => {
    await forSeeds(50, async (seed) => {
      await using fake = await simulatedTeam(seed, { messages });
      await using inbox = clientOf(fake, { resendLost: true });
      const receipt = await race(fake, inbox);
      if (seed % 2) await Promise.all([inbox.status(receipt), inbox.status(receipt), inbox.send('bob', 'other')]);
      await sleep(fake.clock, 5000);
      expect(textsOf(fake, 'alice')).toEqual(['1', '2', 'b', 'a']);
      expect(entriesOf(fake, 'alice')[3].msg_id).toBe(receipt.id);
      expect(await inbox.status(receipt)).toBe('unread');
      await fake.member('alice').deliver();
      await sleep(fake.clock, 5000);
      expect(textsOf(fake, 'alice')).toEqual([]);
      expect(bodies(fake.member('alice').received)).toEqual(['1', '2', 'b', 'a']);
    });
  });

  test.each([
    ['a send to the same inbox', (inbox) => inbox.send('alice', 'c')],
    ['a send to another', (inbox) => inbox.send('bob', 'c')],
    ['a read', (inbox) => inbox.read()],
    ['close', (inbox) => inbox.close()],
  ])('for Claude Code, %s turns the loss into a warning', async (_, call) => {
    await using fake = await simulatedTeam(1, { messages });
    await using inbox = clientOf(fake);
    await race(fake, inbox);
    await sleep(fake.clock, 2000);
    await call(inbox);
    await sleep(fake.clock, 2000);
    expect(warningsOf(fake)).toEqual(['MESSAGE_LOST']);
    expect(textsOf(fake, 'alice')).not.toContain('a');
  });

  /** Sends, with the overwrite landing just before the operation that `isTime` picks. */
  async function sendWithOverwrite(isTime) {
    await using fake = await simulatedTeam(1, { messages });
    const overwrite = fake.faults.skipLock('alice');
    const operations = [];
    let hasLanded = false;
    const store = fake.storeWith((operation) => {
      if (!hasLanded && isTime(operations)) {
        overwrite('b');
        hasLanded = true;
      }
      operations.push(operation);
    });
    await using inbox = clientOf(fake, { store });
    const sent = await inbox.send('alice', 'a').catch((error) => error);
    if (!hasLanded) return undefined;
    return { outcome: sent.code ?? (await inbox.status(sent)), isThere: textsOf(fake, 'alice').includes('a') };
  }

  test('an overwrite between the rename and the check is MESSAGE_LOST', async () => {
    const result = await sendWithOverwrite((done) => done.at(-1) === 'rename');
    expect(result).toEqual({ outcome: 'MESSAGE_LOST', isThere: false });
  });

  test('wherever in a send the overwrite lands, the sender learns the truth', async () => {
    const outcomes = new Set();
    for (let at = 0, result; (result = await sendWithOverwrite((done) => done.length === at)); at++) {
      expect(result.outcome === 'unread', `before operation ${at}`).toBe(result.isThere);
      outcomes.add(result.outcome);
    }
    expect([...outcomes]).toEqual(['unread', 'MESSAGE_LOST', 'lost']);
  });
});

test.each(generations)('a writer that takes the lock, as %s Claude Code does, cannot cause it', async (generation) => {
  const orders = new Set();
  await forSeeds(150, async (seed) => {
    await using fake = await simulatedTeam(seed, { messages, generation });
    await using inbox = clientOf(fake);
    const [receipt, isWritten] = await Promise.all([
      inbox.send('alice', 'a'),
      sleep(fake.clock, fake.clock.random() * 20).then(() => fake.lead.send('alice', 'b')),
    ]);
    expect(textsOf(fake, 'alice').sort()).toEqual(isWritten ? ['1', '2', 'a', 'b'] : ['1', '2', 'a']);
    expect(await inbox.status(receipt)).toBe('unread');
    orders.add(textsOf(fake, 'alice').join(''));
  });
  if (!isReplay) expect([...orders]).toEqual(expect.arrayContaining(['12ab', '12ba']));
});

describe('the files cannot settle', () => {
  /** Plays a story, and returns all that the sender can know afterwards, and whether the message was delivered. */
  async function play(options, story) {
    await using fake = await simulatedTeam(1, options);
    await using inbox = clientOf(fake);
    const overwrite = fake.faults.skipLock('alice');
    const receipt = await inbox.send('alice', 'a');
    const deliver = () => fake.member('alice').deliver();
    await story({ overwrite: () => overwrite('b'), deliver, append: () => fake.faults.skipLock('alice')('b') });
    const isDelivered = bodies(fake.member('alice').received).includes('a');
    return { file: textsOf(fake, 'alice'), status: await inbox.status(receipt), isDelivered };
  }

  test('an overwrite of an empty inbox: it looks like a delivery, and is called gone', async () => {
    const overwritten = await play({}, ({ overwrite }) => overwrite());
    const delivered = await play({}, ({ deliver, append }) => deliver().then(append));
    expect(overwritten).toEqual({ file: ['b'], status: 'gone', isDelivered: false });
    expect(delivered).toEqual({ file: ['b'], status: 'gone', isDelivered: true });
  });

  test('an overwrite that follows a delivery: it looks like a loss, and is called lost', async () => {
    const overwritten = await play({ messages }, ({ overwrite }) => overwrite());
    const delivered = await play({ messages }, ({ deliver, overwrite }) => deliver().then(overwrite));
    expect(overwritten).toEqual({ file: ['1', '2', 'b'], status: 'lost', isDelivered: false });
    expect(delivered).toEqual({ file: ['1', '2', 'b'], status: 'lost', isDelivered: true });
  });

  test('an overwrite whose evidence is delivered before anyone looks: it is called gone', async () => {
    const result = await play({ messages }, ({ overwrite, deliver }) => (overwrite(), deliver()));
    expect(result).toEqual({ file: [], status: 'gone', isDelivered: false });
  });

  test('an older entry that is written again, timestamp and all, after a delivery: it is called lost', async () => {
    await using fake = await simulatedTeam(1, { messages });
    await using inbox = clientOf(fake);
    const [older] = entriesOf(fake, 'alice');
    const receipt = await inbox.send('alice', 'a');
    await fake.member('alice').deliver();
    expect(await inbox.status(receipt)).toBe('gone');
    fake.fs.writeFileSync(inboxPath(fake, 'alice'), JSON.stringify([older]));
    expect(await inbox.status(receipt)).toBe('lost');
  });
});
