import { describe, expect, it, onTestFinished } from 'vitest';
import { internalsOf } from '../../../src/teams/store-internals.js';
import { ALICE, bodies, crewWorld, emptyWorld, entry, KINDS, taskFile } from '../../support/worlds.js';

const CONFIG = 'teams/crew/config.json';
const ARCHIVE = 'teams/crew/archive/alice';
const modeOf = ({ fs, path }, name) => (fs.statSync(path(name)).mode & 0o777).toString(8);

/** Makes one of everything under the root, and gives each path with its stats. A lock is still held. */
async function createEverything(world) {
  const { store, inbox, tasks, fs, path, root } = world;
  await store.create('crew');
  await store.addMember('crew', { name: 'alice' });
  await tasks().create({ subject: 'a' });
  await inbox('team-lead').send('alice', 'a');
  fs.writeFileSync(path(ALICE), `[${JSON.stringify(entry('old', { read: true }))}, {`);
  world.age(ALICE, 5000);
  await inbox('team-lead').send('alice', 'b');
  await inbox('alice').archive();
  const lock = await internalsOf(store).storage.tryLock(path(`${ALICE}.lock`));
  onTestFinished(() => lock.release());
  const names = fs.readdirSync(root, { recursive: true });
  expect(names.join()).toMatch(/^(?=.*\.corrupt-)(?=.*\.jsonl)(?=.*1\.json)(?=.*json\.lock)/);
  return names.map((name) => [name, fs.lstatSync(path(name))]);
}

describe.each(KINDS)('permissions on %s', (kind) => {
  it('nothing in a private root is open to others', async () => {
    const world = emptyWorld(kind);
    world.fs.mkdirSync(world.root, { mode: 0o700 });
    expect((await createEverything(world)).filter(([, { mode }]) => mode & 0o077).map(([name]) => name)).toEqual([]);
  });

  // On the disk, only root can give a file away.
  it.runIf(kind === 'memory' || process.getuid?.() === 0)("everything belongs to the folder's owner", async () => {
    const world = emptyWorld(kind);
    world.mkdir('');
    world.fs.chownSync(world.root, 4321, 8765);
    const strays = (await createEverything(world)).filter(([, { uid, gid }]) => uid !== 4321 || gid !== 8765);
    expect(strays.map(([name]) => name)).toEqual([]);
  });

  it.each([ALICE, 'teams/crew/inboxes'])('an archive is private if %s is', async (name) => {
    const world = await crewWorld(kind);
    world.write(ALICE, [entry('secret', { read: true })]);
    world.fs.chmodSync(world.path(name), name === ALICE ? 0o600 : 0o700);
    await world.inbox('alice').archive();
    expect([modeOf(world, ARCHIVE), modeOf(world, `${ARCHIVE}/000001.jsonl`)]).toEqual(['700', '600']);
  });

  it('the kept copy of a private file is private', async () => {
    const world = await crewWorld(kind);
    world.write(ALICE, '[{"secret');
    world.fs.chmodSync(world.path(ALICE), 0o600);
    await world.inbox('bob').send('alice', 'hello');
    const copy = world.list('teams/crew/inboxes').find((name) => name.includes('.corrupt-'));
    expect(modeOf(world, `teams/crew/inboxes/${copy}`)).toBe('600');
  });

  it.each([
    [
      ALICE,
      [entry('old')],
      async ({ inbox }) => (await inbox('bob').send('alice', 'new'), bodies(await inbox('alice').read())),
      ['old', 'new'],
    ],
    [
      'tasks/crew/1.json',
      taskFile('1'),
      async ({ tasks }) => (await tasks().update('1', { description: 'new' })).subject,
      'task 1',
    ],
    [
      CONFIG,
      undefined,
      async ({ store }) => (await store.addMember('crew', { name: 'eve' }), (await store.get('crew')).members.length),
      4,
    ],
  ])('a link at %s is replaced with a warning, and its target is untouched', async (name, content, change, result) => {
    const world = await crewWorld(kind);
    const { fs, path, write, text, warnings } = world;
    write('target.json', content ?? text(CONFIG));
    const before = text('target.json');
    fs.chmodSync(path('target.json'), 0o600);
    fs.rmSync(path(name), { force: true });
    fs.symlinkSync(path('target.json'), path(name));
    expect(await change(world)).toEqual(result);
    expect([text('target.json'), fs.lstatSync(path(name)).isFile(), modeOf(world, name)]).toEqual([
      before,
      true,
      '600',
    ]);
    expect(warnings).toMatchObject([{ code: 'SYMLINK_REPLACED', path: path(name) }]);
  });
});

it('a send to a link that leads nowhere does not create its target', async () => {
  const { fs, path, inbox, exists, warned } = await crewWorld('disk');
  fs.symlinkSync(path('nowhere.json'), path(ALICE));
  await inbox('bob').send('alice', 'new');
  expect([bodies(await inbox('alice').read()), exists('nowhere.json'), warned()]).toEqual([
    ['new'],
    false,
    ['SYMLINK_REPLACED'],
  ]);
});
