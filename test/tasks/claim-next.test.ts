import { describe, expect, it } from 'vitest';
import { crewWorld, KINDS, taskFile, withCode } from '../support/worlds.js';

const LIST_LOCK = 'tasks/crew/.lock.lock';

/** The tasks 1 and 2. `meanwhile` runs once, after a search has found task 1 and before its lock is taken. */
async function twoTasks(meanwhile) {
  const locked = [];
  const world = await crewWorld('memory', {
    step(operation, path) {
      if (operation !== 'lock' || !path.includes('tasks')) return;
      if (locked.push(path.split('/').at(-1)) === 1) meanwhile?.(world);
    },
  });
  for (const id of ['1', '2']) world.write(`tasks/crew/${id}.json`, taskFile(id));
  return { ...world, queue: world.tasks(), locked };
}

const rewrite = (more) => (world) => world.write('tasks/crew/1.json', taskFile('1', more));

describe('a task that waits for no other', () => {
  it("is claimed under its own lock, which leaves the list's lock free for Claude Code", async () => {
    const { queue, locked } = await twoTasks();
    expect(await queue.claimNext('alice')).toMatchObject({ id: '1', owner: 'alice' });
    expect(locked).toEqual(['1.json.lock']);
  });

  it.each([
    ['gains a blocker', rewrite({ blockedBy: ['2'] })],
    ['is claimed by another', rewrite({ owner: 'bob', status: 'in_progress' })],
    ['is completed', rewrite({ status: 'completed' })],
    ['is deleted', (world) => world.remove('tasks/crew/1.json')],
    ['is damaged', (world) => world.write('tasks/crew/1.json', '{')],
    ['is locked', (world) => world.mkdir('tasks/crew/1.json.lock')],
  ])('is passed over if it %s just before the claim', async (_, meanwhile) => {
    const { queue } = await twoTasks(meanwhile);
    expect(await queue.claimNext('alice')).toMatchObject({ id: '2', owner: 'alice' });
  });

  it('is waited for while it is half written', async () => {
    const { queue } = await twoTasks((world) => {
      world.write('tasks/crew/1.json', '{', { ageMs: 0 });
      setTimeout(rewrite({}), 20, world);
    });
    expect(await queue.claimNext('alice')).toMatchObject({ id: '1', owner: 'alice' });
  });

  it('is not claimed while its list is locked', async () => {
    const { queue, json, mkdir, locked } = await twoTasks();
    mkdir(LIST_LOCK);
    await expect(queue.claimNext('alice', { timeoutMs: 30 })).rejects.toEqual(withCode('LOCK_TIMEOUT'));
    expect(json('tasks/crew/1.json').status).toBe('pending');
    expect(locked).not.toContain('1.json.lock');
  });

  it("is still claimed if the list's lock is taken meanwhile, since its holder passes a locked task over", async () => {
    const { queue } = await twoTasks((world) => world.mkdir(LIST_LOCK));
    expect(await queue.claimNext('alice', { timeoutMs: 0 })).toMatchObject({ id: '1', owner: 'alice' });
  });

  it('gives no claim if its list is removed just before', async () => {
    const { queue } = await twoTasks((world) => world.remove('tasks/crew'));
    expect(await queue.claimNext('alice')).toBeUndefined();
  });
});

it("a task with a blocker is claimed under the list's lock too, even if that blocker is done", async () => {
  const { queue, write, locked } = await twoTasks();
  write('tasks/crew/1.json', taskFile('1', { status: 'completed' }));
  write('tasks/crew/2.json', taskFile('2', { blockedBy: ['1'] }));
  expect(await queue.claimNext('alice')).toMatchObject({ id: '2' });
  expect(locked).toEqual(['.lock.lock', '2.json.lock']);
});

it.each(KINDS)(
  'a task that this store has just completed is found when it is reopened in place, on %s',
  async (kind) => {
    const { tasks, write, text } = await crewWorld(kind);
    const queue = tasks();
    await queue.create({ subject: 'Review' });
    await queue.complete((await queue.claimNext('alice')).id);
    expect(await queue.claimNext('alice')).toBeUndefined();
    // The file keeps its size.
    write('tasks/crew/1.json', text('tasks/crew/1.json').replace('"completed"', '"pending"  '), { ageMs: 0 });
    expect(await queue.claimNext('alice')).toMatchObject({ id: '1' });
  },
);

it('a task that nests too deep to be written holds up no other', async () => {
  const { queue, write, warned } = await twoTasks();
  write('tasks/crew/1.json', `{"subject": "deep", "metadata": {"a": ${'['.repeat(6000)}${']'.repeat(6000)}}}`);
  expect(await queue.claimNext('alice')).toMatchObject({ id: '2' });
  expect(warned()).toEqual(['INVALID_TASK']);
});

it.each(['', ' \n', 7])('the owner %j is refused', async (owner) => {
  const { queue } = await twoTasks();
  await expect(queue.complete('1', { owner })).rejects.toEqual(withCode('INVALID_INPUT', /owner/));
});

it.each([
  ['claimNext', (queue) => expect(queue.claimNext('alice')).resolves.toBeUndefined()],
  ['complete', (queue) => expect(queue.complete('1')).rejects.toEqual(withCode('TASK_NOT_FOUND'))],
  ['update', (queue) => expect(queue.update('1', { subject: 'New' })).rejects.toEqual(withCode('TASK_NOT_FOUND'))],
])('%s does not bring back a task that is wiped while its new file is written', async (_, check) => {
  const world = await crewWorld('memory', {
    step: (operation, path) =>
      void (operation === 'write' && path.endsWith('/1.json') && world.remove('tasks/crew/1.json')),
  });
  world.write('tasks/crew/1.json', taskFile('1'));
  await check(world.tasks());
  expect(world.list('tasks/crew').filter((name) => name.startsWith('1.json'))).toEqual([]);
});
