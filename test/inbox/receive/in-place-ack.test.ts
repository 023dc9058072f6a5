import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Teammate } from '../../../src/index.js';
import { internalsOf } from '../../../src/teams/store-internals.js';
import { ALICE, bodies, crewWorld, ENCODINGS, entry, KINDS } from '../../support/worlds.js';

const backlog = (count, size = 300_000 / count) =>
  Array.from({ length: count }, (_, at) => entry('x'.repeat(size), { messageId: `m${at}` }));
const readIds = (world) => world.json(ALICE).flatMap(({ read, messageId }) => (read ? messageId : []));
const inodeOf = (world) => world.fs.statSync(world.path(ALICE)).ino;

async function worldWith(kind, content = backlog(3), options = {}) {
  const world = await crewWorld(kind, options);
  world.write(ALICE, content);
  return { world, alice: world.inbox('alice'), storage: internalsOf(world.store).storage };
}

describe.each(KINDS)('a large inbox, in %s', (kind) => {
  it('an ack changes five bytes in place, and every reader sees it', async () => {
    const { world, alice } = await worldWith(kind, backlog(3), { fsync: true });
    const readers = [alice, world.inbox('alice', { store: world.newStore() })];
    for (const reader of readers) await reader.read();
    const [text, inode] = [world.text(ALICE), inodeOf(world)];
    await alice.ack('m0');
    expect([world.text(ALICE) === text.replace('false', 'true '), inodeOf(world)]).toEqual([true, inode]);
    for (const reader of readers) expect((await reader.read()).map(({ read }) => read)).toEqual([true, false, false]);
  });

  it('acks keep what others send and ack in between', async () => {
    const { world, alice } = await worldWith(kind, backlog(5));
    const store = world.newStore();
    await alice.ack('m0');
    await world.inbox('alice', { store }).ack('m1');
    await alice.ack(['m1', 'm2']);
    await world.inbox('bob', { store }).send('alice', 'new');
    await alice.ack('m3');
    await world.inbox('bob').send('alice', 'newer');
    expect(readIds(world)).toEqual(['m0', 'm1', 'm2', 'm3']);
    expect(bodies(await alice.read({ last: 2 }))).toEqual(['new', 'newer']);
  });

  it('an ack marks the right message after a rewrite that keeps the size and the time', async () => {
    const { world, alice, storage } = await worldWith(kind);
    const stat = storage.stat.bind(storage);
    vi.spyOn(storage, 'stat').mockImplementation((path) =>
      stat(path).then((info) => info && { ...info, fingerprint: 'unchanged' }),
    );
    await alice.ack('m0');
    world.write(
      ALICE,
      world.text(ALICE).replace(/"m[12]"/g, (id) => (id === '"m1"' ? '"m2"' : '"m1"')),
    );
    await alice.ack('m1');
    expect(readIds(world)).toEqual(['m0', 'm1']);
  });

  it('a backlog is drained with one replacement, and no patch crosses a sector', async () => {
    // With entries of this size, the fields fall on many different places in a sector.
    const { world, alice, storage } = await worldWith(kind, backlog(300, 1001));
    const [stage, patch] = [vi.spyOn(storage, 'stage'), vi.spyOn(storage, 'patch')];
    for (let at = 0; at < 300; at++) await alice.ack(`m${at}`);
    expect([readIds(world).length, stage.mock.calls.length]).toEqual([300, 1]);
    const made = patch.mock.calls.filter((_, at) => patch.mock.settledResults[at].value);
    expect(made.filter(([, [{ offset }]]) => offset % 512 <= 507)).toHaveLength(299);
  });

  it('is archived once half of it is read', async () => {
    const { world, alice } = await worldWith(kind, backlog(7, 800_000));
    for (const id of ['m0', 'm1', 'm2']) await alice.ack(id);
    expect(world.json(ALICE)).toHaveLength(7);
    await alice.ack('m3');
    await alice.ack('m4');
    expect([world.json(ALICE).length, readIds(world)]).toEqual([3, ['m4']]);
    expect(await alice.read({ archived: true })).toHaveLength(7);
  });

  it('the history has the message as read', async () => {
    const { world, alice } = await worldWith(kind);
    await world.store.keepHistory('crew');
    await alice.ack(['m2', 'm1']);
    const events = (await world.store.history('crew')).filter(({ type }) => type === 'message:read');
    expect(events.map(({ message }) => `${message.id} ${message.read}`)).toEqual(['m1 true', 'm2 true']);
  });

  it("Claude Code's inbox is never changed in place", async () => {
    const { world, alice, storage } = await worldWith(kind);
    await world.store.updateMember('crew', 'alice', { backendType: 'tmux' });
    const patch = vi.spyOn(storage, 'patch');
    await alice.ack('m0');
    expect([readIds(world), patch.mock.calls.length]).toEqual([['m0'], 0]);
  });

  it('a consumer with a backlog does not read the file for its own acks, and sees new mail at once', async () => {
    const { world, alice, storage } = await worldWith(kind);
    vi.spyOn(storage.clock, 'elapsed').mockReturnValue(storage.clock.elapsed());
    onTestFinished(() => void vi.restoreAllMocks());
    const unread = alice.trackUnread();
    unread.done((await unread.takeIfChanged())[0]);
    await unread.ack();
    const read = vi.spyOn(storage, 'read');
    expect(await unread.takeIfChanged()).toEqual([]);
    expect(read.mock.calls.filter(([path]) => path === world.path(ALICE))).toEqual([]);
    await world.inbox('bob').send('alice', 'new');
    expect(bodies(await unread.takeIfChanged())).toEqual(['new']);
  });
});

it.each(Object.keys(ENCODINGS))('a large inbox with %s is acked', async (name) => {
  const { world, alice } = await worldWith('memory', ENCODINGS[name](JSON.stringify(backlog(3), null, 2)));
  await alice.ack('m1');
  expect(readIds(world)).toEqual(['m1']);
});

it.each(['linkSync', 'symlinkSync'])('an ack never writes through a link made with %s', async (link) => {
  const { world, alice } = await worldWith('disk');
  world.fs.renameSync(world.path(ALICE), world.path('other.json'));
  world.fs[link](world.path('other.json'), world.path(ALICE));
  await alice.ack('m0');
  expect([readIds(world), world.json('other.json')[0].read]).toEqual([['m0'], false]);
});

it('a bot handles a large backlog in order, and has acked each message before it starts the next', async () => {
  const { world } = await worldWith('disk', backlog(20));
  const seen = [];
  const onMessage = ({ id }) => void seen.push(`${id} after ${readIds(world).length}`);
  const bot = new Teammate({ store: world.store, team: 'crew', name: 'alice', onMessage });
  onTestFinished(() => bot.close());
  await bot.start();
  await expect.poll(() => readIds(world).length).toBe(20);
  expect(seen).toEqual(backlog(20).map((_, at) => `m${at} after ${at}`));
});
