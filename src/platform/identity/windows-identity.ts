// Windows soon gives a dead process's id to another, and is slow to say when a process started. So a process records its
// own start, and holds a file open as a sign of life. The system is asked only if the id is in use and that sign is missing.
import { execFileSync } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';
import { tmpdir, uptime } from 'node:os';
import { join } from 'node:path';
import { errnoOf } from '../../errors.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { systemClock } from '../../util/async/clock.js';
import { CLOCK_CORRECTION_MS, startedAfterClaim, type RecordedProcess } from './recorded-process.js';
import { listCommand, processesIn, startOf, type WindowsProcess } from '../windows-system.js';

// PowerShell can be asked while a lock is held, and that lock must not grow stale meanwhile.
const ANSWER_MS = 5000;
const RELIST_MS = 60_000;
// The system and the process read the time of day with different precision.
const PRECISION_MS = 100;
// libuv's flags for Windows, for which Node has no names.
const DELETE_ON_CLOSE = 0x40;
const SHARE_NOTHING = 0x10000000;

const reused = new BoundedMap<string, true>(1000);
let listing: { at: number; rows: WindowsProcess[] } | undefined;
let holdsSignOfLife = false;

// A test's fake timers replace the global `performance`, and not this one.
const ownStart = () => Math.round(process.getBuiltinModule('node:perf_hooks').performance.timeOrigin);
const signOfLife = (pid: number, startTime: number) => join(tmpdir(), `agent-teams-process-${pid}-${startTime}`);

/** When this process started, for a record of it. Windows removes the sign of life however the process ends. */
export function ownStartOnWindows(): number {
  const startTime = ownStart();
  // Other runtimes may ignore the flags, and would leave the file behind.
  if (holdsSignOfLife || process.versions.bun || process.versions.deno) return startTime;
  try {
    openSync(
      signOfLife(process.pid, startTime),
      constants.O_RDWR | constants.O_CREAT | DELETE_ON_CLOSE | SHARE_NOTHING,
    );
    holdsSignOfLife = true;
  } catch {
    // Another thread holds it, or the folder cannot be written. In that case others ask the system.
  }
  return startTime;
}

function showsLife(pid: number, startTime: number): boolean {
  if (pid === process.pid && startTime === ownStart()) return true;
  try {
    // A live process lets no one open its file, so a file that opens was left by a power failure.
    closeSync(openSync(signOfLife(pid, startTime), 'r'));
    return false;
  } catch (error) {
    return errnoOf(error) === 'EBUSY';
  }
}

function recentProcesses(): WindowsProcess[] {
  if (listing && systemClock.elapsed() - listing.at < RELIST_MS) return listing.rows;
  let rows: WindowsProcess[] = [];
  try {
    const options = { encoding: 'utf8', timeout: ANSWER_MS, stdio: 'pipe', windowsHide: true } as const;
    rows = processesIn(execFileSync(...listCommand(), options));
  } catch {
    // A policy can forbid PowerShell. Then no id is known to be reused.
  }
  listing = { at: systemClock.elapsed(), rows };
  return rows;
}

/** Whether a listed process is the one that recorded its own start. A clock that was set back must not make a match. */
export function startMatches({ startTime }: RecordedProcess, listedStart: number): boolean {
  if (typeof startTime !== 'number') return false;
  return listedStart <= startTime + PRECISION_MS && listedStart >= startTime - CLOCK_CORRECTION_MS;
}

/**
 * Whether an id that is in use is known to belong to another process by now. Claude Code and 0.1.0 give no sign of
 * life, and a hook must not wait for PowerShell each time. So their records are doubted only with a reason: they are
 * older than the last boot, or the id's holder `isProtected` from this process, as a service is.
 */
export function isPidReusedOnWindows(record: RecordedProcess, isProtected: boolean): boolean {
  const { pid, startTime, claimedAt } = record;
  const hasStart = typeof startTime === 'number';
  const key = `${pid} ${hasStart ? startTime : claimedAt}`;
  if (reused.get(key)) return true;
  const isInDoubt = hasStart
    ? !showsLife(pid, startTime)
    : claimedAt !== undefined && (isProtected || claimedAt < systemClock.now() - uptime() * 1000);
  const row = isInDoubt ? recentProcesses().find((each) => each.pid === pid) : undefined;
  if (!row) return false;
  const isYounger = hasStart ? startOf(row) > startTime + PRECISION_MS : startedAfterClaim(record, startOf(row));
  return isYounger && reused.set(key, true);
}
