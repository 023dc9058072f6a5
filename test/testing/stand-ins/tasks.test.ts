import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { fakeTeam, generations, readJson, taskPath } from '../support.js';

describe.each(generations)('a stand-in of the %s generation', (generation) => {
  const teamWith = (tasks) => fakeTeam({ generation, tasks });

  test('writes an edge on both tasks', async () => {
    const fake = await teamWith(['one']);
    expect(await fake.lead.createTask({ subject: 'two', blockedBy: ['1'] })).toMatchObject({
      id: '2',
      blockedBy: ['1'],
    });
    expect(readJson(fake, taskPath(fake, '1')).blocks).toEqual(['2']);
  });

  test('returns the task that it created, whatever has become of the file since', async () => {
    const fake = await teamWith([]);
    const { rmdirSync } = fake.fs;
    vi.spyOn(fake.fs, 'rmdirSync').mockImplementation((lock) => {
      rmdirSync(lock);
      fake.faults.tear({ task: '1' });
    });
    expect(await fake.lead.createTask({ subject: 'one' })).toMatchObject({ id: '1', status: 'pending' });
  });

  test('removes the edges of a deleted task, and never uses its id again', async () => {
    const fake = await teamWith([{ subject: 'one', blockedBy: ['2'] }, 'two']);
    await fake.lead.deleteTask('2');
    expect(await fake.lead.listTasks()).toMatchObject([{ id: '1', blockedBy: [] }]);
    expect((await fake.lead.createTask({ subject: 'three' })).id).toBe('3');
  });

  test('strips unknown fields on update, and merges metadata', async () => {
    const fake = await teamWith([{ subject: 'one', metadata: { kept: 1, gone: 2 } }]);
    fake.fs.writeFileSync(taskPath(fake, '1'), JSON.stringify({ ...readJson(fake, taskPath(fake, '1')), mine: true }));
    await fake.lead.updateTask('1', { metadata: { gone: null, added: 3 } });
    const task = readJson(fake, taskPath(fake, '1'));
    expect(task).not.toHaveProperty('mine');
    expect(task.metadata).toEqual({ kept: 1, added: 3 });
  });

  test.each([{ id: 1 }, { status: 'failed' }, { description: undefined }, { owner: null }])(
    'does not see a task with %o',
    async (flaw) => {
      const fake = await teamWith(['one']);
      fake.fs.writeFileSync(taskPath(fake, '1'), JSON.stringify({ ...readJson(fake, taskPath(fake, '1')), ...flaw }));
      expect(await fake.lead.listTasks()).toEqual([]);
      await expect(fake.lead.updateTask('1', {})).rejects.toMatchObject({ code: 'TASK_NOT_FOUND' });
    },
  );

  test('tells a new owner, once', async () => {
    const fake = await teamWith(['one']);
    await fake.lead.updateTask('1', { owner: 'alice' });
    await fake.lead.updateTask('1', { owner: 'alice' });
    expect(fake.expectMessage({ to: 'alice' }).payload).toMatchObject({
      type: 'task_assignment',
      taskId: '1',
      assignedBy: 'team-lead',
    });
  });

  test('claims the lowest task that is neither blocked nor taken', async () => {
    const fake = await teamWith([{ subject: 'a', blockedBy: ['2'] }, { subject: 'b', owner: 'bob' }, 'c', 'd']);
    expect(await fake.member('alice').claimTask()).toMatchObject({ id: '3', owner: 'alice', status: 'in_progress' });
  });

  test('respects the lock of a task only if it is current', async () => {
    const fake = await teamWith(['one']);
    fake.faults.holdLock({ task: '1' });
    const mkdir = vi.spyOn(fake.fs, 'mkdirSync');
    const outcome = await fake.lead.updateTask('1', { subject: 'new' }).catch((error) => error);
    expect(outcome).toMatchObject(generation === 'old' ? { subject: 'new' } : { code: 'LOCK_TIMEOUT' });
    expect(mkdir).toHaveBeenCalledTimes(generation === 'old' ? 0 : 31);
  });

  test('works through the tasks in the order of their edges', async () => {
    const fake = await teamWith([{ subject: 'ship', blockedBy: ['2'] }, 'build']);
    const done = [];
    fake.member('alice').start({ onTask: ({ subject }) => void done.push(subject) });
    await fake.waitForTask({ id: '1', status: 'completed', owner: 'alice' });
    expect(done).toEqual(['build', 'ship']);
  });

  test('wipes the list only when all of it is completed, and records the highest id', async () => {
    const fake = await teamWith([{ subject: 'one', status: 'completed' }, 'two']);
    expect(await fake.lead.wipeTasks()).toBe(false);
    await fake.lead.updateTask('2', { status: 'completed' });
    expect(await fake.lead.wipeTasks()).toBe(true);
    expect(fake.snapshot().tasks).toEqual({});
    expect(readJson(fake, taskPath(fake, '.highwatermark'))).toBe(2);
    expect(await fake.waitForTask({ id: '2', status: 'completed' }, { timeoutMs: 0 })).toMatchObject({
      subject: 'two',
    });
  });
});

test('a started lead wipes a finished list after five seconds, and not before', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const fake = await fakeTeam({ tasks: [{ subject: 'one', status: 'completed' }] });
  fake.lead.start({ onMessage: ({ body }) => body });
  let count = 0;
  // The wipe ends a turn, so the second of two replies shows that a whole turn has run.
  const wholeTurn = async () => {
    for (const body of [`${count++}`, `${count++}`]) {
      await fake.member('alice').send('team-lead', body);
      await fake.waitForMessage({ to: 'alice', body });
    }
  };
  await wholeTurn();
  vi.advanceTimersByTime(4999);
  await wholeTurn();
  expect(Object.keys(fake.snapshot().tasks)).toEqual(['1']);
  vi.advanceTimersByTime(1);
  await wholeTurn();
  expect(fake.snapshot().tasks).toEqual({});
});
