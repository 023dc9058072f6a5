import { expect, test } from 'vitest';
import { blockedByFailure } from '../../src/protocol/task-readiness.js';
import { blockersFirst, cycleThrough, searchBlockers } from '../../src/tasks/task-graph.js';
import { withCode } from '../support/worlds.js';
import { GIVEN_UP, heldBy, task } from './support.js';

const order = (graph) => blockersFirst(new Map(Object.entries(graph)), (node) => node.toUpperCase());

test('blockers come before what they block, once each, and blockers outside the graph are left out', () => {
  expect(order({ d: ['b', 'c'], b: ['a'], c: ['a', 'outside'], a: [] })).toEqual(['a', 'b', 'c', 'd']);
});

test('a cycle is refused, and the error names only the tasks that are in it', () => {
  const cycle = withCode('TASK_CYCLE', /: B waits for C waits for B\./);
  expect(() => order({ a: ['b'], b: ['c'], c: ['b'] })).toThrow(cycle);
  expect(() => order({ a: ['a'] })).toThrow(withCode('TASK_CYCLE', /: A waits for A\./));
});

test('the search goes on after a cycle, and a diamond is no cycle', () => {
  const graph = { a: ['b'], b: ['a', 'c', 'd'], c: ['e'], d: ['e'], e: [], f: ['f'] };
  const cycles = [];
  searchBlockers(
    Object.keys(graph),
    (node) => graph[node],
    (cycle) => cycles.push(cycle),
  );
  expect(cycles).toEqual([['a', 'b'], ['f']]);
});

test('a chain may be longer than the call stack is deep', () => {
  const chain = new Map(Array.from({ length: 50_000 }, (_, at) => [String(at), [String(at + 1)]]));
  const sorted = blockersFirst(chain, String);
  expect([sorted.length, sorted[0], sorted.at(-1)]).toEqual([50_000, '49999', '0']);
});

test('a new edge is blamed only for a cycle that goes through it', async () => {
  const graph = { a: ['b'], b: ['c', 'x'], c: ['a'], x: ['y'], y: ['x'] };
  const blockersOf = async (id) => graph[id] ?? [];
  expect(await cycleThrough('a', 'b', blockersOf)).toEqual(['a', 'b', 'c', 'a']);
  expect(await cycleThrough('b', 'x', blockersOf)).toBeUndefined();
});

test('a failure blocks every pending task behind it, but not one that has started', () => {
  const tasks = [
    task('1', GIVEN_UP),
    task('2', { blockedBy: ['1'] }),
    task('3', { blockedBy: ['2'] }),
    task('4', { blockedBy: ['1'], ...heldBy('bob') }),
    task('5', { blockedBy: ['4'] }),
  ];
  expect([...blockedByFailure(tasks)]).toEqual(['2', '3']);
});
