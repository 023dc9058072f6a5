import { describe, expect, it } from 'vitest';
import { taskSchema } from '../../src/index.js';
import { crewWorld, emptyWorld, ENCODINGS, ids, KINDS, taskFile, withCode } from '../support/worlds.js';

const edges = (tasks) => tasks.map(({ id, blockedBy, blocks }) => `${blockedBy}>${id}>${blocks}`);

const FRESH = { attempts: 0, maxAttempts: 3, failed: false, priority: 0, crashes: 0, maxCrashes: 3 };

describe.each(KINDS)('creating and changing tasks on %s', (kind) => {
  it("writes Claude Code's own shape", async () => {
    const { tasks, json } = await crewWorld(kind);
    const task = await tasks().create({ subject: 'task 1', activeForm: 'Doing', metadata: { k: 1 } });
    const file = taskFile('1', { activeForm: 'Doing', metadata: { k: 1 } });
    const createdAt = expect.any(Number);
    const stored = { ...file, metadata: { k: 1, agentTeamsSdk: { v: 1, createdAt } } };
    expect([json('tasks/crew/1.json'), taskSchema.safeParse(file).success]).toEqual([stored, true]);
    expect(task).toStrictEqual({ ...file, createdAt, ...FRESH });
    expect(await tasks().get('1')).toStrictEqual(task);
  });

  it('never uses an id again', async () => {
    const { tasks, write, text } = await crewWorld(kind);
    await tasks().delete((await tasks().create({ subject: 'a' })).id);
    expect([text('tasks/crew/.highwatermark'), (await tasks().create({ subject: 'b' })).id]).toEqual(['1', '2']);
    write('tasks/crew/.highwatermark', '9\n');
    expect((await tasks().create({ subject: 'c' })).id).toBe('10');
    write('tasks/crew/11.json', '{broken');
    expect((await tasks().create({ subject: 'd' })).id).toBe('12');
    expect(ids(await tasks().list())).toEqual(['2', '10', '12']);
  });

  it('writes edges on both ends, and takes them off both', async () => {
    const queue = (await crewWorld(kind)).tasks();
    await queue.createMany([
      { key: 'b', subject: 'b', blockedBy: ['a'] },
      { key: 'a', subject: 'a' },
    ]);
    await queue.create({ subject: 'c', blockedBy: ['2'], blocks: ['1'] });
    expect(edges(await queue.list())).toEqual(['2,3>1>', '>2>1,3', '2>3>1']);
    await queue.update('1', { removeBlockedBy: ['3'], addBlocks: ['3'] });
    expect(edges(await queue.list())).toEqual(['2>1>3', '>2>1,3', '2,1>3>']);
    await queue.delete('2', { force: true });
    expect(edges(await queue.list())).toEqual(['>1>3', '1>3>']);
  });

  it.each([
    ['TASK_CYCLE', (queue) => queue.update('1', { subject: 'changed', addBlockedBy: ['2'] })],
    ['TASK_CYCLE', (queue) => queue.update('1', { addBlocks: ['1'] })],
    ['TASK_CYCLE', (queue) => queue.create({ subject: 'x', blockedBy: ['2'], blocks: ['1'] })],
    [
      'TASK_CYCLE',
      (queue) =>
        queue.createMany([
          { key: 'x', subject: 'x', blockedBy: ['y'], blocks: ['y'] },
          { key: 'y', subject: 'y' },
        ]),
    ],
    ['TASK_NOT_FOUND', (queue) => queue.create({ subject: 'x', blockedBy: ['1', '99'] })],
    ['TASK_NOT_FOUND', (queue) => queue.create({ subject: 'x', blockedBy: ['3'] })],
    ['TASK_NOT_FOUND', (queue) => queue.create({ subject: 'x', blocks: ['../../teams/crew/config'] })],
    [
      'TASK_NOT_FOUND',
      (queue) =>
        queue.createMany([
          { key: 'x', subject: 'x' },
          { key: 'y', subject: 'y', blockedBy: ['typo'] },
        ]),
    ],
    ['TASK_NOT_FOUND', (queue) => queue.update('1', { addBlockedBy: ['99'] })],
    ['TASK_NOT_FOUND', (queue) => queue.delete('99')],
    [
      'INVALID_INPUT',
      (queue) =>
        queue.createMany([
          { key: 'x', subject: 'x' },
          { key: 'x', subject: 'y' },
        ]),
    ],
    ['INVALID_INPUT', (queue) => queue.create({ subject: ' ' })],
    ['INVALID_INPUT', (queue) => queue.create({ subject: 'x', blockedby: ['1'] })],
    ['INVALID_INPUT', (queue) => queue.update('1', { status: 'done' })],
    ['INVALID_INPUT', (queue) => queue.update('1', { metadata: { agentTeamsSdk: null } })],
    ['INVALID_INPUT', (queue) => queue.delete('../../teams/crew/config')],
    ['TOO_LARGE', (queue) => queue.complete('1', { result: JSON.parse('['.repeat(65) + ']'.repeat(65)) })],
  ])('refuses with %s before anything is written: %s', async (code, act) => {
    const { tasks, list, text } = await crewWorld(kind);
    await tasks().create({ subject: 'a' });
    await tasks().create({ subject: 'b', blockedBy: ['1'] });
    const state = () => list('tasks/crew').map((name) => [name, text(`tasks/crew/${name}`)]);
    const before = state();
    await expect(act(tasks())).rejects.toEqual(withCode(code));
    expect(state()).toEqual(before);
  });

  it('takes a blocker that was wiped for finished', async () => {
    const { tasks, write } = await crewWorld(kind);
    write('tasks/crew/.highwatermark', '4');
    await tasks().create({ subject: 'x', blockedBy: ['4'] });
    write('tasks/crew/6.json', taskFile('6', { blockedBy: ['3'] }));
    expect(ids(await tasks().ready())).toEqual(['5', '6']);
  });

  it('creates a long chain that is given backwards', async () => {
    const queue = (await crewWorld(kind)).tasks();
    const chain = Array.from({ length: 100 }, (_, n) => ({
      key: `k${n}`,
      subject: 'x',
      blockedBy: n < 99 ? [`k${n + 1}`] : [],
    }));
    expect((await queue.createMany(chain)).k0).toMatchObject({ id: '1', blockedBy: ['2'] });
    expect([(await queue.list()).length, ids(await queue.ready())]).toEqual([100, ['100']]);
  });

  it('merges metadata, and keeps fields that it does not know', async () => {
    const { tasks, write, json } = await crewWorld(kind);
    write('tasks/crew/1.json', taskFile('1', { future: 1, owner: 'bob', activeForm: 'x', metadata: { a: 1, b: 2 } }));
    await tasks().update('1', { metadata: { b: null, c: 3 }, owner: null, activeForm: null });
    expect(json('tasks/crew/1.json')).toEqual(taskFile('1', { future: 1, metadata: { a: 1, c: 3 } }));
  });

  it.each(Object.entries(ENCODINGS))(
    'reads a hand-written task with %s, and writes it back clean',
    async (_, encode) => {
      const { tasks, write, json } = await crewWorld(kind);
      write(
        'tasks/crew/1.json',
        encode(JSON.stringify({ id: 1, subject: 'task 1', status: 'pending', owner: '', activeForm: null })),
      );
      expect(await tasks().ready()).toEqual([{ ...taskFile('1'), ...FRESH }]);
      await tasks().complete('1');
      const metadata = { agentTeamsSdk: { v: 1, finishedAt: expect.any(Number) } };
      expect(json('tasks/crew/1.json')).toEqual(taskFile('1', { status: 'completed', metadata }));
    },
  );

  it('lets no bad task hide the others or free what it blocks', async () => {
    const { tasks, write, text, list, warned, path } = await crewWorld(kind);
    write('tasks/crew/1.json', '{"id": "1",');
    write('tasks/crew/2.json', taskFile('2', { blockedBy: ['1'] }));
    write('tasks/crew/3.json', taskFile('3', { metadata: { _internal: true } }));
    expect([ids(await tasks().list()), ids(await tasks().list({ internal: true }))]).toEqual([['2'], ['2', '3']]);
    expect([await tasks().ready(), await tasks().claimNext('bob'), warned()]).toEqual([
      [],
      undefined,
      ['INVALID_TASK'],
    ]);
    await expect(tasks().complete('1')).rejects.toMatchObject({
      code: 'CORRUPT_FILE',
      path: path('tasks/crew/1.json'),
    });
    await tasks().delete('1', { force: true });
    expect(text(`tasks/crew/${list('tasks/crew').find((name) => name.includes('corrupt'))}`)).toBe('{"id": "1",');
    expect((await tasks().claimNext('bob')).id).toBe('2');
  });

  it('works on a list with no team', async () => {
    const { tasks, store, exists } = emptyWorld(kind);
    const queue = tasks({ team: 'My_List' });
    expect([await queue.list(), await queue.claimNext('bob'), exists('tasks')]).toEqual([[], undefined, false]);
    await queue.create({ subject: 'x' });
    expect([await store.taskLists(), await store.list()]).toEqual([['My_List'], []]);
    await expect(tasks({ team: '../x' }).create({ subject: 'x' })).rejects.toEqual(withCode('INVALID_NAME'));
  });

  it("finds a split team's tasks in either folder", async () => {
    const { tasks, write, warned } = emptyWorld(kind);
    write('teams/my-team/config.json', { name: 'My_Team', members: [] });
    write('tasks/my-team/1.json', taskFile('1'));
    expect((await tasks({ team: 'My_Team' }).create({ subject: 'x' })).id).toBe('2');
    write('tasks/My_Team/7.json', taskFile('7'));
    expect([ids(await tasks({ team: 'My_Team' }).list()), warned()]).toEqual([['7'], ['SPLIT_TEAM']]);
    expect(ids(await tasks({ team: 'my-team' }).list())).toEqual(['1', '2']);
  });
});

