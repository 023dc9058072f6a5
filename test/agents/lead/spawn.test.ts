import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../support/scratch.js';
import { createTeam } from '../support/team.js';

const executable = fileURLToPath(new URL('../support/fake-client.js', import.meta.url));

test('says so when tmux is missing', async () => {
  const lead = await (await createTeam()).startLead();
  vi.stubEnv('PATH', scratchFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(lead.spawn({ name: 'alice', executable })).rejects.toMatchObject({
    code: 'SPAWN_FAILED',
    message: expect.stringMatching(/tmux is not on PATH/),
  });
});
