import { expect, test } from 'vitest';
import { doctor, InboxClient, TaskQueue, Teammate, TeamStore, TeamWatcher } from '../../src/index.js';
import { createTeam } from '../agents/support/team.js';

test.each([
  ['pollMS', 'pollMs', ({ store }) => new TeamWatcher({ store, pollMS: 5 })],
  ['teem', 'team', ({ store }) => new TaskQueue({ store, teem: 'crew' })],
  ['teams', 'team', ({ store }) => doctor({ store, teams: 'crew' })],
  ['resendlost', 'resendLost', ({ store, team }) => new InboxClient({ store, team, name: 'a', resendlost: true })],
  ['nmae', 'name', ({ store, team }) => new Teammate({ store, team, nmae: 'a' })],
  ['rootDir', 'root', ({ store }) => new TeamStore({ rootDir: store.root })],
  ['subjct', 'subject', ({ lead }) => lead.tasks.create({ subjct: 'Ship' })],
  ['timeout', 'timeoutMs', ({ lead }) => lead.ask('bot', 'Hi', { timeout: 500 })],
  ['signl', 'signal', ({ lead }) => lead.waitForIdle('bot', { signl: 1 })],
  ['reasons', 'reason', ({ lead }) => lead.requestShutdown('bot', { reasons: 'Done' })],
  ['timeout', 'timeoutMs', ({ bot }) => bot.requestPlanApproval('plan', { timeout: 5 })],
])('%s is refused, and %s is suggested (%#)', async (given, meant, use) => {
  const { store, team, startLead, startBot } = await createTeam();
  const made = { store, team, lead: await startLead(), bot: await startBot() };
  await expect(Promise.resolve(made).then(use)).rejects.toMatchObject({
    code: 'INVALID_INPUT',
    message: expect.stringContaining(`"${given}" is unknown. Did you mean "${meant}"`),
  });
});
