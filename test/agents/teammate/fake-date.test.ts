import { expect, onTestFinished, test, vi } from 'vitest';
import { Teammate } from '../../../src/index.js';
import { emptyWorld } from '../../support/worlds.js';

test('a running bot takes the task of an owner that is no bot once a fake date has passed the lease', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const { store, tasks } = emptyWorld('memory');
  await store.create('crew');
  const queue = tasks();
  await queue.create({ subject: 'orphan' });
  await queue.claim('1', 'gone', { leaseMs: 60_000 });
  const bot = new Teammate({ store, team: 'crew', name: 'bot', claim: () => true, onTask: () => 'done' });
  onTestFinished(() => bot.close());
  await bot.start();
  vi.setSystemTime(Date.now() + 60_001);
  expect((await queue.waitFor('1')).task.owner).toBe('bot');
});
