import { expect, test } from 'vitest';
import { reviewTeam } from '../support.js';

test("someone who gave no name may complete a task with no owner, but another's task only by force", async () => {
  const { run, tasks } = await reviewTeam();
  for (const subject of ['Free', 'Taken']) await tasks.create({ subject });
  await tasks.claim('2', 'bob');
  const done = (words) => run(`--team review task done ${words}`);
  expect((await done('1 --as alice')).stderr).toContain('CLAIM_LOST');
  expect((await done('2')).stderr).toContain('Name its owner with --as, or use --force.');
  await done('1');
  await done('2 --force');
  expect(await tasks.list()).toMatchObject([{ status: 'completed' }, { status: 'completed' }]);
});
