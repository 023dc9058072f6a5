import { expect, test } from 'vitest';
import { reviewTeam } from '../support.js';

test('the command suggests a member by its type for an inbox that does not exist', async () => {
  const { run, store } = await reviewTeam();
  await store.updateMember('review', 'bob', { agentType: 'tester' });
  expect((await run('inbox --as tester --team review')).stderr).toContain('Did you mean "bob" (of type "tester")?');
});
