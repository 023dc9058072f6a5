import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { InboxClient, TaskQueue } from '../../src/index.js';
import { createFakeTeam } from '../../src/testing/index.js';
import { scratchFolder } from '../support/scratch.js';
import { bodies, configPath, fakeTeam, inboxPath, rosterOf, textsOf } from './support.js';

const contents = {
  bots: ['bot'],
  tasks: ['build', { subject: 'ship', blockedBy: ['1'], owner: 'bob' }],
  messages: [
    { to: 'alice', text: 'hello' },
    { to: 'alice', from: 'bob', text: { type: 'mode_set_request', mode: 'plan' }, read: true },
  ],
};

test.each([{}, { onDisk: true }, { generation: 'old' }])(
  'the SDK reads what one call made, with %o',
  async (options) => {
    const fake = await fakeTeam({ ...contents, ...options });
    const { store, team } = fake;
    expect((await store.get(team)).members.map(({ name }) => name)).toEqual(['team-lead', 'alice', 'bob', 'bot']);
    expect(await new TaskQueue({ store, team }).list()).toMatchObject([
      { id: '1', subject: 'build', blocks: ['2'] },
      { id: '2', owner: 'bob', blockedBy: ['1'] },
    ]);
    expect(await new InboxClient({ store, team, name: 'alice' }).read()).toMatchObject([
      { from: 'team-lead', body: 'hello', read: false },
      { from: 'bob', payload: { mode: 'plan' }, read: true },
    ]);
    expect(fake.warnings).toEqual([]);
  },
);

test('a team in memory leaves the disk alone', async () => {
  const fake = await fakeTeam(contents);
  expect([fake.fs.existsSync(fake.root), existsSync(fake.root)]).toEqual([true, false]);
});

test('another process sees a team on disk, and close removes only a temporary folder', async () => {
  const [temporary, kept] = [await fakeTeam({ onDisk: true }), await fakeTeam({ root: scratchFolder() })];
  const script = `fs.writeFileSync(process.argv[1], '[{"from":"child","text":"hi","timestamp":"now"}]')`;
  execFileSync(process.execPath, ['-e', script, inboxPath(temporary, 'alice')]);
  expect(await temporary.member('alice').deliver()).toMatchObject([{ from: 'child' }]);
  await Promise.all([temporary.close(), kept.close()]);
  expect([existsSync(temporary.root), existsSync(configPath(kept))]).toEqual([false, true]);
});

test.each(['memory', 'one folder'])('twenty teams in %s do not meet', async (place) => {
  const options = place === 'memory' ? {} : { root: scratchFolder() };
  const fakes = await Promise.all(Array.from({ length: 20 }, () => fakeTeam(options)));
  await Promise.all(
    fakes.map(({ store, team }, n) => new InboxClient({ store, team, name: 'x' }).send('alice', `${n}`)),
  );
  expect(fakes.map((fake) => textsOf(fake, 'alice'))).toEqual(fakes.map((_, n) => [`${n}`]));
});

test('a named team that is there already is never overwritten', async () => {
  const root = scratchFolder();
  const first = await fakeTeam({ root, team: 'review' });
  await expect(createFakeTeam({ root, team: 'review' })).rejects.toMatchObject({ code: 'TEAM_EXISTS' });
  expect(rosterOf(first)).toContain('alice');
});

test('a team that is refused leaves nothing in the way of the next try', async () => {
  const options = { root: scratchFolder(), team: 'review' };
  await expect(createFakeTeam({ ...options, tasks: [{ subject: 'a', blockedBy: ['7'] }] })).rejects.toThrow('"7"');
  expect((await fakeTeam(options)).snapshot().tasks).toEqual({});
});

test.each([
  [{ member: ['a'] }, /"member"/],
  [{ members: ['a b'] }, /"a b" cannot name a new member/],
  [{ members: ['a'], bots: ['A'] }, /already has a member "A"/],
  [{ team: 'My Team' }, /cannot name a new team/],
  [{ members: ['alice'], messages: [{ to: 'alicia', text: 'x' }] }, /Did you mean "alice"/],
  [{ messages: [{ to: 'user', text: 7 }] }, /must be a string or a payload/],
  [{ tasks: [{ subject: 'a', blockedBy: ['7'] }] }, /waits for "7"/],
  [{ generation: 'new' }, /"generation"/],
  [{ seed: 1, onDisk: true }, /only in memory/],
  [{ copyOf: '/no/such/team' }, /has no readable config.json/],
])('%j is refused with its cause', async (options, message) => {
  await expect(createFakeTeam(options)).rejects.toThrow(message);
});

