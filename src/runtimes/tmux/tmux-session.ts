import { rm, rmdir, stat } from 'node:fs/promises';
import { devNull } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { messageOf, TeamsError } from '../../errors.js';
import { checkMayStartPrograms, findProgram } from '../../platform/find-program.js';
import { identityOfProcess, livenessOf } from '../../platform/identity/process-identity.js';
import { endProcesses, waitForExit } from '../../platform/processes/end-processes.js';
import { identify, isIdentified } from '../../platform/processes/known-process.js';
import { processesWithVariable, processTreeOf } from '../../platform/processes/process-tree.js';
import { runProgram } from '../../platform/processes/run-program.js';
import { shellWord } from '../../platform/shell-quote.js';
import { makeSocketFolder } from '../../platform/socket-folder.js';
import type { ProcessIdentity } from '../../protocol/team-config.js';
import { quote } from '../../util/text.js';
import type { LaunchCommand } from '../claude/launch-command.js';

const FOLDER_PREFIX = 'agent-teams-tmux-';
const SHOWN_LINES = 40;
const SERVER_ANSWER_MS = 5000;
// Every process of a session inherits this variable. Its value is the socket's path, which no other session has.
const SESSION_VARIABLE = 'AGENT_TEAMS_TERMINAL';

/** One process in a tmux server of its own. A shared server would hand the first teammate's environment to the rest. */
export interface TmuxSession {
  process: ProcessIdentity;
  tmux: { socket: string; server: ProcessIdentity };
}

// tmux reads a final ";" as the end of a command.
const escapeForTmux = (word: string) => word.replace(/;$/, '\\;');

/** Checks that tmux, the command and its working directory exist, and gives the absolute paths of the two programs. */
export async function findPrograms({ command, env, cwd }: LaunchCommand): Promise<{ tmux: string; program: string }> {
  checkMayStartPrograms();
  const tmux = findProgram('tmux', process.env.PATH);
  const program = findProgram(command, env.PATH);
  const missing = (problem: string, hint?: string) => new TeamsError('SPAWN_FAILED', problem, { hint });
  if (!tmux) {
    const headless = "pass `runtime: headlessClaude()` from 'agent-teams-sdk/runtimes', which needs no terminal";
    throw missing(
      'tmux is not on PATH.',
      `Install it, or run launchCommand() in a terminal of your own, or ${headless}.`,
    );
  }
  if (!program)
    throw missing(`Found no program ${quote(command)}.`, 'Install Claude Code, or pass its path as `executable`.');
  if (!(await stat(cwd).catch(() => undefined))?.isDirectory()) throw missing(`The cwd ${quote(cwd)} is not a folder.`);
  return { tmux, program };
}

export async function startSession(launch: LaunchCommand, name: string): Promise<TmuxSession & { paneId: string }> {
  const { tmux, program } = await findPrograms(launch);
  const socket = join(await makeSocketFolder(FOLDER_PREFIX), 'socket');
  // The environment and the folder reach the pane by inheritance, and with several words tmux uses no shell.
  const { TMUX, TMUX_PANE, ...env } = launch.env;
  const words = [
    ...['-u', '-S', socket, '-f', devNull, 'start-server', ';'],
    // This option keeps the screen of a process that has died, so that an error can quote it.
    ...['set-option', '-g', 'remain-on-exit', 'on', ';'],
    ...['new-session', '-d', '-s', name, '-x', '200', '-y', '50', '-P', '-F', '#{pane_id} #{pane_pid} #{pid}'],
    ...[program, ...launch.args].map(escapeForTmux),
  ];
  try {
    const { stdout, stderr } = await runProgram(tmux, words, {
      env: { ...env, [SESSION_VARIABLE]: socket },
      cwd: launch.cwd,
    });
    const [, paneId, pid, server] = /^(%\d+) (\d+) (\d+)$/m.exec(stdout) ?? [];
    if (!paneId) throw new Error(stderr);
    return {
      paneId,
      process: identityOfProcess(Number(pid)),
      tmux: { socket, server: identityOfProcess(Number(server)) },
    };
  } catch (cause) {
    await runProgram(tmux, ['-S', socket, 'kill-server']).catch(() => null);
    await rm(dirname(socket), { recursive: true, force: true });
    const reason = cause instanceof Error && 'stderr' in cause && cause.stderr ? cause.stderr : cause;
    throw new TeamsError('SPAWN_FAILED', `tmux could not start ${quote(name)}: ${messageOf(reason).trim()}`, { cause });
  }
}

