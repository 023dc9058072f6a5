import { expect, test } from 'vitest';
import { createTeam } from '../support/team.js';

test('a handler that claims its own task again runs once, and its result counts', async () => {
  const world = await createTeam();
  const { id } = await world.tasks.create({ subject: 'long' });
  let runs = 0;
  await world.startBot({
    claim: () => true,
    async onTask(task) {
      if (++runs === 1) await world.tasks.claim(task.id, 'bot', { leaseMs: 3_600_000 });
      return runs;
    },
  });
  expect(await world.tasks.waitFor(id)).toMatchObject({ outcome: 'completed', task: { result: 1 } });
});
