// macOS has no /proc, and its host name changes with the network, so its own programs are asked instead.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import { systemClock } from '../../util/async/clock.js';
import { startedAfterClaim, type RecordedProcess } from './recorded-process.js';

const ANSWER_MS = 5000;
const RECHECK_MS = 5000;
const MOST_REMEMBERED = 1000;

let machine: { id: string | undefined } | undefined;
/** When this process last saw the machine under each of its names. */
const namesSeen = new Map<string, number>();
const reuseChecks = new Map<string, { at: number; isReused: boolean }>();
let ownStart: string | undefined;

function outputOf(program: string, args: string[]): string {
  try {
    // Every process must get the same text for the same time, whatever its language and time zone.
    const env = { LC_ALL: 'C', TZ: 'UTC' };
    return execFileSync(program, args, { env, encoding: 'utf8', timeout: ANSWER_MS, stdio: 'pipe' });
  } catch {
    // A sandbox can forbid the program, and `ps` fails for a process that has exited.
    return '';
  }
}

/** A digest of the hardware's id. The id itself stays out of files that people attach to bug reports. */
function thisMachine(): string | undefined {
  if (!machine) {
    const device = outputOf('/usr/sbin/ioreg', ['-rd1', '-c', 'IOPlatformExpertDevice']);
    const uuid = /"IOPlatformUUID" = "([^"]+)"/.exec(device)?.[1];
    machine = { id: uuid && createHash('sha256').update(`agent-teams ${uuid}`).digest('hex').slice(0, 32) };
  }
  return machine.id;
}

function startTimeOf(pid: number): string | undefined {
  const read = () => outputOf('/bin/ps', ['-o', 'lstart=', '-p', String(pid)]).trim() || undefined;
  return pid === process.pid ? (ownStart ??= read()) : read();
}

export function macIdentityOf(pid: number): Pick<RecordedProcess, 'machine' | 'startTime'> {
  return { machine: thisMachine(), startTime: startTimeOf(pid) };
}

export function isOnThisMac({ machine: recorded, pidSpace, claimedAt = Infinity }: RecordedProcess): boolean {
  const name = hostname();
  namesSeen.set(name, Date.now());
  if (typeof recorded === 'string' && thisMachine() !== undefined) return recorded === thisMachine();
  if (pidSpace === undefined || pidSpace === name) return true;
  // Claude Code and 0.1.0 record only the name. Another machine can have been given an earlier name since.
  return claimedAt <= (namesSeen.get(pidSpace) ?? -Infinity);
}

/** Whether the id is known to belong to another process by now. Liveness is asked often, so a "no" is kept for a while. */
export function isPidReusedOnMac(record: RecordedProcess): boolean {
  const { pid, startTime, claimedAt } = record;
  const hasStart = typeof startTime === 'string';
  if (!hasStart && claimedAt === undefined) return false;
  const key = `${pid} ${hasStart ? startTime : claimedAt}`;
  const at = systemClock.elapsed();
  const last = reuseChecks.get(key);
  if (last && (last.isReused || at - last.at < RECHECK_MS)) return last.isReused;
  const started = startTimeOf(pid);
  const isReused =
    started !== undefined &&
    (hasStart ? started !== startTime : startedAfterClaim(record, Date.parse(`${started} UTC`)));
  if (reuseChecks.size >= MOST_REMEMBERED) reuseChecks.clear();
  reuseChecks.set(key, { at, isReused });
  return isReused;
}
