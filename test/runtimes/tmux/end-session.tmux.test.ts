import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { identityOfProcess } from '../../../src/platform/identity/process-identity.js';
import { endSession, startSession } from '../../../src/runtimes/tmux/tmux-session.js';
import { eventually, isRunning } from '../../agents/support/team.js';
import { scratchFolder } from '../../support/scratch.js';

const system = vi.hoisted(() => ({ hasProc: true }));
vi.mock('node:fs', async (original) => {
  const fs = await original();
  const readFileSync = (path, ...rest) =>
    fs.readFileSync(!system.hasProc && String(path).startsWith('/proc/') ? '' : path, ...rest);
  return { ...fs, readFileSync };
});

const withoutStart = (identity) => ({ ...identity, procStart: undefined });

function startBystander() {
  const child = spawn('sleep', ['600'], { stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  return withoutStart(identityOfProcess(child.pid));
}

/** A session whose process has a child that outlasts the terminal, and which no variable marks. */
async function startTeammate() {
  const cwd = scratchFolder();
  const args = ['-c', 'env -i setsid sleep 600 & echo $! >child; wait'];
  const session = await startSession({ command: 'sh', args, cwd, env: { PATH: process.env.PATH, HOME: cwd } }, 'alice');
  onTestFinished(() => {
    system.hasProc = true;
    return endSession(session);
  });
  await eventually(() => expect(readFileSync(join(cwd, 'child'), 'utf8')).toMatch(/\d\n/));
  const { process: root, tmux } = session;
  const record = { process: withoutStart(root), tmux: { ...tmux, server: withoutStart(tmux.server) } };
  return { record, pids: [root.pid, tmux.server.pid, Number(readFileSync(join(cwd, 'child'), 'utf8'))] };
}

test('a process that only has the recorded id gets no signal, and the error says so', async () => {
  const [root, server] = [startBystander(), startBystander()];
  const socket = join(scratchFolder(), 'agent-teams-tmux-gone', 'socket');
  await expect(endSession({ process: root, tmux: { socket, server } })).rejects.toThrow(`${root.pid} got no signal`);
  expect([isRunning(root.pid), isRunning(server.pid)]).toEqual([true, true]);
});

test("a live server does not vouch for a process that is not its pane's", async () => {
  const { record } = await startTeammate();
  const bystander = startBystander();
  await expect(endSession({ ...record, process: bystander })).rejects.toThrow('got no signal');
  expect(isRunning(bystander.pid)).toBe(true);
});

test.each([true, false])(
  'a teammate with no start time is ended through its server, with /proc %s',
  async (hasProc) => {
    const { record, pids } = await startTeammate();
    system.hasProc = hasProc;
    await endSession(record);
    expect(pids.filter(isRunning)).toEqual([]);
    if (hasProc) expect(existsSync(dirname(record.tmux.socket))).toBe(false);
  },
);
