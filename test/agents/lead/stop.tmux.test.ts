import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { createTeam, isRunning } from '../support/team.js';

const executable = fileURLToPath(new URL('../support/fake-client.js', import.meta.url));

test('stop ends a teammate in tmux with all that it started, and frees its task', async () => {
  const { root, startLead, member, tasks, warnings } = await createTeam();
  const lead = await startLead();
  await lead.spawn({ name: 'alice', executable });
  const { id } = await tasks.create({ subject: 'Build' });
  await tasks.claim(id, 'alice');
  await lead.stop('alice');
  expect(JSON.parse(readFileSync(join(root, 'alice.started'), 'utf8')).pids.filter(isRunning)).toEqual([]);
  expect([await member('alice'), (await tasks.get(id)).owner, warnings]).toEqual([undefined, undefined, []]);
});
