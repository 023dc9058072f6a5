import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { reviewTeam } from '../cli/support.js';

const LOG = 'agent-teams-sdk/history/review/000001.jsonl';

async function usedTeam() {
  const world = await reviewTeam();
  await world.inboxOf('bob').send('alice', 'The password');
  await world.tasks.create({ subject: 'Work' });
  const chmod = (name, mode) => chmodSync(join(world.root, name), mode);
  return { ...world, chmod, logMode: () => statSync(join(world.root, LOG)).mode & 0o777 };
}

describe.skipIf(process.platform === 'win32').each([
  ['teams/review/inboxes/alice.json', 0o600],
  ['teams/review/inboxes', 0o700],
  ['teams/review', 0o700],
  ['tasks/review/1.json', 0o600],
  ['tasks/review', 0o700],
])('a history is closed to others where %s', (name, mode) => {
  test('is private from the start', async () => {
    const { store, chmod, logMode } = await usedTeam();
    chmod(name, mode);
    await store.keepHistory('review');
    expect(logMode()).toBe(0o600);
  });

  test('is made private later', async () => {
    const { root, store, tasks, inboxOf, chmod, logMode } = await usedTeam();
    await store.keepHistory('review');
    expect(logMode()).toBe(statSync(join(root, 'teams/review/config.json')).mode & 0o777);
    chmod(name, mode);
    await inboxOf('bob').send('alice', 'The new password');
    await tasks.update('1', { subject: 'Secret work' });
    expect(logMode()).toBe(0o600);
  });
});
