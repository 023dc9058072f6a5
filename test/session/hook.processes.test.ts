import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { build, InboxClient, TeamStore } from '../../src/index.js';
import { identityOfProcess } from '../../src/platform/identity/process-identity.js';
import { readSessionHook, sessionHooks } from '../../src/protocol/session/session-hooks.js';
import { scratchFolder } from '../support/scratch.js';

const dist = fileURLToPath(new URL('../../dist', import.meta.url));
const team = 'session-0123abcd';
const NOTHING = { code: 0, stdout: '', stderr: '' };
const eventually = (check) => vi.waitFor(check, { timeout: 60_000 });

function started(args, options?) {
  const child = spawn(process.execPath, args, options);
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

/** A session's team as Claude Code makes it, led by a process that does nothing. */
function session() {
  const root = scratchFolder();
  const lead = started(['-e', 'setInterval(() => {}, 1000)']);
  const folder = join(root, 'teams', team);
  mkdirSync(folder, { recursive: true });
  const members = [{ name: 'team-lead', agentId: `team-lead@${team}`, backendType: 'in-process' }];
  const config = { name: team, leadProcess: identityOfProcess(lead.pid), members };
  writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  utimesSync(join(folder, 'config.json'), 1, 1);
  const store = new TeamStore({ root, onWarning: () => {} });
  const bot = new InboxClient({ store, team, name: 'bot' });
  function hook(mode, { input = '{}', pid = lead.pid, from = dist } = {}) {
    const env = { HOME: root, CLAUDE_CONFIG_DIR: root, CLAUDE_PID: String(pid) };
    const child = started([join(from, 'session', 'hook.js'), mode], { env });
    child.stdin.on('error', () => {}).end(input);
    const all = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
    return Object.assign(
      all.then(([[code], stdout, stderr]) => ({ code, stdout, stderr })),
      { child },
    );
  }
  return {
    ...{ lead, folder, hook },
    send: (message, options?) => bot.send('team-lead', message, options),
    unread: () => new InboxClient({ store, team, name: 'team-lead' }).read({ unread: true }),
    waiting: ({ child }) =>
      eventually(() => expect(JSON.parse(readFileSync(join(folder, 'connection.json'))).waiter.pid).toBe(child.pid)),
  };
}

test('the hooks wait for far longer than a day, within what a timer holds, and are recognised again', () => {
  const script = '/app/dist/session/hook.js';
  const hooks = Object.values(sessionHooks({ node: 'node', script, cwd: '/app', bots: ['node a.js', '--cwd'] }));
  const entries = hooks.flat().flatMap((group) => group.hooks);
  const waits = entries.filter(({ asyncRewake }) => asyncRewake);
  expect(waits).toHaveLength(4);
  for (const { timeout } of waits) expect([timeout > 7 * 86_400, timeout * 1000 < 2 ** 31]).toEqual([true, true]);
  expect(entries.map(readSessionHook)).not.toContain(undefined);
  expect(readSessionHook(entries[0])).toMatchObject({ script, cwd: '/app', bots: ['node a.js', '--cwd'] });
  expect(readSessionHook({ command: 'node', args: ['/app/hook.js', 'wait'] })).toBeUndefined();
});

test("a hand-over waits for a second after the last, so that a burst does not use up Claude Code's wakings", async () => {
  const { hook, send, folder } = session();
  for (const message of ['first', 'second']) {
    await send(message);
    expect(await hook('wait')).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
  const saved = readdirSync(join(folder, 'hand-overs')).filter((name) => name.endsWith('.txt'));
  const [first, second] = saved.sort().map((name) => parseInt(name, 10));
  // A timer can fire a little early by the wall clock.
  expect(second - first).toBeGreaterThan(990);
});

test('of several hooks that start at once, one hands the mail over and saves it, and one shows it', async () => {
  const { hook, send, unread, folder } = session();
  await send('hello');
  const waits = [hook('wait'), hook('wait'), hook('wait')];
  const woke = await Promise.any(waits.map(async (wait) => ((await wait).code === 2 ? wait : Promise.reject())));
  for (const { child } of waits) child.kill();
  expect((await Promise.all(waits)).filter(({ stderr }) => stderr !== '')).toEqual([woke]);
  expect(woke.stderr).toContain('<teammate-mail from="bot">\nhello\n');
  expect(await unread()).toEqual([]);
  const saved = readdirSync(join(folder, 'hand-overs'));
  expect(saved.map((name) => readFileSync(join(folder, 'hand-overs', name), 'utf8'))).toEqual([woke.stderr]);
  const shown = await Promise.all([hook('prompt'), hook('prompt')]);
  expect(shown.map(({ stdout }) => stdout).sort()).toEqual(['', '{"systemMessage":"Mail from bot: hello"}']);
});

test('an idle notice wakes no one, and a permission request stays unread', async () => {
  const { hook, send, unread } = session();
  const request = { request_id: 'r', agent_id: 'bot', tool_name: 'Bash', tool_use_id: 't', description: '', input: {} };
  await send({ type: 'permission_request', ...request, permission_suggestions: [] });
  await send({ type: 'idle_notification', from: 'bot', timestamp: new Date().toISOString() });
  const wait = hook('wait');
  await eventually(async () => expect(await unread()).toHaveLength(1));
  await send('news');
  expect((await wait).stderr.match(/<teammate-mail [^]*/)[0]).toBe(
    '<teammate-mail from="bot">\nnews\n</teammate-mail>',
  );
  expect((await unread()).map(({ text }) => JSON.parse(text).type)).toEqual(['permission_request']);
});

test('a hook with nothing to do needs no dependency, and takes no mail', async () => {
  const { hook, send, unread, waiting } = session();
  const from = join(scratchFolder(), 'dist');
  cpSync(dist, from, { recursive: true });
  writeFileSync(join(from, 'package.json'), '{"type":"module"}');
  const wait = hook('wait');
  await waiting(wait);
  expect(await hook('wait', { from })).toEqual(NOTHING);
  expect(await hook('prompt', { from })).toEqual(NOTHING);
  wait.child.kill();
  await wait;
  await send('for the lead');
  expect(await hook('wait', { from, input: '{"agent_id":"a1"}' })).toEqual(NOTHING);
  expect(await hook('wait', { from, pid: process.pid })).toEqual(NOTHING);
  // With work to do, the same copy fails, and blocks nothing.
  expect(await hook('wait', { from })).toMatchObject({ code: 1, stderr: expect.stringContaining('Cannot find') });
  expect(await unread()).toHaveLength(1);
});

test('mail that cannot be saved stays unread, the person is told, and it comes once the fault is gone', async () => {
  const { hook, send, unread, folder } = session();
  writeFileSync(join(folder, 'hand-overs'), '');
  await send('patient');
  const wait = hook('wait');
  await eventually(async () => expect((await hook('prompt')).stdout).toContain('could not deliver mail'));
  expect(await unread()).toHaveLength(1);
  rmSync(join(folder, 'hand-overs'));
  expect(await wait).toMatchObject({ code: 2, stderr: expect.stringContaining('patient') });
});

test('a waiter ends with its session, and with its team, which it does not bring back', async () => {
  const { hook, lead, waiting } = session();
  const wait = hook('wait');
  await waiting(wait);
  lead.kill('SIGKILL');
  expect(await wait).toEqual(NOTHING);

  const other = session();
  const otherWait = other.hook('wait');
  await other.waiting(otherWait);
  rmSync(other.folder, { recursive: true, maxRetries: 5 });
  expect(await otherWait).toEqual(NOTHING);
  expect(existsSync(other.folder)).toBe(false);
});

test('bad arguments and bad input fail with a code that blocks nothing', async () => {
  const { hook } = session();
  expect(await hook('other')).toMatchObject({ code: 1, stderr: expect.stringContaining('connect') });
  expect(await hook('prompt', { input: '{' })).toMatchObject({ code: 1, stdout: '' });
});

test("one sender's message is not acked with another's of the same id, nor a repeated request with its first copy", async () => {
  const { hook, unread, folder } = session();
  const entry = (from, text, msg_id) => ({ from, text, msg_id, timestamp: new Date().toISOString(), read: false });
  const request = entry('a', JSON.stringify(build.permissionRequest({ from: 'a', toolName: 'Bash' })), 'request');
  const entries = [request, request, entry('a', 'a'.repeat(30_000), 'same'), entry('b', 'b'.repeat(30_000), 'same')];
  mkdirSync(join(folder, 'inboxes'));
  writeFileSync(join(folder, 'inboxes', 'team-lead.json'), JSON.stringify(entries));
  for (const from of ['a', 'b'])
    expect((await hook('wait')).stderr).toContain(`<teammate-mail from="${from}">\n${from}${from}`);
  expect((await unread()).map(({ id }) => id)).toEqual(['request', 'request']);
});
