import { expect, test } from 'vitest';
import { reviewTeam } from '../support.js';

test("the command warns of a task list whose name is nearly a team's", async () => {
  const { run, put } = await reviewTeam();
  put('tasks/reveiw/.lock', '');
  const { code, stderr } = await run('task list --team reveiw');
  expect([code, stderr.match(/Did you mean "review"/g)?.length]).toEqual([0, 1]);
});

test('the command suggests a member by its type for an inbox that does not exist', async () => {
  const { run, store } = await reviewTeam();
  await store.updateMember('review', 'bob', { agentType: 'tester' });
  expect((await run('inbox --as tester --team review')).stderr).toContain('Did you mean "bob" (of type "tester")?');
});
