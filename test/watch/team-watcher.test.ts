import { describe, expect, it } from 'vitest';
import { ALICE, crewWorld, emptyWorld, entry, KINDS, taskFile, withCode } from '../support/worlds.js';

const EVENTS = [
  'message',
  'message:read',
  'message:removed',
  'task:created',
  'task:updated',
  'task:completed',
  'task:removed',
  'member:joined',
  'member:updated',
  'member:left',
  'team:created',
  'team:deleted',
];
const brief = ({ type, team, message, task, member }) => `${type} ${message?.body ?? task?.id ?? member?.name ?? team}`;
const NO_POLL = 3_600_000;

async function started(world, options) {
  const watcher = world.watcher({ pollMs: NO_POLL, ...options });
  const events = [];
  for (const name of EVENTS) watcher.on(name, (event) => events.push(event));
  await watcher.start();
  const taken = async () => (await watcher.flush(), events.splice(0));
  return { watcher, taken, briefs: async () => (await taken()).map(brief) };
}

const next = (watcher, name) => new Promise((resolve) => watcher.once(name, resolve));

describe.each(KINDS)('TeamWatcher on %s', (kind) => {
  it('gives the changes from its start, once each and in file order', async () => {
    const world = await crewWorld(kind);
    world.write(ALICE, [entry('before')]);
    const { briefs } = await started(world);
    const bob = world.inbox('bob');
    await Promise.all(['a', 'b', 'c'].map((text) => bob.send('alice', text)));
    expect(await briefs()).toEqual(['message a', 'message b', 'message c']);
    await world.inbox('alice').ack(await world.inbox('alice').read({ last: 2 }));
    expect([await briefs(), await briefs()]).toEqual([['message:read b', 'message:read c'], []]);
  });

  it('reports what is removed with its last known state', async () => {
    const world = await crewWorld(kind);
    world.write(ALICE, [entry('twin'), entry('twin')]);
    world.write('tasks/crew/1.json', taskFile('1', { status: 'completed' }));
    const { taken } = await started(world);
    world.write(ALICE, [entry('twin'), entry('taken at once', { read: true })]);
    expect(await taken()).toMatchObject([
      { type: 'message:removed', team: 'crew', to: 'alice', message: { body: 'twin' } },
      { type: 'message' },
      { type: 'message:read' },
    ]);
    world.remove('tasks/crew/1.json');
    expect(await taken()).toMatchObject([{ type: 'task:removed', task: { status: 'completed' } }]);
  });

  it('follows tasks and members', async () => {
    const world = await crewWorld(kind);
    const { taken, briefs } = await started(world, { team: 'crew' });
    await world.tasks().create({ subject: 'x' });
    await world.store.create('other');
    expect(await briefs()).toEqual(['task:created 1']);
    await world.store.updateMember('crew', 'bob', { isActive: true });
    expect(await taken()).toMatchObject([
      { type: 'member:updated', member: { isActive: true }, previous: { name: 'bob' } },
    ]);
    await world.tasks().complete('1');
    expect(await taken()).toMatchObject([
      { type: 'task:updated', previous: { status: 'pending' } },
      { type: 'task:completed' },
    ]);
    await world.store.removeMember('crew', 'bob');
    expect(await briefs()).toEqual(['member:left bob']);
  });

  it('needs no poll for a root that does not exist yet, or a team that goes and comes back', async () => {
    const world = emptyWorld(kind);
    const { watcher, briefs } = await started(world, { team: 'crew' });
    expect(world.exists('')).toBe(false);
    for (const text of ['first', 'second']) {
      await Promise.all([next(watcher, 'team:created'), world.store.create('crew')]);
      await Promise.all([next(watcher, 'message'), world.inbox('x').send('team-lead', text)]);
      await Promise.all([next(watcher, 'task:created'), world.tasks().create({ subject: text })]);
      await Promise.all([next(watcher, 'team:deleted'), world.store.delete('crew')]);
      const seen = await briefs();
      expect(seen.slice(0, 4)).toEqual([
        'team:created crew',
        'member:joined team-lead',
        `message ${text}`,
        'task:created 1',
      ]);
      expect(seen.slice(4).sort()).toEqual([
        'member:left team-lead',
        `message:removed ${text}`,
        'task:removed 1',
        'team:deleted crew',
      ]);
    }
  });

  it('names the team and the member of a split team, and covers folders with no config', async () => {
    const world = emptyWorld(kind);
    world.write('teams/my-t-am/config.json', { name: 'My_Téam', members: [{ name: 'a.b' }] });
    const [all, one] = [await started(world), await started(world, { team: 'My_Téam' })];
    world.write('teams/My_T-am/inboxes/a-b.json', [entry('x')]);
    world.write('teams/default/inboxes/c.json', [entry('x')]);
    world.write('tasks/uuid/1.json', taskFile('1'));
    expect((await all.taken()).map(({ team, to }) => `${team} ${to}`).sort()).toEqual([
      'My_Téam a.b',
      'default c',
      'uuid undefined',
    ]);
    expect(await one.taken()).toMatchObject([{ team: 'My_Téam', to: 'a.b' }]);
  });

  it('takes a write in place for no change and no damage', async () => {
    const world = await crewWorld(kind);
    world.write(ALICE, [entry('a')]);
    const { watcher, briefs } = await started(world);
    world.mkdir(`${ALICE}.lock`);
    world.write(ALICE, '');
    await Promise.all([next(watcher, 'task:created'), world.tasks().create({ subject: 'passes meanwhile' })]);
    world.write(ALICE, [entry('a'), entry('b')]);
    expect([await briefs(), world.warned()]).toEqual([['task:created 1', 'message b'], []]);
  });

  it('reports damage once, touches nothing, and goes on from the last good state', async () => {
    const world = await crewWorld(kind);
    world.write(ALICE, [entry('a')]);
    const [heard, unheard, errors] = [await started(world), await started(world), []];
    heard.watcher.on('error', (error) => errors.push(error));
    world.write(ALICE, '[{');
    for (const { briefs } of [heard, heard, unheard, unheard]) expect(await briefs()).toEqual([]);
    expect([errors, world.warned(), world.text(ALICE)]).toEqual([[withCode('CORRUPT_FILE')], ['FILE_SKIPPED'], '[{']);
    world.write(ALICE, [entry('a'), entry('b')]);
    expect(await heard.briefs()).toEqual(['message b']);
  });

  it('says so when a write does not end', async () => {
    const world = await crewWorld(kind, { lockTimeoutMs: 500 });
    world.mkdir(`${ALICE}.lock`);
    world.write(ALICE, '[{');
    const watcher = world.watcher();
    await expect(watcher.start({ timeoutMs: 0 })).rejects.toEqual(withCode('TIMEOUT'));
    await watcher.start();
    expect(world.warned()).toEqual(['FILE_SKIPPED']);
  });

  it('goes on after a listener throws', async () => {
    const world = await crewWorld(kind);
    const { watcher, briefs } = await started(world);
    watcher.once('message', () => {
      throw new Error('mine');
    });
    world.write(ALICE, [entry('a'), entry('b')]);
    expect([await briefs(), world.warned()]).toEqual([['message a', 'message b'], ['LISTENER_FAILED']]);
  });

  it('is a loop too, which close ends', async () => {
    const world = await crewWorld(kind);
    const { watcher } = await started(world);
    const seen = [];
    const sending = world.inbox('bob').send('alice', 'x');
    for await (const event of watcher) {
      seen.push(brief(event));
      await watcher.close();
    }
    await sending;
    expect(seen).toEqual(['message x']);
    await expect(watcher.start()).rejects.toEqual(withCode('CLOSED'));
  });
});

it('polls where there are no file events', async () => {
  const world = await crewWorld('memory');
  world.fs.watch = () => ({ close() {} });
  const { watcher } = await started(world, { pollMs: 5 });
  world.write(ALICE, [entry('x')]);
  expect((await next(watcher, 'message')).message.body).toBe('x');
});

it('only ever reads', async () => {
  const operations = new Set();
  const world = await crewWorld('memory', { step: (operation) => void operations.add(operation) });
  operations.clear();
  const { briefs } = await started(world);
  world.write(ALICE, [entry('x')]);
  expect([await briefs(), [...operations].sort()]).toEqual([['message x'], ['list', 'read', 'stat']]);
});

it.each(['on', 'once', 'addListener'])('%s refuses an event that does not exist', async (method) => {
  const watcher = (await emptyWorld(KINDS[0])).watcher();
  expect(() => watcher[method]('task:claimed', () => {})).toThrow(/"task:claimed" is unknown.*task:/);
  expect(watcher[method]('error', () => {})).toBe(watcher);
});
