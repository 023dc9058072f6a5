import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { build } from '../../../src/index.js';
import { createTeam } from '../support/team.js';

const executable = fileURLToPath(new URL('../support/fake-client.js', import.meta.url));

test('a spawned teammate gets nothing that was meant for the last holder of its name', async () => {
  const { store, team, tasks, inboxOf, startLead, warnings } = await createTeam();
  const lead = await startLead();
  await store.addMember(team, { name: 'alice' });
  await tasks.create({ subject: 'a' });
  await tasks.assign('1', 'alice');
  await lead.inbox.send('alice', build.planApprovalResponse({ requestId: 'p', approved: true }));
  const { id } = await lead.inbox.send('alice', 'Drop the table');
  await store.removeMember(team, 'alice');

  await lead.spawn({ name: 'alice', executable, prompt: 'Begin' });
  expect(await inboxOf('alice').read({ unread: true })).toMatchObject([{ body: 'Begin' }]);
  expect(warnings).toMatchObject([{ member: 'alice', message: expect.stringContaining(id) }]);
});
