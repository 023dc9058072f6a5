import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { doctor, Teammate, TeamStore } from '../../src/index.js';
import { thisProcess } from '../../src/platform/identity/process-identity.js';
import { SDK_KEY } from '../../src/protocol/names.js';
import { reviewTeam } from '../cli/support.js';
import { entry, taskFile, withCode } from '../support/worlds.js';

const HOUR = 3_600_000;
const ago = (hours) => new Date(Date.now() - hours * HOUR);
const mail = (hours, text = 'hi', more = {}) => entry(text, { timestamp: ago(hours).toISOString(), msgV: 1, ...more });
const PLAN = JSON.stringify({ type: 'plan_approval_request', requestId: 'p1', planContent: 'Do it' });
const IDLE = JSON.stringify({ type: 'idle_notification', from: 'alice' });
const BOT = { [SDK_KEY]: { process: thisProcess() } };
const SPAWNED_CLAUDE = { ...BOT, backendType: 'tmux' };

/** The team `review`, in which alice joined a day ago with these fields. */
async function world(fields = {}) {
  const team = await reviewTeam();
  const { store, root, put } = team;
  const config = await store.get('review');
  Object.assign(config.members[1], { joinedAt: ago(24).getTime(), ...fields });
  put('teams/review/config.json', config);
  return {
    ...team,
    member: async (name = 'alice') => (await store.snapshot('review')).members.find((each) => each.name === name),
    findings: async () => (await doctor({ store })).map(({ severity, code }) => `${severity} ${code}`),
    status: async (name = 'review') => (await team.run(`status --team ${name}`)).stdout,
    putInbox: (name, ...entries) => put(`teams/review/inboxes/${name}.json`, entries),
    age: (hours, ...names) => names.forEach((name) => utimesSync(join(root, name), ago(hours), ago(hours))),
  };
}

async function killedBot() {
  const team = await world();
  await team.tasks.create({ subject: 'Lint' });
  const program = `
    import { Teammate, TeamStore } from ${JSON.stringify(new URL('../../dist/index.js', import.meta.url).href)};
    const store = new TeamStore({ root: process.argv[1] });
    const onTask = () => new Promise(() => console.log('working'));
    await new Teammate({ store, team: 'review', name: 'bot', claim: () => true, onTask }).run();`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', program, team.root]);
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  expect(await team.member('bot')).toMatchObject({ health: 'working', process: 'alive', workingOn: ['1'] });
  child.kill('SIGKILL');
  await once(child, 'exit');
  return team;
}

