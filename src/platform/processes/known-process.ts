// A process id alone can be anyone's by now, so a process gets a signal only while its start time identifies it.
import type { ChildProcess } from 'node:child_process';
import { systemClock } from '../../util/async/clock.js';
import { macIdentityOf } from '../identity/mac-identity.js';
import { identityOfProcess, livenessOf } from '../identity/process-identity.js';
import type { RecordedProcess } from '../identity/recorded-process.js';
import { startMatches } from '../identity/windows-identity.js';
import { startOf } from '../windows-system.js';
import { processTable, psStartOf, type ProcessRow } from './process-table.js';

/** A process's identity, with its start time from `ps` or PowerShell on a system that has no /proc. */
export interface KnownProcess extends RecordedProcess {
  psStart?: string | undefined;
}

/** The times between which an id was a child's. `until` is missing while the child runs. */
export interface ChildLife {
  from: number;
  until?: number;
}

/** Windows is slow to tell a start time, but gives an id to no other process while Node holds the child's handle. */
export const livesOnWindows = new WeakMap<KnownProcess, ChildLife>();

export const isSameProcess = (a: KnownProcess, b: KnownProcess) =>
  a.pid === b.pid && a.procStart === b.procStart && a.psStart === b.psStart;

/** The identity of the process that has this id now. The caller must know that it is the process it means. */
export async function identify(pid: number): Promise<KnownProcess> {
  const identity = identityOfProcess(pid);
  return identity.procStart === undefined ? { ...identity, psStart: await psStartOf(pid) } : identity;
}

/** The identity of a child that was started just after `spawnedAt`. On Windows a copy of the result identifies nothing. */
export async function identifyChild(child: ChildProcess, spawnedAt: number): Promise<KnownProcess> {
  if (process.platform !== 'win32') return identify(Number(child.pid));
  const known = identityOfProcess(Number(child.pid));
  const life: ChildLife = { from: spawnedAt };
  child.prependOnceListener('exit', () => (life.until = systemClock.now()));
  livesOnWindows.set(known, life);
  return known;
}

async function isIdentifiedOnWindows(known: KnownProcess, rows?: ProcessRow[]): Promise<boolean> {
  const life = livesOnWindows.get(known);
  if (life && life.until === undefined) return true;
  const row = (rows ?? (await processTable())).find(({ pid }) => pid === known.pid);
  if (!row) return false;
  return life
    ? startOf(row) <= Number(known.claimedAt)
    : row.psStart === known.psStart || startMatches(known, startOf(row));
}

/** Whether the id still belongs to this process. A caller that has the process table saves Windows a second listing. */
export async function isIdentified(known: KnownProcess, rows?: ProcessRow[]): Promise<boolean> {
  if (livenessOf(known) !== 'alive') return false;
  if (process.platform === 'win32') return isIdentifiedOnWindows(known, rows);
  if (process.platform === 'darwin' && known.startTime) return known.startTime === macIdentityOf(known.pid).startTime;
  if (known.procStart !== undefined) return known.procStart === identityOfProcess(known.pid).procStart;
  return known.psStart !== undefined && known.psStart === (await psStartOf(known.pid));
}
