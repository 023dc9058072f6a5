import { expect, test, vi } from 'vitest';
import { PermanentError, TaskQueue } from '../../../../src/index.js';
import { internalsOf } from '../../../../src/teams/store-internals.js';
import { createTeam, eventually } from '../../support/team.js';

async function lapsedClaim({ tasks }) {
  const { lease } = await tasks.claim('1', 'gone', { leaseMs: 1 });
  await eventually(() => expect(Date.now()).toBeGreaterThan(lease.expiresAt));
}

const CRASH = ['gone', 'crash 1 of 1', 'Its owner died or let its lease run out once.'];
const onTask = () => Promise.reject(new PermanentError('no disk'));

test.each([
  ['a bot', ['bot', 'attempt 1 of 3', 'no disk'], ({ startBot }) => startBot({ claim: () => true, onTask })],
  [
    'a script, twice',
    ['script', 'attempt 1 of 3', 'no disk'],
    async ({ tasks }) => {
      await tasks.claim('1', 'script');
      await tasks.fail('1', { error: 'no disk', retry: false });
      await tasks.fail('1', { error: 'no disk', retry: false });
    },
  ],
  ['claimNext', CRASH, (world) => lapsedClaim(world).then(() => world.tasks.claimNext('next'))],
  [
    'claim',
    CRASH,
    (world) => lapsedClaim(world).then(() => expect(world.tasks.claim('1', 'next')).rejects.toThrow('is given up')),
  ],
  ["a bot's claim", CRASH, (world) => lapsedClaim(world).then(() => world.startBot({ claim: () => true, onTask }))],
])('the lead hears once of a task that is given up by %s', async (_, [member, count, reason], giveUp) => {
  const world = await createTeam();
  const problems = [];
  await world.tasks.create({ subject: 'a', maxCrashes: 1 });
  const lead = await world.startLead({ onProblem: (problem) => problems.push(problem) });
  await giveUp(world);
  const words = async () => (await world.leadInbox.read({ type: 'text' })).map(({ body }) => body);
  await eventually(async () => expect(await words()).toEqual([`Task 1 failed for good (a), ${count}: ${reason}`]));
  await lead.close();
  // A later lead does not hear of it again.
  await (await world.startLead({ onProblem: (problem) => problems.push(problem) })).close();
  expect(problems).toEqual([{ type: 'task-failed', member, taskId: '1', reason }]);
  expect(await words()).toHaveLength(1);
});

test('a cancel is no failure, and a failure after a retry is a new one', async () => {
  const { tasks, startLead } = await createTeam();
  const reasons = [];
  await startLead({ onProblem: ({ reason }) => reasons.push(reason) });
  await tasks.cancel((await tasks.create({ subject: 'a' })).id);
  await tasks.create({ subject: 'b', maxAttempts: 1 });
  for (const error of ['first', 'second']) {
    await tasks.retry('2');
    await tasks.claim('2', 'script');
    await tasks.fail('2', { error });
    await eventually(() => expect(reasons).toContain(error));
  }
  expect(reasons).toEqual(['first', 'second']);
});

test('every kind of wait ends when its team is deleted', async () => {
  const { store, team, tasks, leadInbox } = await createTeam();
  await tasks.claim((await tasks.create({ subject: 'a' })).id, 'other');
  // A wait starts watching once it has seen its task. Before that, it would take the id for a wrong one.
  const watch = vi.spyOn(internalsOf(store).storage, 'watch');
  const outcome = tasks.waitFor('1').then(({ outcome }) => outcome);
  await expect.poll(() => watch.mock.calls).not.toEqual([]);
  const waits = [tasks.take('worker'), leadInbox.waitFor({ from: 'bot' }), leadInbox.messages().next()];
  const codes = Promise.all(waits.map((wait) => wait.catch(({ code }) => code)));
  await leadInbox.read();
  await tasks.list();
  await store.delete(team, { force: true });
  expect(await codes).toEqual(Array(3).fill('TEAM_NOT_FOUND'));
  expect(await outcome).toBe('removed');
  await expect(new TaskQueue({ store, team }).take('worker')).rejects.toMatchObject({ code: 'TEAM_NOT_FOUND' });
});
