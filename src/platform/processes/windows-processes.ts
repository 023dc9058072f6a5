// Windows has no sessions, hides a process's variables, and has no signal that a process can handle. So descendants are
// found by their parents' ids and their start times. `taskkill /T` is not used, since it would end processes that were
// never identified.
import type { ChildProcess } from 'node:child_process';
import { systemClock } from '../../util/async/clock.js';
import { startMatches } from '../identity/windows-identity.js';
import { listCommand, processesIn, startOf, type WindowsProcess } from '../windows-system.js';
import type { KnownProcess } from './known-process.js';
import { runProgram } from './run-program.js';

export const LIST_TIMEOUT_MS = 15_000;

/** The times between which an id was a child's. `until` is missing while the child runs. */
export interface ChildLife {
  from: number;
  until?: number;
}

const lives = new WeakMap<KnownProcess, ChildLife>();

/** Node holds a child's handle until it reports the exit, and until then Windows gives the id to no other process. */
export function rememberChild(known: KnownProcess, child: ChildProcess, spawnedAt: number): KnownProcess {
  const life: ChildLife = { from: spawnedAt };
  child.prependOnceListener('exit', () => (life.until = systemClock.now()));
  lives.set(known, life);
  return known;
}

export const lifeOf = (known: KnownProcess) => lives.get(known);

function isRunningChild(known: KnownProcess): boolean {
  const life = lives.get(known);
  return life !== undefined && life.until === undefined;
}

/** If PowerShell fails, nothing is listed, and only a running child can be identified. */
async function listProcesses(): Promise<WindowsProcess[]> {
  const options = { windowsHide: true, timeout: LIST_TIMEOUT_MS, maxBuffer: Infinity };
  return runProgram(...listCommand(), options).then(
    ({ stdout }) => processesIn(stdout),
    () => [],
  );
}

function rowOf(known: KnownProcess, rows: WindowsProcess[]): WindowsProcess | undefined {
  const row = rows.find(({ pid }) => pid === known.pid);
  // The listing takes a while, and a child's row is its own only if it still runs afterwards.
  return row && (isRunningChild(known) || row.psStart === known.psStart || startMatches(known, row)) ? row : undefined;
}

export async function isIdentifiedOnWindows(known: KnownProcess): Promise<boolean> {
  if (lives.has(known)) return isRunningChild(known);
  if (known.psStart === undefined && known.startTime === undefined) return false;
  return rowOf(known, await listProcesses()) !== undefined;
}

/** What a child that has exited had started: whatever names it as its parent, and began while the id was the child's. */
function orphansOf(known: KnownProcess, rows: WindowsProcess[]): WindowsProcess[] {
  const { from = Infinity, until = -Infinity } = lives.get(known) ?? {};
  return rows.filter((row) => row.parent === known.pid && from <= startOf(row) && startOf(row) <= until);
}

/** Those of `roots` that are identified, and then all their descendants, parents first. It takes one listing. */
export async function treesOnWindows(roots: KnownProcess[]): Promise<KnownProcess[]> {
  if (roots.length === 0) return [];
  const rows = await listProcesses();
  const identified = roots.filter((root) => isRunningChild(root) || rowOf(root, rows));
  const found = new Set(roots.flatMap((root) => rowOf(root, rows) ?? orphansOf(root, rows)));
  for (const { pid, psStart } of found) {
    // A process keeps the id of a parent that has exited, so one that is older than its "parent" is a stranger.
    for (const row of rows) if (row.parent === pid && BigInt(row.psStart) >= BigInt(psStart)) found.add(row);
  }
  const descendants = [...found].filter((row) => !identified.some(({ pid }) => pid === row.pid));
  return [...identified, ...descendants.map(({ pid, psStart }) => ({ pid, psStart }))];
}
