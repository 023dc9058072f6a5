import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { doctor, InboxClient, launchCommand, TaskQueue, TeamLead, Teammate, TeamWatcher } from '../../src/index.js';
import { VERSION } from '../../src/util/version.js';
import { withCode } from '../support/worlds.js';

it('the version that keys the internals is that of the package', () => {
  expect(VERSION).toBe(JSON.parse(readFileSync('package.json', 'utf8')).version);
});

it.each([undefined, { version: '9.0.0', files: {} }])('a store with the internals %o is refused', async (internals) => {
  const store = { root: '/nowhere', internals };
  const refusal = withCode('INVALID_INPUT', /Install one version of the package/);
  for (const Client of [InboxClient, Teammate])
    expect(() => new Client({ store, team: 'a', name: 'b' })).toThrow(refusal);
  for (const Client of [TaskQueue, TeamWatcher, TeamLead])
    expect(() => new Client({ store, team: 'a' })).toThrow(refusal);
  expect(() => launchCommand({ store, team: 'a', name: 'b' })).toThrow(refusal);
  await expect(doctor({ store })).rejects.toThrow(refusal);
});
