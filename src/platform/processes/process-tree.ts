import type { ChildProcess } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import type { ProcessIdentity } from '../../protocol/team-config.js';
import { sleep, systemClock } from '../../util/async/clock.js';
import { macIdentityOf } from '../identity/mac-identity.js';
import { identityOfProcess, livenessOf } from '../identity/process-identity.js';
import type { KnownProcess } from './known-process.js';
import { runProgram } from './run-program.js';
import { isIdentifiedOnWindows, rememberChild, treesOnWindows } from './windows-processes.js';

const EXIT_POLL_MS = 25;
const TERM_GRACE_MS = 5000;
const READS_AT_ONCE = 100;

export type { KnownProcess };

const stillAlive = (processes: KnownProcess[]) => processes.filter((identity) => livenessOf(identity) === 'alive');

async function psStartOf(pid: number): Promise<string | undefined> {
  const { stdout } = await runProgram('ps', ['-o', 'lstart=', '-p', String(pid)]).catch(() => ({ stdout: '' }));
  return stdout.trim() || undefined;
}

/** The identity of the process that has this id now. The caller must know that it is the process it means. */
export async function identify(pid: number): Promise<KnownProcess> {
  const identity = identityOfProcess(pid);
  return identity.procStart === undefined ? { ...identity, psStart: await psStartOf(pid) } : identity;
}

/**
 * The identity of a child that this process has just started. `spawnedAt` is the time just before that. On Windows only
 * the very object that it gives is identified.
 */
export async function identifyChild(child: ChildProcess, spawnedAt: number): Promise<KnownProcess> {
  const pid = Number(child.pid);
  return process.platform === 'win32' ? rememberChild(identityOfProcess(pid), child, spawnedAt) : identify(pid);
}

/** Whether a start time proves that the id still belongs to this process. An id alone can be anyone's by now. */
export async function isIdentified(known: KnownProcess): Promise<boolean> {
  if (livenessOf(known) !== 'alive') return false;
  if (process.platform === 'win32') return isIdentifiedOnWindows(known);
  if (process.platform === 'darwin' && known.startTime) return known.startTime === macIdentityOf(known.pid).startTime;
  if (known.procStart !== undefined) return known.procStart === identityOfProcess(known.pid).procStart;
  return known.psStart !== undefined && known.psStart === (await psStartOf(known.pid));
}

/** Waits up to `ms` for processes to exit, and gives those that have not. */
export async function waitForExit(processes: KnownProcess[], ms: number): Promise<KnownProcess[]> {
  const deadline = systemClock.elapsed() + ms;
  let left = stillAlive(processes);
  while (left.length > 0 && systemClock.elapsed() < deadline) {
    await sleep(systemClock, EXIT_POLL_MS);
    left = stillAlive(left);
  }
  return left;
}

/**
 * An identified process and all its descendants. Claude Code runs each command in a process group of its own, so a signal to
 * Claude Code's group would miss those commands. On Windows, a child that has exited still leads to what it started.
 */
export async function processTreeOf(root: KnownProcess): Promise<KnownProcess[]> {
  if (process.platform === 'win32') return livenessOf(root) === 'unknown' ? [] : treesOnWindows([root]);
  if (!(await isIdentified(root))) return [];
  // Without `ps`, the children are left to the process's own handling of SIGTERM.
  const { stdout } = await runProgram('ps', ['-A', '-o', 'pid=', '-o', 'ppid=']).catch(() => ({ stdout: '' }));
  const rows = stdout.split('\n').map((line) => line.trim().split(/\s+/).map(Number));
  const pids = new Set([root.pid]);
  for (const parent of pids) for (const [pid, ppid] of rows) if (pid && ppid === parent) pids.add(pid);
  return [root, ...(await Promise.all([...pids].slice(1).map(identify)))];
}

/**
 * The processes whose environment holds a variable with this value. This finds descendants whose parent has ended. It
 * needs /proc, so it finds nothing outside Linux.
 */
export async function processesWithVariable(variable: string, value: string): Promise<ProcessIdentity[]> {
  const pids = (await readdir('/proc').catch(() => [])).map(Number).filter((pid) => pid && pid !== process.pid);
  const found: ProcessIdentity[] = [];
  const check = async (pid: number) => {
    const environment = await readFile(`/proc/${pid}/environ`, 'utf8').catch(() => '');
    if (environment.split('\0').includes(`${variable}=${value}`)) found.push(identityOfProcess(pid));
  };
  // One read takes several turns of the event loop, so reading one at a time would take minutes in a busy program.
  while (pids.length > 0) await Promise.all(pids.splice(0, READS_AT_ONCE).map(check));
  return found;
}

function trySignal({ pid }: KnownProcess, signal: string): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    // The process has just exited, or it belongs to another user.
    return false;
  }
}

/** Ends processes with SIGTERM, and then with SIGKILL. A process that cannot be identified gets no signal. */
export async function endProcesses(processes: KnownProcess[], graceMs = TERM_GRACE_MS): Promise<void> {
  if (process.platform === 'win32') {
    // Any signal ends a process at once there, and what it has started since it was found could not be found later.
    // A descendant is known only from the listing, since Node can hold no handle to it.
    const ended = (await treesOnWindows(stillAlive(processes))).filter((known) => trySignal(known, 'SIGKILL'));
    await waitForExit(ended, graceMs);
    return;
  }
  let left = processes;
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    const signalled = [];
    for (const known of left) if ((await isIdentified(known)) && trySignal(known, signal)) signalled.push(known);
    left = await waitForExit(signalled, graceMs);
  }
}
