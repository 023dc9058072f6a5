import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { InboxClient, TeamStore } from '../../src/index.js';
import { identityOfProcess, livenessOf, thisProcess } from '../../src/platform/identity/process-identity.js';
import { crewWorld, emptyWorld, ENCODINGS, KINDS, withCode } from '../support/worlds.js';

const CONFIG = 'teams/crew/config.json';
const names = (items) => items.map(({ name }) => name);
const alive = identityOfProcess(process.ppid);
const dead = { ...thisProcess(), pid: spawnSync('true').pid };
const config = (name, more = {}, cwd = '/app') => ({
  name,
  leadAgentId: `team-lead@${name}`,
  members: [{ name: 'team-lead', agentId: `team-lead@${name}`, cwd }],
  ...more,
});

describe.each(KINDS)('TeamStore on %s', (kind) => {
  describe('create', () => {
    it('makes a team with its lead, its inboxes and its task list', async () => {
      const { store, json, list } = emptyWorld(kind);
      const made = await store.create('crew', { description: 'Reviews' });
      expect(made).toMatchObject({ name: 'crew', description: 'Reviews', members: [{ agentId: 'team-lead@crew' }] });
      expect(json(CONFIG)).toEqual(made);
      expect(await store.get('crew')).toEqual(made);
      expect([list('teams/crew'), list('tasks/crew')]).toEqual([['config.json', 'inboxes'], ['.lock']]);
    });

    it('lets one of several simultaneous creators win', async () => {
      const { newStore } = emptyWorld(kind);
      const results = await Promise.allSettled([1, 2, 3].map(() => newStore().create('crew')));
      expect(results.map(({ reason }) => reason?.code).sort()).toEqual(['TEAM_EXISTS', 'TEAM_EXISTS', undefined]);
    });

    it.each(['Crew', 'my_team', '../out', '', '-x', 'a'.repeat(65), 7])('refuses the name %j', async (name) => {
      const { store, exists } = emptyWorld(kind);
      await expect(store.create(name)).rejects.toEqual(withCode('INVALID_NAME'));
      expect(exists('teams')).toBe(false);
    });
  });

  describe('get', () => {
    it('suggests near names, and never takes a near name for the team', async () => {
      const { store } = await crewWorld(kind);
      for (const typo of ['crow', 'Crew']) {
        await expect(store.get(typo)).rejects.toEqual(withCode('TEAM_NOT_FOUND', /Did you mean "crew"/));
      }
    });

    it.each(Object.entries(ENCODINGS))('reads a config with %s', async (_, encode) => {
      const { store, write } = emptyWorld(kind);
      write(CONFIG, encode(JSON.stringify(config('crew', { description: 'é😀' }), null, 2)));
      expect(await store.get('crew')).toEqual(config('crew', { description: 'é😀' }));
    });

    it('reads the smallest config, nulls and a bad member', async () => {
      const { store, write, warned } = emptyWorld(kind);
      write(CONFIG, { description: null, members: [{ name: 'boss', agentId: 'x1', color: null }, 5] });
      expect(await store.get('crew')).toEqual({ name: 'crew', members: [{ name: 'boss', agentId: 'x1' }] });
      expect(warned()).toEqual(['INVALID_MEMBER']);
    });

    it('warns of a field with the wrong type, and reads the rest', async () => {
      const { store, write, warnings } = emptyWorld(kind);
      write(CONFIG, { createdAt: 'today', members: [{ name: 'a', agentId: 'a', isActive: 'false' }] });
      expect(await store.get('crew')).toEqual({ name: 'crew', members: [{ name: 'a', agentId: 'a' }] });
      expect(warnings.map(({ message }) => /"(\w+)"/.exec(message)[1])).toEqual(['isActive', 'createdAt']);
    });

    it('waits out a write in place', async () => {
      const { store, write } = emptyWorld(kind);
      write(CONFIG, '', { ageMs: 0 });
      const reading = store.get('crew');
      await store.taskLists();
      write(CONFIG, config('crew'));
      expect((await reading).name).toBe('crew');
    });

    it('hands out a copy', async () => {
      const { store } = await crewWorld(kind);
      (await store.get('crew')).members.length = 0;
      expect((await store.get('crew')).members).toHaveLength(3);
    });
  });

  describe('members', () => {
    it('get an id and a colour of their own', async () => {
      const { store } = await crewWorld(kind);
      const carol = await store.addMember('crew', { name: 'carol', model: 'small' });
      expect(carol).toMatchObject({ agentId: 'carol@crew', model: 'small' });
      expect(new Set((await store.get('crew')).members.slice(1).map(({ color }) => color)).size).toBe(3);
    });

    it('cannot share a name, a case or a file', async () => {
      const { store, write } = emptyWorld(kind);
      write(CONFIG, { members: [{ name: 'alice' }, { name: 'a.b' }] });
      for (const name of ['alice', 'ALICE', 'a-b']) {
        await expect(store.addMember('crew', { name })).rejects.toEqual(withCode('MEMBER_EXISTS'));
      }
      await expect(store.addMember('crew', { name: 'c.d' })).rejects.toEqual(withCode('INVALID_NAME'));
      await expect(store.addMember('crew', { name: 'c', color: 5 })).rejects.toEqual(
        withCode('INVALID_INPUT', /color/),
      );
    });

    it('change field by field, and what the SDK does not know survives', async () => {
      const { store, write, json } = emptyWorld(kind);
      write(CONFIG, { future: [1], members: [{ name: 'a.b', model: 'x', secret: 1 }, 'junk'] });
      await store.updateMember('crew', 'a.b', { isActive: true, model: null });
      expect(json(CONFIG)).toEqual({ future: [1], members: [{ name: 'a.b', secret: 1, isActive: true }, 'junk'] });
      await expect(store.updateMember('crew', 'a.b', { name: 'c' })).rejects.toEqual(withCode('INVALID_INPUT'));
      await expect(store.updateMember('crew', 'a.c', {})).rejects.toEqual(withCode('MEMBER_NOT_FOUND', /"a.b"/));
    });

    it('leave their unfinished tasks free', async () => {
      const world = await crewWorld(kind);
      const tasks = world.tasks();
      await tasks.createMany(['a', 'b', 'c', 'd'].map((key) => ({ key, subject: key })));
      await tasks.claim('1', 'alice', { leaseMs: 60_000 });
      await tasks.assign('2', 'alice');
      await tasks.complete((await tasks.claim('3', 'alice')).id);
      await tasks.claim('4', 'bob');
      await world.store.removeMember('crew', 'alice');
      expect((await tasks.list()).map(({ status, owner }) => [status, owner])).toEqual([
        ['pending', undefined],
        ['pending', undefined],
        ['completed', 'alice'],
        ['in_progress', 'bob'],
      ]);
      expect(names((await world.store.get('crew')).members)).toEqual(['team-lead', 'bob']);
      await expect(world.store.removeMember('crew', 'team-lead')).rejects.toEqual(withCode('INVALID_INPUT'));
    });

    it.each(['{"members": [', '', '[]'])('never rewrite the broken config %j', async (broken) => {
      const { store, write, text, path } = emptyWorld(kind);
      write(CONFIG, broken);
      const failure = { code: 'CORRUPT_FILE', path: path(CONFIG), position: { line: 1 } };
      await expect(store.addMember('crew', { name: 'x' })).rejects.toMatchObject(failure);
      await expect(store.delete('crew')).rejects.toMatchObject(failure);
      await expect(store.create('crew')).rejects.toEqual(withCode('TEAM_EXISTS'));
      expect(text(CONFIG)).toBe(broken);
    });
  });

  describe('list and find', () => {
    it('list every kind of folder once', async () => {
      const { store, write, mkdir, warned } = emptyWorld(kind);
      write('teams/my-t-am/config.json', config('My_Téam', { leadProcess: alive }));
      write('teams/my-t-am/inboxes/a.json', []);
      write('teams/My_T-am/inboxes/b.json', []);
      write('teams/default/inboxes/c.json', []);
      write('teams/broken/config.json', '{');
      write('teams/old.deleted-123/config.json', config('old'));
      write('teams/stray', 'a file');
      mkdir('tasks/0a1b-uuid');
      expect((await store.list()).map(({ name, config, inboxes, lead }) => [name, !!config, inboxes, lead])).toEqual([
        ['broken', false, [], 'unknown'],
        ['default', false, ['c'], 'unknown'],
        ['My_Téam', true, ['a', 'b'], 'alive'],
      ]);
      expect(await store.taskLists()).toEqual(['0a1b-uuid']);
      expect(warned()).toEqual(['FILE_SKIPPED']);
    });

    it('find a live lead before an unknown one, and never a dead one', async () => {
      const { store, write, remove } = emptyWorld(kind);
      write('teams/dead/config.json', config('dead', { leadProcess: dead }));
      write('teams/old/config.json', config('old'));
      write('teams/live/config.json', config('live', { leadProcess: alive }));
      write('teams/other/config.json', config('other', { leadProcess: alive }, '/other'));
      expect((await store.find({ cwd: '/app/' })).name).toBe('live');
      await expect(store.find()).rejects.toEqual(withCode('AMBIGUOUS_TEAM', /"live", "other"/));
      remove('teams/live');
      expect((await store.find({ cwd: '/app' })).name).toBe('old');
      remove('teams/old');
      expect(await store.find({ cwd: '/app' })).toBeUndefined();
    });

    it("find a session's team by the id in its config, or else in its name", async () => {
      const { store, write } = emptyWorld(kind);
      write('teams/session-aaaaaaaa/config.json', config('session-aaaaaaaa', { leadSessionId: 'bbbbbbbb-2' }));
      for (const sessionId of ['aaaaaaaa-1', 'bbbbbbbb-2'])
        expect((await store.find({ sessionId })).name).toBe('session-aaaaaaaa');
      expect(await store.find({ sessionId: 'cccccccc-3' })).toBeUndefined();
    });
  });

  describe('delete', () => {
    it('is refused while teammates remain or another process leads', async () => {
      const { store, write, list } = await crewWorld(kind);
      write('teams/live/config.json', config('live', { leadProcess: alive }));
      await expect(store.delete('crew')).rejects.toEqual(withCode('TEAM_ACTIVE', /"alice", "bob"/));
      await expect(store.delete('live')).rejects.toEqual(withCode('TEAM_ACTIVE', /running process/));
      for (const team of ['crew', 'live']) await store.delete(team, { force: true });
      expect([list('teams'), list('tasks')]).toEqual([[], []]);
    });

    it('takes every folder of a split team whose lead is dead', async () => {
      const { store, write, mkdir, list } = emptyWorld(kind);
      write('teams/my-team/config.json', { name: 'My_Team', leadProcess: dead, members: [{ name: 'left' }] });
      for (const folder of ['teams/My_Team/inboxes', 'tasks/My_Team', 'tasks/my-team', 'tasks/other']) mkdir(folder);
      await store.delete('My_Team');
      expect([list('teams'), list('tasks')]).toEqual([[], ['other']]);
    });

    it("never takes a near name for another team's tasks", async () => {
      const { store, tasks, list, write } = emptyWorld(kind);
      await store.create('my-team');
      await tasks({ team: 'my-team' }).create({ subject: 'x' });
      await expect(store.delete('my team', { force: true })).rejects.toEqual(withCode('TEAM_NOT_FOUND'));
      await expect(tasks({ team: 'my.team' }).list()).rejects.toEqual(withCode('TEAM_NOT_FOUND', /"my-team"/));
      write('teams/my-team/config.json', '{');
      await expect(store.delete('my team', { force: true })).rejects.toEqual(withCode('CORRUPT_FILE'));
      expect(list('tasks/my-team')).toContain('1.json');
    });

    it('is final: no later write brings the team back', async () => {
      const world = await crewWorld(kind);
      const [inbox, elsewhere] = [world.inbox('bob'), world.tasks({ store: world.newStore() })];
      await elsewhere.create({ subject: 'before' });
      await world.store.delete('crew', { force: true });
      for (const write of [
        () => inbox.send('user', 'x'),
        () => elsewhere.create({ subject: 'x' }),
        () => world.tasks().create({ subject: 'x' }),
        () => world.store.addMember('crew', { name: 'x' }),
      ]) {
        await expect(write()).rejects.toEqual(withCode('TEAM_NOT_FOUND'));
      }
      expect([world.list('teams'), world.list('tasks')]).toEqual([[], []]);
    });
  });
});

