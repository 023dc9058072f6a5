import { expect, test } from 'vitest';
import { stateOf } from '../../../../src/protocol/members.js';
import { createDraft } from '../../../../src/tasks/agent-tasks.js';
import { runtimeOf } from '../../support/runtime.js';
import { createTeam } from '../../support/team.js';

test('what an agent created is freed when its turn fails', async () => {
  const { store, tasks, startBot } = await createTeam();
  await tasks.create({ subject: 'work', maxAttempts: 1 });
  const runtime = runtimeOf(async () => {
    await createDraft({ store, team: tasks.team, name: 'bot' }, { subject: 'left over' });
    throw new Error('no good');
  });
  await startBot({ runtime, claim: ({ id }) => id === '1' });
  await tasks.waitFor('1');
  expect(await tasks.ready()).toMatchObject([{ subject: 'left over', createdBy: 'bot' }]);
});

test('what an agent created before its teammate died is freed by the next holder of the name', async () => {
  const { store, tasks, startBot } = await createTeam();
  await createDraft({ store, team: tasks.team, name: 'bot' }, { subject: 'left over' });
  expect(await tasks.ready()).toEqual([]);
  await startBot({ runtime: runtimeOf(() => 'done') });
  expect(await tasks.ready()).toMatchObject([{ subject: 'left over' }]);
});

test('a roster entry with the turnTask of version 0.2.0 still names its process', async () => {
  const { startBot, member } = await createTeam();
  await startBot({ runtime: runtimeOf(() => 'done') });
  const entry = await member('bot');
  const { process } = entry.agentTeamsSdk;
  expect(stateOf({ ...entry, agentTeamsSdk: { process, turnTask: '1' } })).toEqual({ process });
});
