import { expect, test } from 'vitest';
import { reviewTeam } from '../support.js';

const NINE = new Date(2030, 0, 31, 9).getTime();

async function importGraph(graph) {
  const world = await reviewTeam();
  world.put('graph.json', graph);
  return { ...world, result: await world.run(['task', 'import', `${world.root}/graph.json`, '--team', 'review']) };
}

test('a graph may hold null, numbers as text, dates, and one blocker without a list', async () => {
  const { tasks } = await importGraph([
    { key: 1, subject: 'Build', description: null, blockedBy: null, priority: '5', startAfter: '2030-01-31 09:00' },
    { key: 'ship', subject: 'Ship', blockedBy: 1, maxAttempts: '2', priority: '', startAfter: '2030-01-31T09:00Z' },
  ]);
  expect(await tasks.list()).toMatchObject([
    { description: '', priority: 5, startAfter: NINE },
    { blockedBy: ['1'], maxAttempts: 2, startAfter: Date.UTC(2030, 0, 31, 9) },
  ]);
});

test.each([
  ['[\n{"key": "a", "subject": "A"},\n{"key": "b" "subject": "B"}\n]', /line 3/],
  ['[\n{"key": "a", "subject": "A"},\n]', /line 3/],
  [[{ key: 'a', subject: 'A', startAfter: '01/02/2030' }], /startAfter.*2030-01-31 09:00/],
  [[{ key: 'a', subject: 'A', startAfter: '20300131' }], /startAfter/],
  [[{ key: 'a', subject: 'A', priority: 'high' }], /priority/],
  [[{ key: 'a', subject: 'A', blockedby: ['b'] }], /Did you mean "blockedBy"/],
])('the graph %j is refused with its cause', async (graph, cause) => {
  const { result, tasks } = await importGraph(graph);
  expect(result.stderr).toMatch(cause);
  expect(await tasks.list()).toEqual([]);
});

test.each(['2030-01-31 09:00', '2030-01-31 9:00:00'])('--start-after "%s" is a local time', async (time) => {
  const { json } = await reviewTeam();
  expect(await json(['task', 'add', 'A', '--team', 'review', '--start-after', time])).toMatchObject({
    startAfter: NINE,
  });
});
