import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, it, vi } from 'vitest';
import { historyPath, listHistories } from '../../src/history/log/history-folders.js';
import { internalsOf } from '../../src/teams/store-internals.js';
import { ALICE, crewWorld, entry, KINDS, taskFile, withCode } from '../support/worlds.js';
import { brief, eventsOf, keep, keptWorld, LOG, OPENING, record, story } from './support.js';

const TASK = 'tasks/crew/1.json';
const eventually = (check) => vi.waitFor(check, { timeout: 15_000 });
const append = (world, line) => world.fs.appendFileSync(world.path(LOG), `${JSON.stringify(line)}\n`);

describe.each(KINDS)('a history on %s', (kind) => {
  it('opens with what the team holds, and gets the writes of a store that was already running', async () => {
    const world = await crewWorld(kind);
    const [bob, tasks] = [world.inbox('bob'), world.tasks()];
    await bob.send('alice', 'before');
    await keep(world.newStore());
    await keep(world.newStore());
    const { id } = await bob.send('alice', 'after');
    await world.inbox('alice').ack(id);
    await tasks.create({ subject: 'lint' });
    await tasks.claim('1', 'bob');
    await tasks.complete('1');
    await tasks.delete('1');
    await world.store.removeMember('crew', 'bob');
    expect((await eventsOf(world)).map(brief)).toEqual([
      ...OPENING,
      'message before',
      'message after',
      'message:read after',
      'task:created lint',
      'task:updated lint',
      'task:updated lint',
      'task:completed lint',
      'task:removed lint',
      'member:left bob',
    ]);
    expect(world.warnings).toEqual([]);
  });

  it('gives each change once beside three recorders, and keeps a real repeat', async () => {
    const world = await keptWorld(kind);
    const recorders = [await record(world), await record(world), await record(world)];
    const [bob, tasks] = [world.inbox('bob'), world.tasks()];
    await tasks.create({ subject: 'A' });
    const expected = ['task:created A'];
    for (const subject of 'BA'.repeat(20)) {
      await tasks.update('1', { subject });
      await bob.send('alice', subject);
      expected.push(`task:updated ${subject}`, `message ${subject}`);
    }
    for (const recorder of recorders) await recorder.close();
    expect(await story(world)).toEqual(expected);
  });

  it('gets what another program writes from recorders that started before it was on', async () => {
    const world = await crewWorld(kind);
    await Promise.all([record(world), record(world)]);
    await keep(world.store);
    const expected = [];
    const step = async (change, event) => {
      change();
      expected.push(event);
      await eventually(async () => expect(await story(world)).toEqual(expected));
    };
    await step(() => world.write(ALICE, [entry('hi')]), 'message hi');
    await step(() => world.write(ALICE, []), 'message:removed hi');
    await step(() => world.write(TASK, taskFile('1', { subject: 'A' })), 'task:created A');
    for (const subject of 'BAB')
      await step(() => world.write(TASK, taskFile('1', { subject })), `task:updated ${subject}`);
    await step(() => world.remove(TASK), 'task:removed B');
    expect(world.warnings).toEqual([]);
  });

  it('stays when the team is deleted, and is off for a new team of that name', async () => {
    const world = await keptWorld(kind);
    await world.store.delete('crew', { force: true });
    await world.store.create('crew');
    await world.store.addMember('crew', { name: 'unrecorded' });
    const first = ['member:left team-lead', 'member:left alice', 'member:left bob', 'team:deleted crew'];
    expect(await story(world)).toEqual(first);
    await keep(world.store);
    expect(await story(world)).toEqual([...first, ...OPENING.slice(0, 2), 'member:joined unrecorded']);
  });

  it('ends when another program deletes the team under a recorder', async () => {
    const world = await keptWorld(kind);
    const recorder = await record(world);
    world.remove('teams/crew');
    await recorder.ended;
    expect((await story(world)).at(-1)).toBe('team:deleted crew');
  });

  it('is off for a new team that another program writes over the folder', async () => {
    const world = await keptWorld(kind);
    const config = world.json('teams/crew/config.json');
    world.write('teams/crew/config.json', { ...config, createdAt: config.createdAt + 1 });
    await world.inbox('bob').send('alice', 'private');
    await (await record(world)).close();
    expect(await story(world)).toEqual([]);
  });

  it('loses only a torn line, and warns of it', async () => {
    const world = await keptWorld(kind);
    world.fs.appendFileSync(world.path(LOG), '{"kind":"message","at":1,"ent');
    expect(await story(world)).toEqual([]);
    await world.inbox('bob').send('alice', 'é'.repeat(400_000));
    expect(await story(world)).toEqual([`message ${'é'.repeat(400_000)}`]);
    expect(world.warned()).toEqual(['FILE_SKIPPED']);
  });

  it('can be listed and removed, which turns it off', async () => {
    const world = await keptWorld(kind);
    const files = internalsOf(world.store);
    expect(await listHistories(files)).toEqual(['crew']);
    await files.storage.removeFolder(historyPath(files.paths, 'crew'));
    await world.inbox('bob').send('alice', 'hi');
    expect(await listHistories(files)).toEqual([]);
    await expect(eventsOf(world)).rejects.toEqual(withCode('INVALID_INPUT', /keeps no history/));
    expect(world.warnings).toEqual([]);
  });
});

