import { expect, onTestFinished, test, vi } from 'vitest';
import { build, Teammate } from '../../../src/index.js';
import { aborted, createTeam, eventually } from '../support/team.js';

const holdTask = { claim: () => true, onTask: (_, { signal }) => aborted(signal) };

test('refuses a name that a live process holds, and takes it once that process is dead', async () => {
  const { tasks, startBot, startProcess, member } = await createTeam();
  await tasks.create({ subject: 'a' });
  const first = await startProcess('bot');
  const message = expect.stringContaining(`process ${first.pid}`);
  await expect(startBot()).rejects.toMatchObject({ code: 'MEMBER_EXISTS', message });

  await first.crash();
  const starts = await Promise.allSettled([startBot(), startBot(), startBot()]);
  expect(starts.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected', 'rejected']);
  expect(await member('bot')).toMatchObject({ agentType: 'bot', agentTeamsSdk: { process: { pid: process.pid } } });
});

test('closing a bot that was refused leaves the holder of the name alone', async () => {
  const { store, team, startBot, member } = await createTeam();
  await startBot();
  const second = new Teammate({ store, team, name: 'bot' });
  await expect(second.run()).rejects.toMatchObject({ code: 'MEMBER_EXISTS' });
  await second.close();
  expect(await member('bot')).toBeDefined();
});

test.each([
  ['the lead', 'team-lead', undefined, /is the lead/],
  ['a Claude Code teammate', 'alice', { backendType: 'tmux' }, /Claude Code teammate/],
  [
    'a bot on another host',
    'far',
    { agentTeamsSdk: { process: { pid: 1, pidSpace: 'elsewhere' } } },
    /may still be running/,
  ],
])('does not take the name of %s', async (_, name, fields, message) => {
  const { store, team, startBot } = await createTeam();
  if (fields) await store.addMember(team, { name, ...fields });
  await expect(startBot({ name })).rejects.toMatchObject({
    code: 'MEMBER_EXISTS',
    message: expect.stringMatching(message),
  });
});

test('agrees to shut down: frees its tasks, answers and leaves the roster', async () => {
  const { tasks, startBot, leadInbox, inboxOf, member } = await createTeam();
  await tasks.create({ subject: 'a' });
  const bot = await startBot(holdTask);
  const request = build.shutdownRequest({ from: 'team-lead', to: 'bot' });
  await leadInbox.send('bot', request);
  await bot.closed;

  expect(await leadInbox.read()).toMatchObject([
    { payload: { type: 'shutdown_approved', requestId: request.requestId } },
  ]);
  expect(await tasks.ready()).toMatchObject([{ id: '1', attempts: 0 }]);
  expect(await member('bot')).toBeUndefined();
  expect(await inboxOf('bot').read({ unread: true })).toEqual([]);
});

test.each([
  [({ reason }, { from }) => ({ approved: false, reason: `No to ${from}: ${reason}` }), 'No to team-lead: bedtime'],
  [() => Promise.reject(new Error('boom')), 'onShutdown failed: boom'],
])('declines to shut down with a reason, and runs on (%#)', async (onShutdown, reason) => {
  const { startBot, leadInbox, idle } = await createTeam();
  await startBot({ onShutdown });
  await leadInbox.send('bot', build.shutdownRequest({ from: 'team-lead', to: 'bot', reason: 'bedtime' }));
  await idle();
  expect((await leadInbox.read())[0].payload).toMatchObject({ type: 'shutdown_rejected', reason });
});

test.each([
  ['its signal aborts', ({ controller }) => controller.abort()],
  ['the team is deleted', ({ store, team }) => store.delete(team, { force: true })],
  ['it is taken off the roster', ({ store, team }) => store.removeMember(team, 'bot')],
])('run() resolves when %s', async (_, end) => {
  const { store, team, tasks, warnings } = await createTeam();
  await tasks.create({ subject: 'a' });
  const controller = new AbortController();
  const bot = new Teammate({ store, team, name: 'bot', ...holdTask });
  const running = bot.run({ signal: controller.signal });
  await bot.start();
  await end({ store, team, controller });
  await running;

  const members = (await store.list()).flatMap(({ config }) => config?.members ?? []);
  expect(members.map(({ name }) => name)).not.toContain('bot');
  expect(warnings).toEqual([]);
  await expect(bot.start()).rejects.toMatchObject({ code: 'CLOSED' });
});

test('closes even if a handler ignores its signal', async () => {
  const { tasks, startBot } = await createTeam();
  await tasks.create({ subject: 'a' });
  const bot = await startBot({ claim: () => true, onTask: () => new Promise(() => {}) });
  await bot.close();
  expect(await tasks.ready()).toHaveLength(1);
});

test('reads its team from CLAUDE_CODE_TEAM_NAME', async () => {
  const { store, team } = await createTeam();
  expect(() => new Teammate({ store, name: 'bot' })).toThrow(/set CLAUDE_CODE_TEAM_NAME/);
  vi.stubEnv('CLAUDE_CODE_TEAM_NAME', team);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(new Teammate({ store, name: 'bot' }).team).toBe(team);
});

test('a start that found no team can be tried again', async () => {
  const { store } = await createTeam();
  const bot = new Teammate({ store, team: 'later', name: 'bot' });
  onTestFinished(() => bot.close());
  await expect(bot.start()).rejects.toMatchObject({ code: 'TEAM_NOT_FOUND' });
  await store.create('later');
  await bot.start();
  expect((await store.get('later')).members).toHaveLength(2);
});

test.each([
  [{ name: '../x' }, /cannot name a new member/],
  [{ concurrency: 0 }, /concurrency/],
  [{ leaseMs: NaN }, /leaseMs/],
  [{ onTask: 'yes' }, /onTask.*function/],
  [{ onMesage() {} }, /onMesage/],
  [{ claim: () => true }, /needs `onTask`/],
  [{ gates: { TaskComplete() {} } }, /"TaskComplete" is not a gate/],
  [{ store: undefined }, /store/],
])('refuses the options %o', async (options, message) => {
  const { store, team } = await createTeam();
  expect(() => new Teammate({ store, team, name: 'bot', ...options })).toThrow(message);
});

test('a new bot is not shut down by a request that an earlier one of its name left unread', async () => {
  const { store, team, startBot, leadInbox, idle } = await createTeam();
  await store.addMember(team, { name: 'bot' });
  const { timestamp } = await leadInbox.send('bot', build.shutdownRequest({ from: 'team-lead', to: 'bot' }));
  await store.removeMember(team, 'bot');
  await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(timestamp)));
  await startBot();
  await idle();
  expect(await leadInbox.read()).toEqual([]);
});

test('a bot that closes leaves its successor on the roster, with its tasks', async () => {
  const { store, team, tasks, startBot, member } = await createTeam();
  const first = await startBot();
  await store.updateMember(team, 'bot', { joinedAt: 1 });
  await tasks.create({ subject: 'a' });
  await tasks.claim('1', 'bot');
  await first.close();
  expect([(await member('bot')).joinedAt, (await tasks.get('1')).owner]).toEqual([1, 'bot']);
});
