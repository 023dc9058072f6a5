import { expect, test } from 'vitest';
import { TaskQueue } from '../../src/index.js';
import { crewWorld, withCode } from '../support/worlds.js';

async function chain() {
  const world = await crewWorld('memory');
  const tasks = world.tasks();
  await tasks.create({ subject: 'build' });
  await tasks.create({ subject: 'deploy', blockedBy: ['1'] });
  return { world, tasks };
}

test("an agent's assign speaks in its name, and tells no one of a task that it gives itself", async () => {
  const { world, tasks } = await chain();
  const hooks = { withRepair: (work) => work(), name: 'alice' };
  const own = new TaskQueue({ store: world.store, team: 'crew' }, hooks);
  expect((await own.assign('1', 'alice')).owner).toBe('alice');
  await tasks.assign('1', 'alice', { by: 'alice' });
  await own.assign('2', 'bob');
  expect(await world.inbox('alice').read()).toEqual([]);
  expect(await world.inbox('bob').read()).toMatchObject([{ from: 'alice', payload: { assignedBy: 'alice' } }]);
});

test("an agent's closing ends the waits that had begun, and later waits work", async () => {
  const { world } = await chain();
  const closing = new AbortController();
  const hooks = { withRepair: (work) => work(), signal: closing.signal };
  const own = new TaskQueue({ store: world.store, team: 'crew' }, hooks);
  const waiting = own.waitFor('1');
  closing.abort(new Error('closed'));
  await expect(waiting).rejects.toThrow('closed');
  await expect(own.waitFor('1', { timeoutMs: 20 })).rejects.toEqual(withCode('TIMEOUT'));
});
