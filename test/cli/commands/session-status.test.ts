import { join } from 'node:path';
import { expect, test } from 'vitest';
import { InboxClient, TeamStore } from '../../../src/index.js';
import { connect } from '../../../src/session/settings/connect.js';
import { thisProcess } from '../../../src/platform/identity/process-identity.js';
import { scratchFolder } from '../../support/scratch.js';
import { put as putFile } from '../connect-support.js';
import { emptyRoot } from '../support.js';

/** The team of a session, whose process is this one. */
function session({ isConnected = false, teammates = [] } = {}) {
  const world = emptyRoot();
  const project = scratchFolder();
  const members = [{ name: 'team-lead', backendType: 'in-process', cwd: project }, ...teammates];
  world.put('teams/session-1/config.json', { leadSessionId: 'first', leadProcess: thisProcess(), members });
  if (isConnected) world.put('teams/session-1/connection.json', { v: 1, session: thisProcess() });
  const send = async () => {
    const warnings = [];
    const store = new TeamStore({ root: world.root, fsync: false, onWarning: (warning) => warnings.push(warning) });
    const inbox = new InboxClient({ store, team: 'session-1', name: 'bot' });
    await inbox.send('team-lead', 'hello').finally(() => inbox.close());
    return warnings;
  };
  return { ...world, project, send };
}

test("find knows a session by its process, also once the session's id has changed", async () => {
  const { store, put } = session();
  const elsewhere = { ...thisProcess(), pidSpace: 'another host', pid: process.pid + 1 };
  put('teams/session-2/config.json', { leadProcess: elsewhere, members: [] });
  expect((await store.find({ pid: process.pid, sessionId: 'after-clear' })).name).toBe('session-1');
  expect(await store.find({ pid: elsewhere.pid })).toBeUndefined();
  await expect(store.find({ pid: NaN })).rejects.toMatchObject({ code: 'INVALID_INPUT' });
});

test('a send, status and doctor say that a session is not connected, and name the cure', async () => {
  const { send, run, json } = session();
  expect(await send()).toMatchObject([{ code: 'LEAD_NOT_LISTENING', message: expect.stringContaining('sdk connect') }]);
  expect(await json('doctor')).toMatchObject([{ code: 'LEAD_NOT_LISTENING', command: 'agent-teams connect' }]);
  for (const command of ['status', 'doctor']) expect((await run(command)).stdout).toContain('  not connected');
});

test('a teammate that the SDK added does not make a session poll', async () => {
  const alice = { name: 'alice', backendType: 'tmux', agentTeamsSdk: { v: 1, process: thisProcess() } };
  expect(await session({ teammates: [alice] }).send()).toMatchObject([{ code: 'LEAD_NOT_LISTENING' }]);
});

test('a connected session causes no warning, and status and doctor say that it is connected', async () => {
  const { send, run, json } = session({ isConnected: true });
  expect(await send()).toEqual([]);
  expect(await json('doctor')).toEqual([]);
  expect(await json('status')).toMatchObject({ members: [{ unread: 1 }], tasks: [], session: { connected: true } });
  for (const command of ['status', 'doctor']) expect((await run(command)).stdout).toContain('  connected');
});

test.each([false, true])('status and doctor find a hook whose script is gone (--user: %s)', async (isUser) => {
  const { store, project, run, json } = session();
  const script = join(project, 'dist/session/hook.js');
  const { path } = await connect(store, { cwd: project, isUser, node: process.execPath, script, bots: [] });
  expect((await json('status')).session.brokenHooks).toEqual([{ path, missing: script }]);
  expect((await run('status')).stdout).toContain(`needs ${script}, which is gone`);
  const { code, stdout } = await run('doctor --json');
  expect([code, JSON.parse(stdout)]).toMatchObject([1, [{ code: 'BROKEN_HOOK', path }]]);
  putFile(script, '');
  expect(await json('doctor')).toEqual([]);
});

test('doctor checks the current folder with no session, and says when it cannot read the settings', async () => {
  const [{ json }, cwd] = [emptyRoot(), scratchFolder()];
  putFile(join(cwd, '.claude/settings.local.json'), '{');
  expect(await json('doctor', { cwd })).toMatchObject([{ code: 'NOT_CHECKED', severity: 'note' }]);
});

test("status and doctor name a failed bot's log, and say how it ended", async () => {
  const { put, run, json } = session({ isConnected: true });
  const bot = { command: 'node a.js', cwd: '/app', log: '/logs/a.log', state: 'failed', problem: 'exited with code 1' };
  put('teams/session-1/bots/a.json', { v: 1, ...bot, session: thisProcess(), awaitedUntil: 0, members: [] });
  expect((await json('status')).session.bots).toEqual([{ ...bot, members: [] }]);
  expect((await run('status')).stdout).toContain('node a.js  failed: exited with code 1\n    log: /logs/a.log');
  const problem = 'The bot "node a.js" exited with code 1.';
  expect(await json('doctor')).toMatchObject([{ code: 'FAILED_BOT', severity: 'note', path: bot.log, problem }]);
});
