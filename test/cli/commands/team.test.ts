import { expect, test } from 'vitest';
import { emptyRoot, reviewTeam } from '../support.js';

test('a team is created, joined, left and deleted', async () => {
  const { json, run, store } = emptyRoot();
  expect(await json('team create review --description Reviews')).toEqual(await store.get('review'));
  expect(await json('team join --as bot --color pink')).toMatchObject({ agentId: 'bot@review', color: 'pink' });
  expect(await json('list')).toEqual(await store.list());
  expect((await run('list')).stdout).toBe('review  2 members  lead unknown  Reviews\n');
  const active = { exit: 1, code: 'TEAM_ACTIVE', message: expect.stringContaining('--force') };
  expect(await json('team delete review')).toEqual(active);
  expect(await json('team leave review --as bot')).toBe(null);
  expect(await json('team delete --team review')).toBe(null);
  expect(await store.list()).toEqual([]);
});

test("with no --team it takes this folder's team, or the only live one, and never guesses between two", async () => {
  const { json, put } = emptyRoot();
  const team = (name, fields) =>
    put(`teams/${name}/config.json`, { members: [{ name: 'team-lead', cwd: `/${name}` }], ...fields });
  team('ended', { leadProcess: { pid: process.pid, procStart: 'another' } });
  expect(await json('status')).toMatchObject({ code: 'TEAM_NOT_FOUND', message: expect.stringContaining('"ended"') });
  team('one');
  expect(await json('status')).toMatchObject({ name: 'one' });
  team('two');
  expect(await json('status')).toMatchObject({ code: 'AMBIGUOUS_TEAM', message: expect.stringContaining('--team') });
  expect(await json('status', { cwd: '/two' })).toMatchObject({ name: 'two' });
  expect(await json('status --team ended', { cwd: '/two' })).toMatchObject({ name: 'ended', lead: 'dead' });
});

test('status shows who works on what, the unread mail and why each task waits', async () => {
  const { run, json, tasks, inboxOf } = await reviewTeam();
  await tasks.createMany([
    { key: 'a', subject: 'Lint' },
    { key: 'b', subject: 'Test' },
    { key: 'c', subject: 'Ship', blockedBy: ['a', 'b'] },
    { key: 'd', subject: 'Flaky', maxAttempts: 1 },
    { key: 'e', subject: 'Docs' },
  ]);
  await tasks.complete('1');
  await tasks.claim('2', 'script');
  await tasks.fail('4', { error: 'no' });
  await inboxOf('bob').send('alice', 'hi');
  expect((await run('status')).stdout).toBe(`review  lead unknown

Members
  team-lead  lead                      1 unread
  alice                                1 unread
  bob
  script     no member  working on #2

Tasks  1 running, 1 ready, 1 blocked, 1 failed, 1 completed
  #1  completed          Lint
  #2  running    script  Test
  #3  blocked            Ship   waits for #2
  #4  failed             Flaky  failed 1 of 1
  #5  ready              Docs
`);
  const members = Object.entries({ 'team-lead': 1, alice: 1, bob: 0 }).map(([name, unread]) => ({ name, unread }));
  expect(await json('status')).toMatchObject({ name: 'review', lead: 'unknown', members, tasks: await tasks.list() });
});

test('status keeps the running task of a long list in view, and says what it leaves out', async () => {
  const { run, tasks } = await reviewTeam();
  await tasks.createMany(Array.from({ length: 30 }, (_, at) => ({ key: `k${at}`, subject: 'Job' })));
  await tasks.claim('30', 'alice');
  expect((await run('status')).stdout).toMatch(/#19 .*\n +#30 +running.*\n +and 10 more/);
});

test('damage does not hide the rest of the status, and under --json each warning is a line of its own', async () => {
  const { run, put, tasks } = await reviewTeam();
  await tasks.createMany([
    { key: 'a', subject: 'A' },
    { key: 'b', subject: 'B', blockedBy: ['a'] },
  ]);
  put('teams/review/inboxes/bob.json', '[{');
  put('tasks/review/1.json', '{');
  expect((await run('status')).stdout).toMatch(/bob +unreadable[^]*#2 +blocked +B +waits for #1/);
  const { code, stdout, stderr } = await run('status --json');
  expect([code, JSON.parse(stdout).members.at(-1).unread]).toEqual([0, null]);
  const warnings = stderr
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line).warning.code);
  expect(warnings).toEqual(['CORRUPT_FILE', 'INVALID_TASK']);
});

test('doctor prints the file and the cure, and exits with 1 only for a fault', async () => {
  const { run, put, root } = await reviewTeam();
  const entry = { from: 'bob', text: '{"type":"new"}', timestamp: '' };
  expect(await run('doctor')).toEqual({ code: 0, stdout: `Nothing is wrong in ${root}.\n`, stderr: '' });
  put('teams/review/inboxes/alice.json', [entry]);
  expect(await run('doctor')).toMatchObject({ code: 0, stdout: expect.stringContaining('0 faults and 1 note') });
  put('teams/review/inboxes/-eve.json', [{ ...entry, text: 'lost' }]);
  const { code, stdout, stderr } = await run('doctor');
  expect([code, stderr]).toEqual([1, '']);
  expect(stdout).toContain(`fault ORPHAN_INBOX\n  ${root}/teams/review/inboxes/-eve.json\n`);
  const [{ command }] = JSON.parse((await run('doctor --json')).stdout);
  expect(command).toBe(`agent-teams inbox --ack --team review --root ${root} -- -eve`);
  expect((await run(command.split(' ').slice(1))).stdout).toContain('lost');
  expect((await run('doctor')).code).toBe(0);
});

test('doctor does not call an empty root healthy', async () => {
  expect((await emptyRoot().run('doctor')).stdout).toContain('no teams or tasks to check');
});

test('list tells two sessions of one project apart', async () => {
  const { run, put } = emptyRoot();
  const members = [{ name: 'team-lead', backendType: 'in-process', cwd: '/project' }];
  for (const pid of [1, 2]) {
    const createdAt = new Date(2020, 0, pid, 9).getTime();
    put(`teams/session-${pid}/config.json`, { members, createdAt, leadProcess: { pid } });
  }
  expect((await run('list')).stdout.split('\n')).toEqual([
    expect.stringMatching(/^session-1 .* pid 1 {2}started 2020-01-01 09:00:00 {2}\/project$/),
    expect.stringMatching(/^session-2 .* pid 2 {2}started 2020-01-02 09:00:00 {2}\/project$/),
    '',
  ]);
});
