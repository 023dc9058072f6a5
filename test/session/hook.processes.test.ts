import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  statSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { build, doctor, InboxClient, Teammate, TeamStore } from '../../src/index.js';
import { identityOfProcess } from '../../src/platform/identity/process-identity.js';
import { processesWithVariable } from '../../src/platform/processes/process-tree.js';
import { sessionHooks } from '../../src/session/records/session-hooks.js';
import { readSessionHook } from '../../src/session/records/settings-file.js';
import { internalsOf } from '../../src/teams/store-internals.js';
import { scratchFolder } from '../support/scratch.js';

const dist = fileURLToPath(new URL('../../dist', import.meta.url));
const NOTHING = { code: 0, stdout: '', stderr: '' };
const eventually = (check) => vi.waitFor(check, { timeout: 60_000 });

function started(args, options?) {
  const child = spawn(process.execPath, args, options);
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

/**
 * A session's team as Claude Code makes it, led by a process that does nothing. Without `copies`, that process also
 * holds the copier's place, so that no file changes behind a test's back.
 */
function session({ root = scratchFolder(), team = 'session-0123abcd', cwd = '/project', copies = false } = {}) {
  // This runs once the lead is killed, and keeps the root until the copier has stopped writing to it.
  if (copies) onTestFinished(() => expect.poll(() => processesWithVariable('CLAUDE_CONFIG_DIR', root)).toEqual([]));
  const lead = started(['-e', 'setInterval(() => {}, 1000)']);
  const folder = join(root, 'teams', team);
  mkdirSync(folder, { recursive: true });
  const members = [{ name: 'team-lead', agentId: `team-lead@${team}`, backendType: 'in-process', cwd }];
  const config = { name: team, leadProcess: identityOfProcess(lead.pid), members };
  writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  utimesSync(join(folder, 'config.json'), 1, 1);
  const record = { v: 1, session: config.leadProcess, copier: config.leadProcess };
  if (!copies) writeFileSync(join(folder, 'connection.json'), JSON.stringify(record));
  const store = new TeamStore({ root, onWarning: () => {} });
  const bot = new InboxClient({ store, team, name: 'bot' });
  const kept = join(root, 'agent-teams-sdk', 'mail', `${team}-${lead.pid}`);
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
    ...{ lead, root, folder, hook, store, team, kept },
    keptTexts: () =>
      readdirSync(kept, { recursive: true })
        .filter((name) => name.endsWith('.txt'))
        .map((name) => readFileSync(join(kept, name), 'utf8')),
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

test("lone messages come at once, and a stream is gathered, so that Claude Code's wakings last", async () => {
  const { hook, send, kept } = session();
  for (const message of ['first', 'second', 'third']) {
    await send(message);
    expect(await hook('wait')).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
  await send('fourth');
  await send('fifth');
  expect((await hook('wait')).stderr).toMatch(/fourth[^]*fifth/);
  const times = readdirSync(kept)
    .sort()
    .map((name) => parseInt(name, 10));
  // A timer can fire a little early by the wall clock.
  expect(times[3] - times[0]).toBeGreaterThan(4990);
});

test('a hand-over that cannot be written to the session is repeated once, ahead of later mail', async () => {
  const { hook, send, waiting } = session();
  const deaf = hook('wait');
  deaf.catch(() => {});
  await waiting(deaf);
  deaf.child.stderr.destroy();
  const exited = once(deaf.child, 'exit');
  await send('first');
  expect((await exited)[0]).toBe(1);
  await send('second');
  for (const mail of ['first', 'second']) expect((await hook('wait')).stderr.match(/first|second/g)).toEqual([mail]);
});

test("mail that no prompt held outlives the team, and the project's next session tells of it once", async () => {
  const { hook, send, lead, root, folder, store, team, kept, keptTexts, unread } = session({ copies: true });
  await hook('start');
  await send('was-seen');
  await hook('prompt', { input: JSON.stringify({ prompt: `Feedback: ${(await hook('wait')).stderr}\n` }) });
  await send('handed-over');
  await hook('wait');
  await send('still-unread');
  const bot = new Teammate({
    store,
    team,
    name: 'lint',
    claim: () => true,
    onTask: () => `${'x'.repeat(9000)} long-end`,
  });
  await bot.start();
  await bot.tasks.create({ subject: 'Lint' });
  await eventually(async () => expect(await unread()).toHaveLength(2));
  await bot.close();
  await eventually(() => expect(keptTexts().join()).toContain('holds all of them'));
  rmSync(folder, { recursive: true });
  lead.kill();
  await once(lead, 'exit');

  expect((await session({ root, team: 'session-1', cwd: '/project-b' }).hook('start')).stdout).toBe('');
  const next = session({ root, team: 'session-2' });
  expect(JSON.parse((await next.hook('start')).stdout).systemMessage).toContain(`may not have seen. It is in ${kept}`);
  expect((await next.hook('start')).stdout).toBe('');
  const found = keptTexts()
    .join()
    .match(/was-seen|handed-over|still-unread|long-end/g);
  expect(found.sort()).toEqual(['handed-over', 'long-end', 'still-unread']);
});

test('a session that is connected after its start keeps a copy of its unread mail too', async () => {
  const { hook, send, kept, keptTexts } = session({ copies: true });
  void hook('wait');
  await eventually(() => expect(existsSync(kept)).toBe(true));
  await send('green', { wake: false });
  await eventually(() => expect(keptTexts()).toEqual([expect.stringContaining('green')]));
});

test('a session whose mail all came leaves nothing, and no news', async () => {
  const { hook, send, lead, root, kept } = session();
  await send('<summary>was-seen');
  const prompt = (await hook('wait')).stderr.replace('<summary>', '<\\summary>');
  await hook('prompt', { input: JSON.stringify({ prompt }) });
  lead.kill();
  await once(lead, 'exit');
  expect(await session({ root, team: 'session-2' }).hook('start')).toEqual(NOTHING);
  expect(existsSync(kept)).toBe(false);
});

test('the copies of a private inbox are private', async () => {
  const { hook, send, folder, kept } = session();
  await send('x'.repeat(50_000));
  chmodSync(join(folder, 'inboxes', 'team-lead.json'), 0o600);
  await hook('wait');
  const modesIn = (path) => readdirSync(path).map((name) => statSync(join(path, name)).mode & 0o777);
  expect([kept, join(folder, 'unshown')].flatMap(modesIn)).toEqual([0o600, 0o600, 0o600, 0o600]);
});

test('doctor finds mail that waits in the inbox or in Claude Code, until a prompt takes it', async () => {
  const { hook, send, store } = session();
  async function faultsLater() {
    const later = vi.spyOn(internalsOf(store).storage.clock, 'now').mockImplementation(() => Date.now() + 20_000);
    const findings = await doctor({ store }).finally(() => later.mockRestore());
    return findings.filter(({ severity }) => severity === 'fault').map(({ code }) => code);
  }
  await hook('start');
  await send('hello');
  expect(await faultsLater()).toEqual(['LEAD_NOT_LISTENING']);
  await hook('wait');
  expect(await faultsLater()).toEqual(['LEAD_NOT_LISTENING']);
  await hook('prompt');
  expect(await faultsLater()).toEqual([]);
});

test('of several hooks that start at once, one hands the mail over and saves it, and one shows it', async () => {
  const { hook, send, unread, keptTexts } = session();
  await send('hello');
  const waits = [hook('wait'), hook('wait'), hook('wait')];
  const woke = await Promise.any(waits.map(async (wait) => ((await wait).code === 2 ? wait : Promise.reject())));
  for (const { child } of waits) child.kill();
  expect((await Promise.all(waits)).filter(({ stderr }) => stderr !== '')).toEqual([woke]);
  expect(woke.stderr).toContain('<teammate-mail from="bot">\nhello\n');
  expect(await unread()).toEqual([]);
  expect(keptTexts()).toEqual([woke.stderr]);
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

test('a hook with nothing to do does not load the library, and takes no mail', async () => {
  const { hook, send, unread, waiting } = session();
  const from = join(scratchFolder(), 'dist');
  cpSync(dist, from, { recursive: true });
  writeFileSync(join(from, 'package.json'), '{"type":"module"}');
  const chunk = readdirSync(join(from, 'session')).find((name) => name.startsWith('wait-for-mail'));
  rmSync(join(from, 'session', chunk));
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
  const { hook, send, unread, root } = session();
  writeFileSync(join(root, 'agent-teams-sdk'), '');
  await send('patient');
  const wait = hook('wait');
  await eventually(async () => expect((await hook('prompt')).stdout).toContain('could not deliver mail'));
  expect(await unread()).toHaveLength(1);
  rmSync(join(root, 'agent-teams-sdk'));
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

const inTurn = (prompt_id, hook_event_name = 'UserPromptSubmit') => ({
  input: JSON.stringify({ prompt_id, hook_event_name }),
});

test('quiet mail wakes no one, and comes once and in order with the next prompt or waking', async () => {
  const { hook, send, waiting, unread, kept } = session();
  const parts = [1, 2, 3].map((part) => `part-${part} ${'text '.repeat(800)}`);
  for (const part of parts) await send(part, { wake: false });
  const waiter = hook('wait');
  await waiting(waiter);
  const { systemMessage, hookSpecificOutput } = JSON.parse((await hook('prompt', inTurn('one'))).stdout);
  expect(systemMessage).toContain('Mail from bot: part-1');
  // The third part does not fit into what a hook may add to a prompt.
  expect(hookSpecificOutput.additionalContext.match(/part-\d/g)).toEqual(['part-1', 'part-2']);
  // A prompt that is typed during the turn could still be taken back.
  expect(await hook('prompt', inTurn('one'))).toEqual(NOTHING);
  await hook('wait', inTurn('one', 'Stop'));
  expect(readdirSync(kept)).toEqual(['session.json']);
  await send('part-4');
  expect((await waiter).stderr.match(/part-\d/g)).toEqual(['part-3', 'part-4']);
  expect(await unread()).toEqual([]);
});

test('of two hooks for one prompt only one adds quiet mail, and the next says where it is if no answer came', async () => {
  const { hook, send, waiting, keptTexts } = session();
  await waiting(hook('wait'));
  await send('green', { wake: false });
  const both = await Promise.all([hook('prompt', inTurn('one')), hook('prompt', inTurn('one'))]);
  expect(both.filter(({ stdout }) => stdout.includes('<teammate-mail'))).toHaveLength(1);
  const { systemMessage, hookSpecificOutput } = JSON.parse((await hook('prompt', inTurn('two'))).stdout);
  expect(hookSpecificOutput.additionalContext).toBe(systemMessage);
  expect(readFileSync(/It is in (.+)/.exec(systemMessage)[1], 'utf8')).toContain('\ngreen\n');
  expect((await hook('prompt', inTurn('three'))).stdout).toContain(systemMessage);
  await hook('wait', inTurn('three', 'PostToolBatch'));
  expect(await hook('prompt', inTurn('four'))).toEqual(NOTHING);
  expect(keptTexts()).toEqual([expect.stringContaining('green')]);
});

test('quiet mail is not forgotten if its hook never got it to Claude Code, though the turn is answered', async () => {
  const { hook, send, waiting } = session();
  await waiting(hook('wait'));
  await send('green', { wake: false });
  const deaf = hook('prompt', inTurn('one'));
  deaf.catch(() => {});
  deaf.child.stdout.destroy();
  await once(deaf.child, 'exit');
  await hook('wait', inTurn('one', 'Stop'));
  const { systemMessage } = JSON.parse((await hook('prompt', inTurn('two'))).stdout);
  expect(readFileSync(/It is in (.+)/.exec(systemMessage)[1], 'utf8')).toContain('\ngreen\n');
});

test('a prompt does not wait out the lock of a killed writer, and its quiet mail comes with the next', async () => {
  const { hook, send, folder } = session();
  await send('green', { wake: false });
  const lock = join(folder, 'inboxes', 'team-lead.json.lock');
  mkdirSync(lock);
  expect(await hook('prompt', inTurn('one'))).toEqual(NOTHING);
  rmSync(lock, { recursive: true });
  expect((await hook('prompt', inTurn('two'))).stdout).toContain('Mail from bot: green');
});

test('doctor and status find nothing wrong with quiet mail, however long it has waited', async () => {
  const { hook, send, waiting, folder, store, team } = session();
  await send('green', { wake: false });
  const path = join(folder, 'inboxes', 'team-lead.json');
  const [entry] = JSON.parse(readFileSync(path, 'utf8'));
  writeFileSync(path, JSON.stringify([{ ...entry, timestamp: '2020-01-01T00:00:00.000Z' }]));
  await waiting(hook('wait'));
  expect((await doctor({ store })).filter((finding) => finding.path === path)).toEqual([]);
  const [lead] = (await store.snapshot(team)).members;
  expect([lead.unread, lead.unreadSince]).toEqual([1, undefined]);
});
