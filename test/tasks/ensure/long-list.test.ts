import { expect, test } from 'vitest';
import { crewWorld } from '../../support/worlds.js';

const COUNT = 40;
const graph = Array.from({ length: COUNT }, (_, at) => ({ key: `step ${at + 1}`, subject: 'Step' }));
const upwards = graph.map((_, at) => String(at + 1));

test.each([
  ['oldest first', upwards],
  ['newest first', upwards.toReversed()],
  ['with the oldest left for last', [...upwards.slice(1), '1']],
])('completing an ensured list %s reads each task only a few times', async (_, order) => {
  const reads = [];
  const step = (operation, path) =>
    void (operation === 'read' && /tasks.crew.\d+\.json$/.test(path) && reads.push(path));
  const tasks = (await crewWorld('memory', { step })).tasks();
  await tasks.ensure(graph);
  reads.length = 0;
  for (const id of order) await tasks.complete(id);
  expect(reads.length).toBeGreaterThan(COUNT);
  expect(reads.length).toBeLessThan(6 * COUNT);
});

test("the last completion records another program's change to a task that was seen finished before", async () => {
  const world = await crewWorld('memory');
  const tasks = world.tasks();
  await tasks.ensure(graph.slice(0, 3));
  await tasks.complete('3');
  await tasks.complete('2');
  world.write('tasks/crew/3.json', { ...world.json('tasks/crew/3.json'), description: 'Done again' });
  await tasks.complete('1');
  world.remove('tasks/crew/3.json');
  expect((await tasks.waitFor('3')).task.description).toBe('Done again');
});
