import { readdir, readFile } from 'node:fs/promises';
import type { ProcessIdentity } from '../protocol/team-config.js';
import { sleep, systemClock } from '../util/clock.js';
import { identityOfProcess, livenessOf } from './process-identity.js';
import { runProgram } from './run-program.js';

const EXIT_POLL_MS = 25;
const TERM_GRACE_MS = 5000;

const stillAlive = (processes: ProcessIdentity[]) => processes.filter((identity) => livenessOf(identity) === 'alive');

/** Waits up to `ms` for processes to exit, and gives those that have not. */
export async function waitForExit(processes: ProcessIdentity[], ms: number): Promise<ProcessIdentity[]> {
  const deadline = systemClock.elapsed() + ms;
  let left = stillAlive(processes);
  while (left.length > 0 && systemClock.elapsed() < deadline) {
    await sleep(systemClock, EXIT_POLL_MS);
    left = stillAlive(left);
  }
  return left;
}

/**
 * A live process and all its descendants. Claude Code runs each command in a process group of its own, so a signal to
 * Claude Code's group would miss those commands.
 */
export async function processTreeOf(root: ProcessIdentity): Promise<ProcessIdentity[]> {
  if (livenessOf(root) !== 'alive') return [];
  // Without `ps`, the children are left to the process's own handling of SIGTERM.
  const { stdout } = await runProgram('ps', ['-A', '-o', 'pid=', '-o', 'ppid=']).catch(() => ({ stdout: '' }));
  const rows = stdout.split('\n').map((line) => line.trim().split(/\s+/).map(Number));
  const pids = new Set([root.pid]);
  for (const parent of pids) for (const [pid, ppid] of rows) if (pid && ppid === parent) pids.add(pid);
  return [root, ...[...pids].slice(1).map(identityOfProcess)];
}

/**
 * The processes whose environment holds a variable with this value. This finds descendants whose parent has ended. It
 * needs /proc, so it finds nothing outside Linux.
 */
export async function processesWithVariable(variable: string, value: string): Promise<ProcessIdentity[]> {
  const found = [];
  for (const pid of (await readdir('/proc').catch(() => [])).map(Number)) {
    if (!pid || pid === process.pid) continue;
    const environment = await readFile(`/proc/${pid}/environ`, 'utf8').catch(() => '');
    if (environment.split('\0').includes(`${variable}=${value}`)) found.push(identityOfProcess(pid));
  }
  return found;
}

/** Ends processes with SIGTERM, and then with SIGKILL. An id that now belongs to another process gets no signal. */
export async function endProcesses(processes: ProcessIdentity[]): Promise<void> {
  let left = stillAlive(processes);
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    for (const { pid } of left) {
      try {
        process.kill(pid, signal);
      } catch {
        // The process has just exited.
      }
    }
    left = await waitForExit(left, TERM_GRACE_MS);
  }
}
