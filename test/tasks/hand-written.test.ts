import { expect, test } from 'vitest';
import { doctor } from '../../src/index.js';
import { crewWorld, withCode } from '../support/worlds.js';

const IN_2100 = Date.UTC(2100, 0, 1);
const state = (fields) => ({ metadata: { agentTeamsSdk: { v: 1, ...fields } } });

/** Task 1 is running, and task 2 is written by hand. */
async function withTask(fields) {
  const world = await crewWorld('memory');
  const tasks = world.tasks();
  await tasks.create({ subject: 'backup' });
  await tasks.claim('1', 'alice');
  world.write('tasks/crew/2.json', JSON.stringify({ subject: 'drop', ...fields }));
  return { world, tasks };
}

test.each([
  [{ blockedBy: ['#1'] }, { blockedBy: ['1'] }],
  [{ blockedBy: [' 1 '] }, { blockedBy: ['1'] }],
  [{ blocked_by: [1] }, { blockedBy: ['1'] }],
  [{ blockedBy: [], 'Blocked By': ['1'] }, { blockedBy: ['1'] }],
  [{ Status: 'completed' }, { status: 'completed' }],
  [{ status: 'In Progress' }, { status: 'in_progress' }],
  [{ Owner: 'alice' }, { owner: 'alice' }],
  [state({ startAfter: IN_2100 / 1000 }), { startAfter: IN_2100 }],
  [state({ startAfter: '2100-01-01T00:00Z' }), { startAfter: IN_2100 }],
])('%j is read as meant, and does not start', async (fields, meant) => {
  const { world, tasks } = await withTask(fields);
  expect(await tasks.get('2')).toMatchObject(meant);
  expect([await tasks.claimNext('bob'), await tasks.ready(), world.warnings]).toEqual([undefined, [], []]);
});

test('a task in another spelling runs, and is written back in the right one', async () => {
  const { tasks } = await withTask({ Status: 'Pending', blocked_by: ['#1'], note: 'mine' });
  await tasks.complete('1');
  expect((await tasks.claimNext('bob'))?.id).toBe('2');
  expect(await tasks.get('2')).toMatchObject({ status: 'in_progress', blockedBy: ['1'] });
});

test.each([
  [{ blockedBy: ['7'] }, /task "7"/],
  [{ blockedBy: ['backup'] }, /task "backup"/],
  [{ blockedBy: ['1, 3'] }, /task "1, 3"/],
  [{ blockedBy: ['../1'] }, /task "..\/1"/],
  [{ depends_on: ['1'] }, /"depends_on" is no field of a task, and may stand for "blockedBy"/],
  [{ blokedBy: ['1'] }, /"blokedBy" is no field/],
  [{ done: true }, /"done" is no field/],
  [{ status: 'pending', Status: 'completed' }, /"Status" and "status" differ/],
  [{ startAfter: IN_2100 }, /may stand for "metadata.agentTeamsSdk.startAfter"/],
  [state({ startAfter: 'tomorrow' }), /startAfter" is not a time/],
  [state({ start_after: IN_2100 }), /"start_after" must be spelt/],
  [state({ v: 'one', startAfter: IN_2100 }), /needs "v": 1/],
  [state({ v: null, priority: 5 }), /needs "v": 1/],
  [state({ v: undefined, maxAttempts: 1 }), /needs "v": 1/],
  [state({ priority: 'high' }), /priority.*number/],
  [state({ maxAttempts: 0 }), /maxAttempts/],
  [state({ v: undefined, startAfter: IN_2100 }), /needs "v": 1/],
])('%j does not start, and each message names the cause', async (fields, cause) => {
  const { world, tasks } = await withTask(fields);
  expect([await tasks.claimNext('bob'), await tasks.ready()]).toEqual([undefined, []]);
  await expect(tasks.claim('2', 'bob')).rejects.toThrow(cause);
  expect(world.warnings).toEqual([
    expect.objectContaining({ code: 'INVALID_TASK', message: expect.stringMatching(cause) }),
  ]);
  const findings = await doctor({ store: world.store });
  expect(findings).toContainEqual(
    expect.objectContaining({ severity: 'fault', problem: expect.stringMatching(cause) }),
  );
});

test('a blocker that the list has never had holds until it is written and completed', async () => {
  const { world, tasks } = await withTask({ blockedBy: ['3'] });
  expect((await world.store.snapshot('crew')).tasks[1]?.state).toBe('blocked');
  await tasks.create({ subject: 'late' });
  await tasks.complete('3');
  expect((await tasks.claimNext('bob'))?.id).toBe('2');
});

test('a blocker that was wiped holds nothing back', async () => {
  const { world, tasks } = await withTask({ blockedBy: ['7'] });
  world.write('tasks/crew/.highwatermark', '7');
  expect((await tasks.ready()).map(({ id }) => id)).toEqual(['2']);
  expect((await tasks.claimNext('bob'))?.id).toBe('2');
});

test('a startAfter in seconds is refused', async () => {
  const { tasks } = await withTask({});
  const [startAfter, refusal] = [IN_2100 / 1000, withCode('INVALID_INPUT', /startAfter.*seconds/)];
  await expect(tasks.create({ subject: 'later', startAfter })).rejects.toEqual(refusal);
  await expect(tasks.ensure([{ key: 'a', subject: 'later', startAfter }])).rejects.toEqual(refusal);
  await expect(tasks.update('2', { startAfter })).rejects.toEqual(refusal);
});
