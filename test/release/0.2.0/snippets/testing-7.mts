import assert from 'node:assert/strict';
import { TaskQueue } from 'agent-teams-sdk';
import { createFakeTeam } from 'agent-teams-sdk/testing';

for (let seed = 0; seed < 100; seed++) {
  const fake = await createFakeTeam({ members: ['alice'], tasks: ['Only one'], seed });
  const tasks = new TaskQueue({ store: fake.store, team: fake.team });
  const claims = await Promise.all([tasks.claimNext('bot'), fake.member('alice').claimTask()]);
  assert.equal(claims.filter(Boolean).length, 1, `seed ${seed}`);
  await fake.close();
}