test("a killed bot is dead, with its task and its mail, and doctor's command frees the task", async () => {
  const { store, member, status, findings, inboxOf, run, json } = await killedBot();
  await inboxOf('bob').send('bot', 'hi');
  expect(await member('bot')).toMatchObject({ health: 'dead', workingOn: ['1'], unread: 1 });
  expect((await store.snapshot('review')).tasks).toMatchObject([{ state: 'running', concern: 'owner-dead' }]);
  expect(await status()).toMatch(/bot +dead, holds #1 +1 unread\n[^]*#1 .*owner is dead/);
  expect((await json('status')).members.at(-1).health).toBe('dead');
  const [finding, ...rest] = await doctor({ store });
  expect([finding.code, finding.severity, rest]).toEqual(['DEAD_MEMBER', 'fault', []]);
  expect(finding.problem).toMatch(/1 unfinished task: #1\..*1 unread message/);
  expect((await run(finding.command.split(' ').slice(1))).code).toBe(0);
  expect((await store.snapshot('review')).tasks).toMatchObject([{ state: 'ready' }]);
  expect(await findings()).toEqual(['fault ORPHAN_INBOX', 'note STUCK_TASK']);
});

test('mail to a killed bot is stored, and its sender is warned', async () => {
  const { run, member } = await killedBot();
  expect(await run('send alice hi')).toMatchObject({ code: 0, stderr: '' });
  const { code, stderr } = await run('send bot hi --json');
  expect([code, JSON.parse(stderr).warning.code, (await member('bot')).unread]).toEqual([0, 'RECIPIENT_DEAD', 1]);
});

test('a bot is idle between tasks', async () => {
  const { store, member } = await world();
  const bot = new Teammate({ store, team: 'review', name: 'bot' });
  onTestFinished(() => bot.close());
  await bot.start();
  await expect.poll(async () => (await member('bot')).health).toBe('idle');
});

test('a member that is between turns and leaves mail unread for hours has stalled', async () => {
  const { store, member, status, findings, putInbox } = await world({ ...BOT, isActive: false });
  putInbox('alice', mail(3), mail(0));
  expect(await member()).toMatchObject({ health: 'stalled', unread: 2, reason: expect.stringContaining('3h') });
  expect(await status()).toMatch(/alice +stalled +2 unread for 3h/);
  expect(await findings()).toEqual(['fault STALLED_MEMBER']);
  expect((await store.snapshot('review', { stalledAfterMs: 4 * HOUR })).members[1].health).toBe('idle');
});

test.each([
  ['a bot in a long turn', { ...BOT, isActive: true }, 'working'],
  ['a Claude Code in a long turn', { ...SPAWNED_CLAUDE, isActive: true }, 'working'],
  ['a Claude Code whose process is not recorded', { backendType: 'tmux', isActive: true }, 'unknown'],
  ['an in-process teammate', { backendType: 'in-process', isActive: false }, 'unknown'],
  ['a bot on another host', { [SDK_KEY]: { process: { pid: 1, pidSpace: 'far' } }, isActive: true }, 'unknown'],
  ['a member that records nothing', {}, 'unknown'],
])('hours of unread mail and a long task show, but are no stall, for %s', async (_, fields, health) => {
  const { member, status, findings, putInbox, put, age } = await world(fields);
  putInbox('alice', mail(3));
  put('tasks/review/1.json', taskFile('1', { status: 'in_progress', owner: 'alice' }));
  age(5, 'tasks/review/1.json');
  expect(await member()).toMatchObject({ health, unreadSince: expect.closeTo(ago(3).getTime(), -5) });
  expect(await status()).toMatch(/alice +working on #1 +1 unread for 3h/);
  expect(await findings()).toEqual(['note UNREAD_MAIL']);
});

test('old mail is not held against a member that has just joined, nor isActive against older Claude Code', async () => {
  const fresh = await world({ ...BOT, isActive: false, joinedAt: Date.now() });
  const older = await world({ ...SPAWNED_CLAUDE, isActive: false });
  for (const { putInbox } of [fresh, older]) putInbox('alice', mail(3));
  older.putInbox('team-lead', mail(4, 'hello', { from: 'alice', msgV: undefined, read: true }));
  expect([(await fresh.member()).health, (await older.member()).health]).toEqual(['idle', 'unknown']);
});

test('a lease that ran out is a stall', async () => {
  const { store, member, findings, tasks } = await world({ ...BOT, isActive: true });
  await tasks.create({ subject: 'Lint' });
  await tasks.claim('1', 'alice', { leaseMs: 1 });
  await expect.poll(async () => (await member()).health).toBe('stalled');
  expect((await store.snapshot('review')).tasks[0].concern).toBe('lease-expired');
  expect(await findings()).toEqual(['fault STALLED_MEMBER']);
});

test('a request that has waited an hour shows until it is answered', async () => {
  const { member, status, findings, putInbox } = await world({ ...BOT, isActive: true });
  putInbox('team-lead', mail(1, PLAN, { from: 'alice', read: true }));
  expect(await member()).toMatchObject({ health: 'waiting', request: { requestId: 'p1' } });
  expect(await status()).toMatch(/alice +waiting\n[^]*alice: It has waited 60m for the lead to approve its plan/);
  expect(await findings()).toEqual(['fault UNANSWERED_REQUEST']);
  const answer = JSON.stringify({ type: 'plan_approval_response', requestId: 'p1', approved: true });
  putInbox('alice', mail(0, answer, { read: true }));
  expect([(await member()).health, await findings()]).toEqual(['working', []]);
});

test.each([
  ['a bot that has ended its turn since', BOT, [{}, { text: IDLE }], 'idle'],
  ['a Claude Code that ended the turn in which it sent its plan', SPAWNED_CLAUDE, [{}, { text: IDLE }], 'waiting'],
  ['a Claude Code that may have deleted the answer', SPAWNED_CLAUDE, [{ read: true }], 'idle'],
  ['a later holder of the name', { ...BOT, joinedAt: Date.now() }, [{}], 'idle'],
])('a request counts as open only on evidence: %s', async (_, fields, sent, health) => {
  const { member, putInbox } = await world({ ...fields, isActive: false });
  putInbox('team-lead', ...sent.map((more) => mail(1, PLAN, { from: 'alice', ...more })));
  expect((await member()).health).toBe(health);
});

test("a task whose owner has left shows, and doctor's command frees it", async () => {
  const { store, status, findings, put, putInbox, run } = await world();
  putInbox('carol');
  put('tasks/review/1.json', taskFile('1', { status: 'in_progress', owner: 'carol' }));
  expect((await store.snapshot('review')).tasks).toMatchObject([{ concern: 'owner-left' }]);
  expect(await status()).toMatch(/#1 .*owner has left/);
  const found = await doctor({ store });
  expect(found).toMatchObject([{ code: 'STUCK_TASK', severity: 'fault' }]);
  expect((await run(found[0].command.split(' ').slice(1))).code).toBe(0);
  expect(await findings()).toEqual([]);
});

test('a worker that was never on the roster is only noted, and only once its task is old', async () => {
  const { store, findings, put, age } = await world();
  put('tasks/review/1.json', taskFile('1', { status: 'in_progress', owner: 'script' }));
  expect(await findings()).toEqual([]);
  age(2, 'tasks/review/1.json');
  expect((await store.snapshot('review')).tasks[0].concern).toBe('owner-absent');
  expect(await findings()).toEqual(['note STUCK_TASK']);
});

test('a list with no team is abandoned once none of its files has changed for 30 days', async () => {
  const { store, status, findings, put, age } = await world();
  for (const list of ['old', 'review']) {
    put(`tasks/${list}/1.json`, taskFile('1'));
    age(60 * 24, `tasks/${list}`);
  }
  expect(await findings()).toEqual([]);
  age(60 * 24, 'tasks/old/1.json', 'tasks/review/1.json');
  expect(await store.snapshot('old')).toMatchObject({ hasTeam: false, abandonedSince: expect.any(Number) });
  expect(await status('old')).toMatch(/^old {2}no team, untouched for 60d\n\nTasks {2}1 ready/);
  expect(await findings()).toEqual(['note ABANDONED_LIST']);
});

test('a snapshot, status and doctor change nothing, not even a damaged inbox', async () => {
  const { root, status, findings, put, putInbox, age } = await world({ ...BOT, isActive: false });
  putInbox('alice', mail(3));
  put('teams/review/inboxes/bob.json', '[{');
  put('tasks/review/1.json', taskFile('1', { status: 'in_progress', owner: 'carol' }));
  age(1, 'teams/review/inboxes/bob.json');
  const files = () => readdirSync(root, { recursive: true }).map((name) => [name, statSync(join(root, name)).ctimeMs]);
  const [before, warnings] = [files(), []];
  const store = new TeamStore({ root, onWarning: ({ code }) => warnings.push(code) });
  expect((await store.snapshot('review')).members.map(({ unread }) => unread)).toEqual([0, 1, null]);
  await Promise.all([status(), findings()]);
  expect([files(), warnings]).toEqual([before, ['FILE_SKIPPED']]);
});

test('a snapshot refuses a mistyped team and a bad option', async () => {
  const { store } = await world();
  await expect(store.snapshot('reviw')).rejects.toEqual(withCode('TEAM_NOT_FOUND', /"review"/));
  await expect(store.snapshot('review', { stalledAfterMs: -1 })).rejects.toEqual(withCode('INVALID_INPUT'));
});