describe('a history', () => {
  it('warns of a failed append, and neither fails nor repeats the write', async () => {
    const step = (operation) => {
      if (operation === 'append') throw new Error('no space');
    };
    const world = await keptWorld('memory', { step });
    await world.inbox('bob').send('alice', 'hi');
    expect(world.json(ALICE)).toHaveLength(1);
    expect(world.warnings).toMatchObject([
      { code: 'HISTORY_NOT_WRITTEN', message: expect.stringMatching(/history.*no space/) },
    ]);
  });

  it("ignores a recorder's line that a later write has overtaken", async () => {
    const world = await keptWorld('memory');
    const tasks = world.tasks();
    await tasks.create({ subject: 'A' });
    const late = {
      kind: 'task',
      at: Date.now(),
      after: world.text(LOG).length,
      folder: 'crew',
      id: '1',
      file: world.json(TASK),
    };
    await tasks.update('1', { subject: 'B' });
    append(world, late);
    expect(await story(world)).toEqual(['task:created A', 'task:updated B']);
  });

  it('puts a line that was appended late in its place, and starts at `since`', async () => {
    const world = await keptWorld('memory');
    const at = Date.now() + 1000;
    const line = (inbox, id, at) => ({ kind: 'message', at, folder: 'crew', inbox, id, entry: entry(id) });
    append(world, line('bob', 'answer', at + 5));
    append(world, line('alice', 'question', at));
    expect(await story(world)).toEqual(['message question', 'message answer']);
    const since = new Date(at + 5).toISOString();
    expect(await eventsOf(world, { since })).toMatchObject([{ to: 'bob', at: since }]);
    for (const wrong of ['soon', '2030-02-30'])
      await expect(eventsOf(world, { since: wrong })).rejects.toEqual(withCode('INVALID_INPUT', /since/));
  });

  it('refuses a version that it does not know', async () => {
    const world = await keptWorld('memory');
    world.write(LOG, world.text(LOG).replace('"v":1', '"v":2'));
    await expect(eventsOf(world)).rejects.toEqual(withCode('CORRUPT_FILE', /version 2/));
  });

  it('is as private as its team', async () => {
    const world = await crewWorld('disk');
    world.fs.chmodSync(world.path('teams/crew'), 0o700);
    await keep(world.store);
    const modes = [LOG, `${LOG}/..`].map((name) => world.fs.statSync(world.path(name)).mode & 0o777);
    expect(modes).toEqual([0o600, 0o700]);
  });

  it('keeps the large appends of several processes whole, and in the order of their writes', async () => {
    const world = await keptWorld('disk');
    const recorder = await record(world);
    const names = ['alice', 'bob', 'team-lead'];
    const program = `
      import { InboxClient, TeamStore } from ${JSON.stringify(new URL('../../dist/index.js', import.meta.url))};
      const [root, name] = process.argv.slice(1);
      const inbox = new InboxClient({ store: new TeamStore({ root, fsync: false }), team: 'crew', name });
      for (let n = 0; n < 15; n++) for (const to of [name, 'user']) await inbox.send(to, name + n + ' '.repeat(20_000));
      await inbox.close();`;
    await Promise.all(
      names.map((name) =>
        promisify(execFile)(process.execPath, ['--input-type=module', '-e', program, world.root, name]),
      ),
    );
    await recorder.close();
    const events = await eventsOf(world);
    for (const name of [...names, 'user']) {
      const noted = events.filter(({ to }) => to === name).map(({ message }) => message.id);
      expect(noted).toEqual(world.json(`teams/crew/inboxes/${name}.json`).map(({ msg_id }) => msg_id));
    }
    expect(world.warnings).toEqual([]);
  });
});