/** The last lines that the session's terminal shows, as plain text. */
export async function readScreen({ tmux: { socket } }: TmuxSession): Promise<string> {
  const capture = runProgram('tmux', ['-u', '-S', socket, 'capture-pane', '-p', '-J', '-S', '-200']);
  const { stdout } = await capture.catch(() => ({ stdout: '' }));
  const lines = stdout.split('\n').map((line) => line.trimEnd());
  return lines.filter(Boolean).slice(-SHOWN_LINES).join('\n') || '(nothing)';
}

export function attachCommand({ tmux: { socket } }: TmuxSession): string {
  return `tmux -S ${shellWord(socket)} attach`;
}

/** The path of a socket comes from the roster, so it is used only if it has the form that `startSession` gives it. */
const isPrivateSocket = (socket: string) => basename(dirname(socket)).startsWith(FOLDER_PREFIX);

/** Runs a command in a session's private server, and gives its output, which is empty if the server does not answer. */
async function askServer(socket: string, ...words: string[]): Promise<string> {
  if (!isPrivateSocket(socket)) return '';
  const answer = runProgram('tmux', ['-S', socket, ...words], { timeout: SERVER_ANSWER_MS });
  return (await answer.catch(() => ({ stdout: '' }))).stdout;
}

/**
 * Identifies a session whose record has no start times, as on macOS. Its private server can vouch for the two ids: for
 * its own, and for that of the pane's process, which is its child. An id that it does not confirm stays unidentified.
 */
async function identifyThroughServer(session: TmuxSession): Promise<TmuxSession> {
  const {
    process: root,
    tmux: { socket, server },
  } = session;
  if (livenessOf(server) !== 'alive' || (root.procStart !== undefined && (await isIdentified(server)))) return session;
  const panes = (await askServer(socket, 'list-panes', '-a', '-F', '#{pid} #{pane_pid} #{pane_dead}')).split('\n');
  if (!panes.some((pane) => pane.startsWith(`${server.pid} `))) return session;
  return {
    process: panes.includes(`${server.pid} ${root.pid} 0`) ? await identify(root.pid) : root,
    tmux: { socket, server: await identify(server.pid) },
  };
}

/**
 * Ends the process, all that it started, and its tmux server. The process first has `graceMs` to exit by itself. It
 * rejects if a process with that id still runs afterwards.
 */
export async function endSession(recorded: TmuxSession, graceMs = 0): Promise<void> {
  const {
    process: root,
    tmux: { socket, server },
  } = await identifyThroughServer(recorded);
  const tree = await processTreeOf(root);
  await waitForExit([root], graceMs);
  await endProcesses([...tree, ...(await processTreeOf(root))]);
  await endProcesses([server, ...(await processesWithVariable(SESSION_VARIABLE, socket))]);
  if (isPrivateSocket(socket) && livenessOf(server) === 'dead') {
    if ((await stat(socket).catch(() => undefined))?.isSocket()) await rm(socket, { force: true });
    await rmdir(dirname(socket)).catch(() => null);
  }
  if (livenessOf(root) !== 'alive') return;
  const problem = (await isIdentified(root))
    ? 'could not be ended: it belongs to another user, or does not react to SIGKILL'
    : 'got no signal, because nothing shows that it is still the teammate: no start time identifies it, and no tmux server confirms it';
  const hint = 'If it is the teammate, end it yourself. Otherwise remove the member from the team.';
  throw new TeamsError('IO_ERROR', `The process ${root.pid} ${problem}.`, { hint });
}
