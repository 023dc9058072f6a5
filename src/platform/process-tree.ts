import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import type { ProcessIdentity } from '../protocol/team-config.js';
import { sleep, systemClock } from '../util/clock.js';
import { identityOfProcess, livenessOf } from './process-identity.js';

export const run = promisify(execFile);

const EXIT_POLL_MS = 25;
const TERM_GRACE_MS = 5000;

const alive = (processes: ProcessIdentity[]) => processes.filter((identity) => livenessOf(identity) === 'alive');

/** Waits up to `ms` for processes to exit, and gives those that have not. */
export async function waitForExit(processes: ProcessIdentity[], ms: number): Promise<ProcessIdentity[]> {
  const deadline = systemClock.elapsed() + ms;
  let left = alive(processes);
  while (left.length > 0 && systemClock.elapsed() < deadline) {
    await sleep(systemClock, EXIT_POLL_MS);
    left = alive(left);
  }
  return left;
}

/** A live process and all that it started. Claude Code runs commands in groups of their own, so its group is not enough. */
export async function processTreeOf(root: ProcessIdentity): Promise<ProcessIdentity[]> {
  if (livenessOf(root) !== 'alive') return [];
  // Without `ps`, the children are left to the process's own handling of SIGTERM.
  const { stdout } = await run('ps', ['-A', '-o', 'pid=', '-o', 'ppid=']).catch(() => ({ stdout: '' }));
  const rows = stdout.split('\n').map((line) => line.trim().split(/\s+/).map(Number));
  const pids = new Set([root.pid]);
  for (const parent of pids) for (const [pid, ppid] of rows) if (pid && ppid === parent) pids.add(pid);
  return [root, ...[...pids].slice(1).map(identityOfProcess)];
}

/** The processes that inherited a variable, which finds those whose parent has ended. Only Linux can tell. */
export async function processesWithVariable(variable: string, value: string): Promise<ProcessIdentity[]> {
  const found = [];
  for (const pid of (await readdir('/proc').catch(() => [])).map(Number)) {
    if (!pid || pid === process.pid) continue;
    const environment = await readFile(`/proc/${pid}/environ`, 'utf8').catch(() => '');
    if (environment.split('\0').includes(`${variable}=${value}`)) found.push(identityOfProcess(pid));
  }
  return found;
}

/** Ends processes, politely at first. One whose id has passed to a stranger is left alone. */
export async function endProcesses(processes: ProcessIdentity[]): Promise<void> {
  let left = alive(processes);
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    for (const { pid } of left) {
      try {
        process.kill(pid, signal);
      } catch {
        // It has just exited.
      }
    }
    left = await waitForExit(left, TERM_GRACE_MS);
  }
}
