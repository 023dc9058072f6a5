import { expectTypeOf, test } from 'vitest';
import type { Task, TaskOutcome } from '../../src/index.js';

declare const ended: TaskOutcome;

test('only the outcome of a removed task can lack the task', () => {
  if (ended.outcome === 'completed') expectTypeOf(ended.task).toEqualTypeOf<Task>();
  if (ended.outcome !== 'removed') expectTypeOf(ended.task).toEqualTypeOf<Task>();
  else expectTypeOf(ended.task).toEqualTypeOf<Task | undefined>();
});

test('the counts that every task has are not optional', () => {
  expectTypeOf<Task['priority' | 'attempts' | 'maxAttempts' | 'crashes' | 'maxCrashes']>().toEqualTypeOf<number>();
});
