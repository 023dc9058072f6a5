import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TaskQueue, TeamLead, Teammate, TeamStore, type TeamLeadOptions } from '../../src/index.js';
import { answerTaskToolHook } from '../../src/runtimes/headless/task-tool-hooks.js';
import type { RuntimeHost } from '../../src/runtimes/runtime.js';
import { checkAgentMayChange } from '../../src/tasks/agent-tasks.js';
import { internalsOf } from '../../src/teams/store-internals.js';

const BLOCKED = { code: 'TASK_BLOCKED' };
const HELD = { status: 'pending', owner: '(awaiting approval)' };
const soon = (check: () => unknown) => vi.waitFor(check, { timeout: 10_000 });

async function setUp() {
  const root = await mkdtemp(join(tmpdir(), 'approval-'));
  onTestFinished(() => rm(root, { recursive: true }));
  const where = { store: new TeamStore({ root }), team: 'crew' };
  const lead = async (onApproval?: TeamLeadOptions['onApproval']) => {
    const started = new TeamLead({ ...where, onApproval });
    onTestFinished(() => started.close());
    await started.start();
    return started;
  };
  await (await lead()).close();
  const path = (id: string) => join(root, 'tasks', 'crew', `${id}.json`);
  const file = async (id: string) => JSON.parse(await readFile(path(id), 'utf8')) as object;
  const editFile = async (id: string, fields: object) =>
    writeFile(path(id), JSON.stringify({ ...(await file(id)), ...fields }));
  return { where, tasks: new TaskQueue(where), lead, file, editFile };
}

test('nothing but an approval lets a task start, and an edit voids it', async () => {
  const { tasks, file, editFile } = await setUp();
  const task = await tasks.create({ subject: 'Deploy', approval: 'before' });
  const { id } = task;
  expect(await file(id)).toMatchObject(HELD);
  expect(await tasks.claimNext('bot')).toBeUndefined();
  await expect(tasks.claim(id, 'bot')).rejects.toMatchObject(BLOCKED);
  await expect(tasks.complete(id, { force: true })).rejects.toMatchObject(BLOCKED);
  await expect(tasks.update(id, { status: 'completed' }, { force: true })).rejects.toMatchObject(BLOCKED);
  expect(() => checkAgentMayChange({ ...task, createdBy: 'bot' }, 'bot')).toThrow('awaits approval');
  await tasks.approve(id);
  expect(await file(id)).not.toHaveProperty('owner');
  await tasks.update(id, { description: 'To production' });
  expect(await file(id)).toMatchObject(HELD);
  await tasks.approve(id);
  await editFile(id, { subject: 'Deploy twice' });
  expect(await tasks.ready()).toEqual([]);
  await tasks.approve(id);
  await tasks.claim(id, 'bot');
  expect(await tasks.complete(id)).toMatchObject({ status: 'completed' });
  await expect(tasks.reject(id)).rejects.toThrow('is approved already');
});

test('ensure keeps an approval until the graph changes, and a rejection cancels', async () => {
  const { tasks } = await setUp();
  const ensure = (subject: string) =>
    tasks.ensure([
      { key: 'a', subject, approval: 'before' },
      { key: 'b', subject: 'Tell', blockedBy: ['a'] },
    ]);
  await tasks.approve((await ensure('Deploy')).a.id);
  expect((await ensure('Deploy')).a.awaitsApproval).toBeUndefined();
  const { a, b } = await ensure('Deploy all');
  expect(a.awaitsApproval).toBe(true);
  expect(await tasks.reject(a.id, { reason: 'Friday' })).toMatchObject({ cancelled: { reason: 'Friday' } });
  expect(await tasks.waitFor(b.id)).toMatchObject({ outcome: 'cancelled' });
  expect(await tasks.retry(a.id)).toMatchObject({ awaitsApproval: true });
});

test('a rejected result goes back with its reason, and each result is judged once', async () => {
  const { where, tasks, lead } = await setUp();
  const asked: unknown[] = [];
  await lead(({ subject, result }) => {
    asked.push([subject, result]);
    return result === 'first' ? { approved: false, reason: 'No tests' } : true;
  });
  await using bot = new Teammate({
    ...where,
    name: 'bot',
    retryDelayMs: 0,
    claim: () => true,
    onTask: (task, { inputs }) => inputs.a ?? task.failure?.error ?? 'first',
  });
  await bot.start();
  const { b } = await tasks.createMany([
    { key: 'a', subject: 'Write', approval: 'after' },
    { key: 'b', subject: 'Ship', approval: 'before', blockedBy: ['a'] },
  ]);
  expect(await tasks.waitFor(b.id)).toMatchObject({ outcome: 'completed', task: { result: 'No tests' } });
  expect(asked).toEqual([
    ['Write', 'first'],
    ['Write', 'No tests'],
    ['Ship', undefined],
  ]);
});