test('a stand-in for no one is refused with the near names', async () => {
  const fake = await fakeTeam();
  expect(() => fake.member('alicia')).toThrow('Did you mean "alice"');
  expect(() => fake.member('team-lead')).toThrow('fake.lead');
});

describe('a copy', () => {
  test('has the files and not the locks, takes additions, and leaves the original alone', async () => {
    const real = await fakeTeam({ ...contents, team: 'review', root: scratchFolder() });
    real.faults.holdLock({ inbox: 'alice' });
    const before = real.snapshot();
    const copy = await fakeTeam({ copyOf: join(real.root, 'teams', 'review'), members: ['carol'], tasks: ['more'] });
    expect(copy.team).toBe('review');
    expect(rosterOf(copy)).toEqual(['team-lead', 'alice', 'bob', 'bot', 'carol']);
    expect(Object.keys(copy.snapshot().tasks)).toEqual(['1', '2', '3']);
    expect(bodies(await copy.member('alice').deliver())).toEqual(['hello']);
    expect(real.snapshot()).toEqual(before);
  });

  test('has both folders of a team whose name splits it', async () => {
    const root = scratchFolder();
    mkdirSync(join(root, 'teams/my-team'), { recursive: true });
    mkdirSync(join(root, 'teams/My_Team/inboxes'), { recursive: true });
    writeFileSync(
      join(root, 'teams/my-team/config.json'),
      '{"name":"My_Team","members":[{"name":"boss","agentType":"leader"}]}',
    );
    writeFileSync(join(root, 'teams/My_Team/inboxes/boss.json'), '[{"from":"a","text":"hi","timestamp":"t"}]');
    const copy = await fakeTeam({ copyOf: join(root, 'teams/my-team'), members: [] });
    expect(copy.lead.name).toBe('boss');
    expect(bodies(await copy.lead.deliver())).toEqual(['hi']);
    expect(readdirSync(root)).toEqual(['teams']);
    expect(readFileSync(join(root, 'teams/My_Team/inboxes/boss.json'), 'utf8')).toContain('hi');
  });
});

describe('a snapshot', () => {
  async function play(options) {
    const fake = await fakeTeam({ ...contents, ...options });
    fake.member('bob').start({ onShutdown: () => false });
    await fake.lead.requestShutdown('bob');
    await fake.member('bob').stop();
    await fake.lead.deliver();
    await fake.store.addMember(fake.team, { name: 'tool' });
    await new InboxClient({ store: fake.store, team: fake.team, name: 'tool' }).send('alice', 'from the SDK');
    await new TaskQueue({ store: fake.store, team: fake.team }).claim('1', 'tool', { leaseMs: 1000 });
    return fake.snapshot();
  }

  test('is the same from run to run, in memory or on disk', async () => {
    const snapshot = await play({ generation: 'old' });
    expect(await play({ generation: 'old', onDisk: true })).toEqual(snapshot);
    // The request and its answer still share an id.
    const [request] = /shutdown-<id-\d+>@bob/.exec(snapshot.inboxes.bob[0].text);
    expect(snapshot.inboxes['team-lead'][0].text).toContain(request);
  });

  test('is the same from run to run when tasks are ensured, completed, failed and cancelled', async () => {
    const run = async () => {
      const fake = await fakeTeam({ members: ['alice'] });
      const tasks = new TaskQueue({ store: fake.store, team: fake.team });
      await tasks.ensure([
        { key: 'a', subject: 'A' },
        { key: 'b', subject: 'B' },
        { key: 'c', subject: 'C', blockedBy: ['b'] },
      ]);
      await tasks.claim('1', 'alice');
      await tasks.complete('1', { owner: 'alice' });
      await tasks.claim('2', 'alice');
      await tasks.fail('2', { owner: 'alice', error: 'No', retryDelayMs: 1000 });
      await tasks.cancel('3');
      await tasks.close();
      return fake.snapshot().tasks;
    };
    const snapshot = await run();
    expect(JSON.stringify(snapshot)).not.toMatch(/\d{13}/);
    expect(await run()).toEqual(snapshot);
  });

  test('shows a broken file as its text', async () => {
    const fake = await fakeTeam(contents);
    fake.faults.tear({ task: '1' }, { keepBytes: 8 });
    expect(fake.snapshot().tasks['1']).toBe('{\n  "id"');
  });
});
