// A worker thread can die while its process lives on, so an agent that runs in one records the thread too.
import { randomUUID } from 'node:crypto';
import { existsSync, openSync, readlinkSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { isObject } from '../../util/objects.js';

/** Linux lists threads by `tid`. Elsewhere the thread holds a file open, which Node closes when the thread ends. */
export type ThreadIdentity = { tid: number } | { fd: number; token: string };

let current: ThreadIdentity | undefined;

export function holdThreadToken(): ThreadIdentity {
  const token = randomUUID();
  const path = join(tmpdir(), `agent-teams-thread-${token}`);
  const fd = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  writeSync(fd, token);
  return { fd, token };
}

/** `undefined` on the main thread, which lives as long as its process. */
export function thisThread(): ThreadIdentity | undefined {
  // Loading this module makes Node wrap `process.chdir`, which an import of the package must not do.
  if (process.getBuiltinModule('node:worker_threads').isMainThread) return undefined;
  const link = '/proc/thread-self';
  const hasProc = process.platform !== 'win32' && existsSync(link);
  return (current ??= hasProc ? { tid: Number(basename(readlinkSync(link))) } : holdThreadToken());
}

function holdsToken(fd: number, token: string): boolean {
  try {
    const bytes = Buffer.alloc(token.length);
    // With a position, the read takes nothing from whatever else has this descriptor by now.
    readSync(fd, bytes, 0, bytes.length, 0);
    return bytes.toString() === token;
  } catch {
    return false;
  }
}

/** Whether a recorded thread of the live process `pid` is known to have ended. */
export function hasThreadEnded(pid: number, thread: unknown): boolean {
  if (!isObject(thread)) return false;
  const { tid, fd, token } = thread;
  if (typeof tid === 'number') return existsSync(`/proc/${pid}/task/${pid}`) && !existsSync(`/proc/${pid}/task/${tid}`);
  return pid === process.pid && typeof fd === 'number' && typeof token === 'string' && !holdsToken(fd, token);
}
