import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { defineTask, TaskQueue, Teammate } from '../../src/index.js';
import { command } from '../../src/runtimes/index.js';
import { createFakeTeam, scriptedRuntime } from '../../src/testing/index.js';

const review = defineTask('review', z.object({ path: z.string() }), { result: z.object({ problems: z.number() }) });
const invalid = (text) => ({ code: 'INVALID_INPUT', message: expect.stringContaining(text) });

async function teamWith(bot?) {
  const fake = await createFakeTeam();
  onTestFinished(() => fake.close());
  const where = { store: fake.store, team: fake.team };
  if (bot) {
    const teammate = new Teammate({ ...where, name: 'bot', retryDelayMs: 1, ...bot });
    onTestFinished(() => teammate.close());
    await teammate.start();
  }
  const tasks = new TaskQueue(where);
  return { fake, tasks, run: async (task) => tasks.waitFor(await tasks.create(task)) };
}

test('a handler takes the free tasks of its type, and no others', async () => {
  const { tasks, run } = await teamWith({ handlers: [review.handler(({ path }) => ({ problems: path.length }))] });
  const plain = await tasks.create({ subject: 'Plain' });
  const { task } = await run(review.create({ path: 'a.ts' }, { description: 'Be kind.' }));
  expect(task).toMatchObject({ result: { problems: 4 }, description: 'Be kind.\n\nInput: {"path":"a.ts"}' });
  expect(await tasks.get(plain.id)).toMatchObject({ status: 'pending', attempts: 0 });
});

test("an input or a handler's result that does not fit fails once", async () => {
  expect(() => review.create({ path: 1 })).toThrow('"path"');
  const { run } = await teamWith({ handlers: [review.handler(() => ({ problems: 'none' }))] });
  const failedOnce = (key) => ({ failed: true, attempts: 1, failure: { error: expect.stringContaining(key) } });
  expect((await run({ subject: 'By hand', type: 'review', input: {} })).task).toMatchObject(failedOnce('"path"'));
  expect((await run(review.create({ path: 'a.ts' }))).task).toMatchObject(failedOnce('"problems"'));
});

test("an agent's result that does not fit is a failed attempt, whose reason is in the next prompt", async () => {
  const answers = ['{"problems":"two"}', 'Here:\n```json\n{"problems":2}\n```\nBye'];
  const runtime = scriptedRuntime({ onTurn: () => answers.shift() });
  const { run } = await teamWith({ runtime, claim: () => true });
  expect((await run(review.create({ path: 'a.ts' }))).task).toMatchObject({ attempts: 1, result: { problems: 2 } });
  expect(runtime.turns[0].prompt).toMatch(/Input: \{"path":"a.ts"\}.*"required":\["problems"\]/s);
  expect(runtime.turns[1].prompt).toContain('"problems": Invalid input: expected number');
});

test("a program's output is read as JSON, and fails once if it does not fit", async () => {
  const script = 'console.log(JSON.parse(fs.readFileSync(0)).task.input.path)';
  const runtime = command({ command: process.execPath, args: ['-e', script] });
  const { run } = await teamWith({ runtime, claim: () => true });
  expect((await run(review.create({ path: '{"problems":1}' }))).task.result).toEqual({ problems: 1 });
  expect((await run(review.create({ path: 'oops' }))).task).toMatchObject({ failed: true, attempts: 1 });
});

test.each([
  { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] },
  { properties: { n: { type: 'number', default: 1 } }, required: ['n'] },
  { type: 'object', required: ['n'] },
])('whoever completes a task is held to the schema %j', async (resultSchema) => {
  const { tasks } = await teamWith();
  const { id } = await tasks.create({ subject: 'Count', resultSchema });
  await expect(tasks.complete(id, { result: {} })).rejects.toMatchObject(invalid('"n"'));
  await expect(tasks.complete(id)).rejects.toMatchObject(invalid('result of task 1'));
  await expect(tasks.update(id, { status: 'completed' })).rejects.toMatchObject(invalid('result of task 1'));
  expect((await tasks.complete(id, { result: '{"n":1}' })).result).toEqual({ n: 1 });
});

test('a schema that cannot be checked makes no task', async () => {
  const { tasks } = await teamWith();
  await expect(tasks.create({ subject: 'A', resultSchema: { type: 'int' } })).rejects.toMatchObject(invalid('int'));
  expect(await tasks.list()).toEqual([]);
});

test('a pending task takes a new input from its graph, and null is an input', async () => {
  const { tasks } = await teamWith();
  await tasks.ensure([review.create({ path: 'a.ts' }, { key: 'a' })]);
  const { a, b } = await tasks.ensure([
    review.create({ path: 'b.ts' }, { key: 'a' }),
    { key: 'b', subject: 'B', input: null },
  ]);
  expect(a).toMatchObject({ id: '1', input: { path: 'b.ts' }, description: 'Input: {"path":"b.ts"}' });
  expect(b.input).toBeNull();
});

test('a pattern with flags refuses no result that it matches', async () => {
  const name = defineTask('name', z.null(), { result: z.string().regex(/^[a-z]+$/i) });
  const { run } = await teamWith({ handlers: [name.handler(() => 'Ada')] });
  expect((await run(name.create(null))).task.result).toBe('Ada');
});

test.each([undefined, 'after'])(
  'a typed task with approval %s that Claude Code completes with no result is given up, and nothing behind it starts',
  async (approval) => {
    const { fake, tasks } = await teamWith();
    const { id } = await tasks.create(review.create({ path: 'a.ts' }, { approval }));
    const next = await tasks.create({ subject: 'Next', blockedBy: [id] });
    await fake.lead.updateTask(id, { status: 'completed' });
    const failure = { error: expect.stringContaining('without the result') };
    expect(await tasks.waitForAll([id, next.id])).toMatchObject([
      { outcome: 'failed', task: { attempts: 1, failure } },
      { outcome: 'blocked' },
    ]);
    expect(await tasks.claimNext('bot')).toBeUndefined();
    await tasks.retry(id);
    expect(await tasks.claimNext('bot')).toMatchObject({ id, attempts: 0 });
  },
);

test.each([{}, { anyOf: [{ type: 'string' }, {}] }])('the schema %j needs no result', async (resultSchema) => {
  const { tasks } = await teamWith();
  const { id } = await tasks.create({ subject: 'Anything', resultSchema });
  await tasks.complete(id);
  expect((await tasks.waitFor(id)).outcome).toBe('completed');
});

test('a wait by id refuses a result that another program wrote, and that does not fit', async () => {
  const { fake, tasks } = await teamWith();
  const { id } = await tasks.create({ subject: 'Count' });
  const agentTeamsSdk = { v: 1, resultSchema: { type: 'number' }, result: true };
  await fake.lead.updateTask(id, { status: 'completed', metadata: { agentTeamsSdk } });
  await expect(tasks.waitFor(id)).rejects.toMatchObject(invalid('result of task 1'));
});
