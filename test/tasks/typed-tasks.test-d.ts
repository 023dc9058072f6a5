import { expectTypeOf, test } from 'vitest';
import * as z from 'zod';
import { defineTask, type EnsuredTask, type Task, type TaskQueue } from '../../src/index.js';

declare const tasks: TaskQueue;
const review = defineTask('review', z.object({ path: z.string() }), { result: z.object({ problems: z.number() }) });
const count = defineTask('count', z.string().transform(Number), { result: z.number() });

test('the types reach the handler', () => {
  count.handler((input) => (expectTypeOf(input).toEqualTypeOf<number>(), 1));
  // @ts-expect-error The result is a number.
  count.handler(() => 'one');
  // @ts-expect-error The path is missing.
  review.create({});
});

test('the types reach the keys of a graph, and the waits', async () => {
  const { a, b, c } = await tasks.ensure([
    review.create({ path: 'a.ts' }, { key: 'a' }),
    count.create('1', { key: 'b', blockedBy: ['a'] }),
    { key: 'c', subject: 'Plain' },
  ]);
  expectTypeOf(a.input).toEqualTypeOf<{ path: string }>();
  expectTypeOf(c).toEqualTypeOf<EnsuredTask>();
  const [first, second, third] = await tasks.waitForAll([a, b, c.id]);
  if (first.outcome === 'completed') expectTypeOf(first.task.result.problems).toEqualTypeOf<number>();
  if (second.outcome === 'completed') expectTypeOf(second.task.result).toEqualTypeOf<number>();
  if (third.outcome === 'completed') expectTypeOf(third.task).toEqualTypeOf<Task>();
  const ended = await tasks.waitFor(await tasks.create(count.create('1')));
  if (ended.outcome === 'completed') expectTypeOf(ended.task.result).toEqualTypeOf<number>();
});

test('a misspelt field does not compile', async () => {
  // @ts-expect-error It is blockedBy.
  await tasks.ensure([{ key: 'a', subject: 'A', blockdBy: ['b'] }]);
});