it('leaves no tasks for a new team to inherit, wherever a delete fails', async () => {
  for (let failAt = 0, hasFailed = true; hasFailed; failAt++) {
    let left = Infinity;
    const step = () => {
      if (left-- <= 0) throw new Error('crashed');
    };
    const { store, tasks, exists } = await crewWorld('memory', { step });
    await tasks().create({ subject: 'old' });
    left = failAt;
    await store.delete('crew', { force: true }).then(
      () => (hasFailed = false),
      () => undefined,
    );
    expect(exists('tasks/crew/1.json') && !exists(CONFIG)).toBe(false);
  }
});

it('finds a team through a link to its folder, and past a folder that cannot be read', async () => {
  const { store, write, mkdir, fs, path, warned } = emptyWorld('disk');
  mkdir('app');
  write(CONFIG, config('crew', {}, path('app')));
  fs.symlinkSync(path('app'), path('link'));
  fs.symlinkSync(path('teams/loop'), path('teams/loop'));
  expect([(await store.find({ cwd: path('link') })).name, warned()]).toEqual(['crew', ['FILE_SKIPPED']]);
});

describe('options', () => {
  it('take the root from CLAUDE_CONFIG_DIR, or else the home folder', () => {
    onTestFinished(() => vi.unstubAllEnvs());
    expect(new TeamStore().root).toBe(join(process.env.HOME, '.claude'));
    expect(new TeamStore({ root: '~/mine' }).root).toBe(join(process.env.HOME, 'mine'));
    vi.stubEnv('CLAUDE_CONFIG_DIR', '/elsewhere');
    expect(new TeamStore().root).toBe('/elsewhere');
  });

  it.each([
    { root: '' },
    { rootDir: '/x' },
    { lockTimeoutMs: -1 },
    { limits: { fileBytes: 0 } },
    { limits: { typo: 1 } },
    { onWarning: 1 },
  ])('refuse %j', (options) => expect(() => new TeamStore(options)).toThrow(withCode('INVALID_INPUT')));

  it('must hold a store for a client', () => {
    expect(() => new InboxClient({ team: 'crew', name: 'x' })).toThrow(withCode('INVALID_INPUT', /TeamStore/));
  });
});

describe('liveness', () => {
  it('sees through a reused process id, and cannot know of another host', () => {
    expect(livenessOf(thisProcess())).toBe('alive');
    expect(livenessOf({ ...thisProcess(), procStart: '1' })).toBe('dead');
    expect(livenessOf({ ...dead, pidSpace: 'elsewhere#pid:[1]' })).toBe('unknown');
  });
});