it('lets go of the list during a large graph, but not before an older task has its new blockers', async () => {
  const steps = [];
  const step = (operation, path) =>
    void (['rename', 'unlock'].includes(operation) && steps.push(path.split('/').at(-1)));
  const queue = (await crewWorld('memory', { step })).tasks();
  await queue.create({ subject: 'older' });
  const graph = Array.from({ length: 50 }, (_, n) => ({ key: `k${n}`, subject: 'x' }));
  steps.length = 0;
  await queue.createMany([...graph, { key: 'last', subject: 'x', blockedBy: ['k49'], blocks: ['1'] }]);
  expect(steps.slice(0, steps.indexOf('.lock.lock'))).toEqual([
    '.reserved-2',
    '.highwatermark',
    '1.json',
    '51.json',
    '52.json',
    '.reserved-2',
    '1.json.lock',
  ]);
});

it('names the key that an edge of a graph has mistyped', async () => {
  const queue = (await crewWorld('memory')).tasks();
  const graph = [
    { key: 'build', subject: 'Build' },
    { key: 'ship', subject: 'Ship', blockedBy: ['biuld'] },
  ];
  await expect(queue.createMany(graph)).rejects.toMatchObject({
    code: 'TASK_NOT_FOUND',
    hint: 'Did you mean "build"?',
  });
  expect(await queue.list()).toEqual([]);
});
