import { basename } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { crewWorld, emptyWorld } from '../support/worlds.js';

function pretendPlatform(value) {
  const real = Object.getOwnPropertyDescriptor(process, 'platform');
  Object.defineProperty(process, 'platform', { ...real, value });
  onTestFinished(() => void Object.defineProperty(process, 'platform', real));
}

/** A team in memory whose file operations can be refused as Windows refuses them. */
async function refusingWorld(platform = 'win32') {
  let rule;
  const step = (operation, path) => {
    if (rule?.operation !== operation || !rule.name.test(basename(path)) || rule.left === 0) return;
    rule.left--;
    rule.onRefusal?.();
    throw Object.assign(new Error('EPERM: operation not permitted'), { code: 'EPERM' });
  };
  const world = await crewWorld('memory', { step });
  pretendPlatform(platform);
  const refuse = (operation, name, left, onRefusal) => (rule = { operation, name, left, onRefusal });
  const texts = () => world.json('teams/crew/inboxes/bob.json').map(({ text }) => text);
  return { ...world, refuse, texts };
}

describe('on Windows', () => {
  it.each([
    ['rename', /^bob\.json$/, 10],
    ['lock', /^bob\.json\.lock$/, 3],
    ['check-lock', /^bob\.json\.lock$/, 3],
    ['unlock', /^bob\.json\.lock$/, 3],
    ['read', /^config\.json$/, 1],
  ])('a send outlasts a refused %s, and arrives once', async (operation, name, times) => {
    const world = await refusingWorld();
    const rule = world.refuse(operation, name, times);
    await world.inbox('alice').send('bob', 'hello');
    await expect.poll(() => world.list('teams/crew/inboxes')).toEqual(['bob.json']);
    expect(rule.left).toBe(0);
    expect(world.texts()).toEqual(['hello']);
    expect(world.warned()).toEqual([]);
  });

  it.each(['rename', 'lock'])('a %s that is refused for good fails with its cause', async (operation) => {
    const world = await refusingWorld();
    world.refuse(operation, /^bob\.json/, Infinity);
    const failure = { code: 'IO_ERROR', cause: { code: 'EPERM' } };
    await expect(world.inbox('alice').send('bob', 'hello')).rejects.toMatchObject(failure);
  });

  it('a write that loses its lock while it waits keeps what the next holder wrote', async () => {
    const world = await refusingWorld();
    world.refuse('rename', /^bob\.json$/, 1, () => {
      world.remove('teams/crew/inboxes/bob.json.lock');
      const entry = { from: 'team-lead', text: 'first', timestamp: new Date().toISOString(), read: false };
      world.write('teams/crew/inboxes/bob.json', [entry]);
    });
    await world.inbox('alice').send('bob', 'second');
    expect(world.texts()).toEqual(['first', 'second']);
  });

  it('a stale lock is removed although the first try is refused', async () => {
    const world = await refusingWorld();
    world.mkdir('teams/crew/inboxes/bob.json.lock');
    world.age('teams/crew/inboxes/bob.json.lock', 60_000);
    world.refuse('remove', /^bob\.json\.lock$/, 1);
    await world.inbox('alice').send('bob', 'hello');
    expect(world.texts()).toEqual(['hello']);
  });

  it('a team that cannot be renamed is deleted with its tasks', async () => {
    const world = await refusingWorld();
    await world.tasks().create({ subject: 'a' });
    world.refuse('rename', /^crew\.deleted/, Infinity);
    await world.store.delete('crew', { force: true });
    expect([...world.list('teams'), ...world.list('tasks')]).toEqual([]);
  });

  it('a device cannot name a new team or member', async () => {
    const { store } = await refusingWorld();
    await expect(store.create('nul')).rejects.toMatchObject({ code: 'INVALID_NAME' });
    await expect(store.addMember('crew', { name: 'Con' })).rejects.toMatchObject({ code: 'INVALID_NAME' });
    expect((await store.addMember('crew', { name: 'conrad' })).name).toBe('conrad');
  });

  it('a team is found by its folder in any case', async () => {
    const { store } = await refusingWorld();
    await store.updateMember('crew', 'team-lead', { cwd: '/No/Such/App' });
    expect((await store.find({ cwd: '/no/such/app' }))?.name).toBe('crew');
  });
});

describe('on Linux', () => {
  it('a lock that is refused fails at once', async () => {
    const world = await refusingWorld('linux');
    world.refuse('lock', /^bob\.json\.lock$/, 1);
    await expect(world.inbox('alice').send('bob', 'hello')).rejects.toMatchObject({ code: 'IO_ERROR' });
  });

  it('a send outlasts a rename that a Windows mount refuses', async () => {
    const world = await refusingWorld('linux');
    const rule = world.refuse('rename', /^bob\.json$/, 1);
    await world.inbox('alice').send('bob', 'hello');
    expect([rule.left, world.texts()]).toEqual([0, ['hello']]);
  });

  it("the names of Windows' devices are allowed", async () => {
    const { store } = emptyWorld('memory');
    pretendPlatform('linux');
    await store.create('nul');
    expect((await store.addMember('nul', { name: 'con' })).agentId).toBe('con@nul');
  });
});
