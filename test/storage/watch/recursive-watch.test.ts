import { mkdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { recursiveWatcher } from '../../../src/storage/watch/recursive-watch.js';
import { scratchFolder } from '../../support/scratch.js';

vi.mock('node:fs', async (original) => ({ ...(await original()), watch: vi.fn() }));

it("reports a team's changes without opening any of its folders", async () => {
  const root = scratchFolder();
  const [teams, inboxes] = [join(root, 'teams'), join(root, 'teams', 'crew', 'inboxes')];
  mkdirSync(inboxes, { recursive: true });
  const watcher = { on: () => watcher, close: vi.fn() };
  watch.mockReturnValue(watcher);
  const watchFolder = recursiveWatcher(root);
  const heard = [];
  const stopTeams = await watchFolder(teams, (...event) => heard.push(['teams', ...event]));
  const stopInboxes = await watchFolder(inboxes, (...event) => heard.push(['inboxes', ...event]));
  expect(watch.mock.calls).toEqual([[teams, { persistent: false, recursive: true }, expect.any(Function)]]);

  const emit = watch.mock.calls[0][2];
  emit('change', join('Crew', 'inboxes', 'bob.json'));
  emit('change', join('other', 'inboxes', 'eve.json'));
  emit('rename', 'crew');
  emit('change', null);
  await stopInboxes();
  emit('change', join('crew', 'inboxes', 'bob.json'));
  expect(heard).toEqual([
    ['inboxes', 'bob.json', false],
    ['teams', 'crew', true],
    ['teams', undefined, false],
    ['inboxes', undefined, false],
  ]);
  await stopTeams();
  expect(watcher.close).toHaveBeenCalledOnce();
});