test('a completion by Claude Code awaits approval too, and the lead keeps it from the wipe', async () => {
  const { tasks, lead, file, editFile } = await setUp();
  const { a, b } = await tasks.createMany([
    { key: 'a', subject: 'Write', approval: 'after' },
    { key: 'b', subject: 'Ship', blockedBy: ['a'] },
  ]);
  await editFile(a.id, { status: 'completed', owner: 'alice' });
  await expect(tasks.claim(b.id, 'bot')).rejects.toMatchObject(BLOCKED);
  await lead();
  await soon(async () => expect(await file(a.id)).toMatchObject(HELD));
  expect(await tasks.approve(a.id)).toMatchObject({ status: 'completed', owner: 'alice' });
  expect(await tasks.complete(a.id, { result: null })).toMatchObject({ awaitsApproval: true, result: null });
});

test('a restarted lead asks only what was not answered, and a late answer does not approve an edit', async () => {
  const { tasks, lead } = await setUp();
  const left = await tasks.create({ subject: 'Left', approval: 'before' });
  const slow = await tasks.create({ subject: 'Slow', approval: 'before' });
  const first = await lead(({ id }) => (id === left.id ? undefined : new Promise(() => undefined)));
  await soon(async () => expect(await tasks.get(left.id)).toHaveProperty('deferred'));
  await first.close();
  const asked: string[] = [];
  await lead(async ({ id, subject }) => {
    asked.push(subject);
    if (subject === 'Slow') await tasks.update(id, { subject: 'Edited' });
    return subject === 'Slow';
  });
  expect(await tasks.waitFor(slow.id)).toMatchObject({ outcome: 'cancelled' });
  expect(asked).toEqual(['Slow', 'Edited']);
});

test('a retry stands although the rejection is still cancelling what waits for the task', async () => {
  const { where, tasks } = await setUp();
  const { id } = await tasks.create({ subject: 'Deploy', approval: 'before' });
  const list = internalsOf(where.store).taskFolders.at(where.team);
  vi.spyOn(list, 'readAll').mockImplementationOnce((wait) => tasks.retry(id).then(() => list.readAll(wait)));
  await tasks.reject(id);
  expect(await tasks.get(id)).toMatchObject({ failed: false, awaitsApproval: true });
});

test('a bot with no claim gets its task back once an edit is approved', async () => {
  const { where, tasks } = await setUp();
  const { id } = await tasks.create({ subject: 'Deploy', approval: 'before' });
  await tasks.approve(id);
  await tasks.update(id, { owner: 'bot' });
  await tasks.update(id, { subject: 'Deploy to staging' });
  await tasks.approve(id);
  await using bot = new Teammate({ ...where, name: 'bot', onTask: ({ subject }) => subject });
  await bot.start();
  await soon(async () => expect(await tasks.get(id)).toHaveProperty('result', 'Deploy to staging'));
});

test.each([{ subject: 'Deployed' }, { description: 'It went well' }, { metadata: { version: 2 } }])(
  'Claude Code may not void the approval of the task that it is working on, with %j',
  async (edit) => {
    const { where, tasks } = await setUp();
    const { id } = await tasks.create({ subject: 'Deploy', approval: 'before' });
    await tasks.approve(id);
    await tasks.claim(id, 'alice');
    const host = { root: where.store.root, team: where.team, name: 'alice' } as RuntimeHost;
    const update = async (fields: object) =>
      JSON.stringify(
        await answerTaskToolHook({ tool_name: 'TaskUpdate', tool_input: { taskId: id, ...fields } }, host),
      );
    expect(await update({ ...edit, status: 'completed' })).toMatch(/"deny".*was approved as it is/);
    expect(await update({ activeForm: 'Deploying' })).not.toContain('deny');
  },
);

test('a graph that gives a task another type voids its approval', async () => {
  const { tasks } = await setUp();
  const ensure = (type: string) => tasks.ensure([{ key: 'db', subject: 'The database', type, approval: 'before' }]);
  await tasks.approve((await ensure('backup')).db.id);
  expect((await ensure('drop')).db.awaitsApproval).toBe(true);
});
