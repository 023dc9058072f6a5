import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { errnoOf } from '../../errors.js';
import type { ProcessIdentity } from '../../protocol/team-config.js';
import { withoutEmpty } from '../../util/objects.js';
import { isOnThisMac, isPidReusedOnMac, macIdentityOf } from './mac-identity.js';
import type { RecordedProcess } from './recorded-process.js';
import { hasThreadEnded, thisThread } from './thread-identity.js';
import { isPidReusedOnWindows, ownStartOnWindows } from './windows-identity.js';

/** Whether a process runs. It is `unknown` if no process is recorded, or it is on another host or in another container. */
export type Liveness = 'alive' | 'dead' | 'unknown';

function fromProc<T>(read: () => T): T | undefined {
  // On Windows the path would lead to an ordinary folder of the current drive.
  if (process.platform === 'win32') return undefined;
  try {
    return read();
  } catch {
    // Only Linux has /proc.
    return undefined;
  }
}

/** Names the host and the process namespace, outside which a process id means nothing. */
function thisPidSpace(): string {
  const namespace = fromProc(() => readlinkSync('/proc/self/ns/pid'));
  return namespace === undefined ? hostname() : `${hostname()}#${namespace}`;
}

/** Names the running Linux kernel. `/etc/machine-id` would outlast a boot, but machines made from one image share it. */
const thisBoot = () => fromProc(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim());

function isInThisPidSpace(identity: RecordedProcess): boolean {
  if (process.platform === 'darwin') return isOnThisMac(identity);
  const { pidSpace, machine } = identity;
  const here = thisPidSpace();
  if (pidSpace === undefined || pidSpace === here) return true;
  // The host may have been renamed since.
  return machine !== undefined && machine === thisBoot() && pidSpace.split('#')[1] === here.split('#')[1];
}

interface ProcStat {
  state: string | undefined;
  parent: number;
  session: number;
  startedAt: string | undefined;
}

export function readProcStat(pid: number): ProcStat | undefined {
  const line = fromProc(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  // The second field is the program's name, which can hold spaces and brackets.
  const fields = line?.slice(line.lastIndexOf(')') + 2).split(' ');
  return fields && { state: fields[0], parent: Number(fields[1]), session: Number(fields[3]), startedAt: fields[19] };
}

function basicIdentityOf(pid: number): ProcessIdentity {
  return withoutEmpty({ pid, pidSpace: thisPidSpace(), procStart: readProcStat(pid)?.startedAt });
}

export function identityOfProcess(pid: number): ProcessIdentity {
  const { pidSpace, procStart } = basicIdentityOf(pid);
  return withoutEmpty({
    pid,
    pidSpace,
    claimedAt: Date.now(),
    procStart,
    ...(process.platform === 'linux' && { machine: thisBoot() }),
    ...(process.platform === 'darwin' && macIdentityOf(pid)),
    ...(process.platform === 'win32' && pid === process.pid && { startTime: ownStartOnWindows() }),
  });
}

/** For a record that soon expires anyway. Neither making nor checking it runs a program, so it can miss a reused id. */
export function basicIdentityOfThisProcess(): ProcessIdentity {
  return withoutEmpty({ ...basicIdentityOf(process.pid), thread: thisThread() });
}

export function thisProcess(): ProcessIdentity {
  return withoutEmpty({ ...identityOfProcess(process.pid), thread: thisThread() });
}

export function livenessOf(identity: ProcessIdentity | undefined): Liveness {
  if (!identity || !isInThisPidSpace(identity)) return 'unknown';
  let isProtected = false;
  try {
    // Signal 0 sends nothing, and only checks that the process exists.
    process.kill(identity.pid, 0);
  } catch (error) {
    isProtected = errnoOf(error) === 'EPERM';
    if (!isProtected) return errnoOf(error) === 'ESRCH' ? 'dead' : 'unknown';
  }
  if (process.platform === 'darwin' && isPidReusedOnMac(identity)) return 'dead';
  if (process.platform === 'win32' && isPidReusedOnWindows(identity, isProtected)) return 'dead';
  const status = readProcStat(identity.pid);
  const isPidReused = status && identity.procStart !== undefined && identity.procStart !== status.startedAt;
  return isPidReused || status?.state === 'Z' || hasThreadEnded(identity.pid, identity.thread) ? 'dead' : 'alive';
}

export function isThisProcess(identity: ProcessIdentity | undefined): boolean {
  return identity?.pid === process.pid && livenessOf(identity) === 'alive';
}
