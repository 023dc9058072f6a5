import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { thisProcess } from '../../src/platform/identity/process-identity.js';
import { crewWorld, emptyWorld, entry, taskFile, withCode } from '../support/worlds.js';

const BEFORE = {
  nothing: () => undefined,
  'empty folders': (world) => ['teams/new/inboxes', 'tasks/new'].forEach(world.mkdir),
  'mail and tasks': (world) => {
    world.write('teams/new/inboxes/alice.json', [entry('early')]);
    world.write('tasks/new/1.json', taskFile('1'));
    world.write('tasks/new/.lock', '');
  },
};

test.each(Object.keys(BEFORE).flatMap((before) => [true, false].map((staysFull) => [before, staysFull])))(
  'a create that fails at any step leaves what was there: %s (the disk stays full: %s)',
  async (before, staysFull) => {
    let failures = 0;
    for (let at = 0, count = 1; count >= at; at++) {
      count = 0;
      const step = (operation) => {
        const isHit = staysFull ? ['mkdir', 'write', 'lock'].includes(operation) && count++ >= at : count++ === at;
        if (isHit) throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
      };
      const world = emptyWorld('memory', { step });
      ['teams', 'tasks'].forEach(world.mkdir);
      BEFORE[before](world);
      const paths = () => world.fs.readdirSync(world.root, { recursive: true }).sort();
      const [was, error] = [
        paths(),
        await world.store.create('new').then(
          () => undefined,
          (reason) => reason,
        ),
      ];
      if (!error) continue;
      failures++;
      expect(error).toEqual(withCode('IO_ERROR'));
      // The empty marker of a list that was there already is harmless, and others may have begun to rely on it.
      const isMarker = (path) => before === 'empty folders' && path.endsWith('tasks/new/.lock');
      expect(
        paths().filter((path) => !isMarker(path)),
        `at step ${at}`,
      ).toEqual(was);
    }
    expect(failures).toBeGreaterThan(3);
  },
);

test('a create that loses the race for a name leaves the winner whole', async () => {
  const world = emptyWorld('memory');
  const results = await Promise.allSettled([1, 2, 3].map(() => world.newStore().create('new')));
  expect(results.map(({ reason }) => reason?.code).sort()).toEqual(['TEAM_EXISTS', 'TEAM_EXISTS', undefined]);
  expect(world.list('teams/new')).toEqual(['config.json', 'inboxes']);
  expect(world.list('tasks/new')).toEqual(['.lock']);
});

const alive = thisProcess();
const dead = { ...alive, pid: spawnSync(process.execPath, ['-e', '']).pid };

async function withDeadLead(state) {
  const world = await crewWorld('memory');
  await world.store.updateMember('crew', 'alice', { agentTeamsSdk: state });
  world.write('teams/crew/config.json', { ...world.json('teams/crew/config.json'), leadProcess: dead });
  return world;
}

test.each([
  ['a bot', { process: alive }, /"alice".* still runs/],
  ['a bot on another host', { process: { ...dead, pidSpace: 'elsewhere' } }, /may still run/],
  ['a spawned teammate', { process: alive, tmux: { socket: '/s/socket', server: alive } }, /\/s\/socket/],
  ["a teammate's tmux server", { process: dead, tmux: { socket: '/s/socket', server: alive } }, /\/s\/socket/],
])('delete needs force while %s outlives the lead', async (_, state, message) => {
  const { store } = await withDeadLead(state);
  await expect(store.delete('crew')).rejects.toEqual(withCode('TEAM_ACTIVE', message));
  await store.delete('crew', { force: true });
  expect(await store.list()).toEqual([]);
});

test('delete needs no force once every recorded process is dead', async () => {
  const { store } = await withDeadLead({ process: dead, tmux: { socket: '/s/socket', server: dead } });
  await store.delete('crew');
  expect(await store.list()).toEqual([]);
});
