import { sleep, systemClock } from '../../util/async/clock.js';
import { livenessOf } from '../identity/process-identity.js';
import { isIdentified, isSameProcess, type KnownProcess } from './known-process.js';
import { processesOf, type Family } from './process-tree.js';

const EXIT_POLL_MS = 25;
/** How long a process has between SIGTERM and SIGKILL. */
const GRACE_MS = 5000;
const FAMILY_GRACE_MS = 2000;
// A process can start others while it ends, so the search is repeated, but not for ever.
const MOST_ROUNDS = 10;

const stillAlive = (processes: KnownProcess[]) => processes.filter((known) => livenessOf(known) === 'alive');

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

function trySignal({ pid }: KnownProcess, signal: string): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    // The process has just exited, or it belongs to another user.
    return false;
  }
}

/** Ends processes with SIGTERM, and then with SIGKILL. A process that cannot be identified gets no signal. */
export async function endProcesses(processes: KnownProcess[], graceMs = GRACE_MS): Promise<void> {
  let left = stillAlive(processes);
  if (process.platform === 'win32' && left.length > 0) {
    // Any signal ends a process at once there, and its newest children could not be found afterwards. `taskkill /T`
    // would end processes that were never identified.
    const ended = (await processesOf({ roots: left })).filter((known) => trySignal(known, 'SIGKILL'));
    await waitForExit(ended, graceMs);
    return;
  }
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    const signalled = [];
    for (const known of left) if ((await isIdentified(known)) && trySignal(known, signal)) signalled.push(known);
    left = await waitForExit(signalled, graceMs);
  }
}

/** Ends a family's processes, except for those that are `spared`. */
export async function endFamily(family: Family, spared: KnownProcess[] = []): Promise<void> {
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const left = (await processesOf(family)).filter((each) => !spared.some((other) => isSameProcess(each, other)));
    if (left.length === 0) return;
    await endProcesses(left, FAMILY_GRACE_MS);
  }
}
