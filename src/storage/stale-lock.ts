import type { Stats } from 'node:fs';
import { TeamsError } from '../errors.js';
import { BoundedMap } from '../util/bounded-map.js';
import { fingerprintOf, type Io } from './io.js';
import { tryMakeDirectory } from './write/permissions.js';
import { TEMPORARY } from './write/staged-write.js';

/** The age at which Claude Code treats a lock as stale. A lower value would break locks that it still relies on. */
export const STALE_MS = 10_000;
const GUARD_STALE_MS = 4000;
// Some tools lock by making a plain file and removing it again. They get this long to remove it.
const PLAIN_FILE_GRACE_MS = 1000;

/** When this process first saw each lock that was dated in the future, by its path and fingerprint. */
const firstSeenAt = new BoundedMap<string, number>(1000);

/**
 * How long ago a lock was last refreshed. After the clock was set back its date says nothing, and its holder may be
 * alive, so the time for which it has been seen unchanged counts instead.
 */
function ageOf({ clock }: Io, path: string, stats: Stats): number {
  const age = clock.now() - stats.mtimeMs;
  const key = `${path} ${fingerprintOf(stats)}`;
  const since = firstSeenAt.get(key) ?? (age < -1 ? firstSeenAt.set(key, clock.elapsed()) : Infinity);
  return Math.max(age, clock.elapsed() - since);
}

export function statLock(io: Io, path: string): Promise<Stats | undefined> {
  return io.runIfThere('check-lock', path, () => io.fs.lstatSync(path, { throwIfNoEntry: false }));
}

/**
 * Takes the right to break one stale lock by making a guard directory, and returns the guards to remove afterwards. If
 * the maker of a guard has died, the next guard in the series is made. The abandoned guard is not removed first,
 * because two processes could race to remove it just as they do for the lock.
 */
async function takeGuard(io: Io, path: string, stale: Stats): Promise<string[] | undefined> {
  const guards: string[] = [];
  for (;;) {
    const guard = `${path}${TEMPORARY}guard-${Math.round(stale.mtimeMs)}-${guards.length}`;
    guards.push(guard);
    if (await io.run('mkdir', guard, () => tryMakeDirectory(io.fs, guard))) return guards;
    const stats = await statLock(io, guard);
    if (!stats || ageOf(io, guard, stats) < GUARD_STALE_MS) return undefined;
  }
}

/**
 * Removes a lock whose holder is gone, and returns whether it did. proper-lockfile's own way has a race: two waiters
 * can both find the lock stale, and the slower one then removes the lock that the faster one has just taken.
 * `seen` is the caller's latest `statLock` of it.
 */
export async function breakIfStale(io: Io, path: string, seen: Stats | undefined): Promise<boolean> {
  if (!seen) return false;
  if (!seen.isDirectory()) {
    if (Math.abs(io.clock.now() - seen.mtimeMs) < PLAIN_FILE_GRACE_MS) return false;
    throw plainFileError(path);
  }
  const guards = ageOf(io, path, seen) > STALE_MS ? await takeGuard(io, path, seen) : undefined;
  if (!guards) return false;
  // The check is part of the removal, because after any pause the lock may be a new holder's.
  const removeIfUnchanged = () => {
    const isUnchanged = fingerprintOf(io.fs.lstatSync(path)) === fingerprintOf(seen);
    if (isUnchanged) io.fs.rmdirSync(path);
    return isUnchanged;
  };
  try {
    return (await io.runIfThere('remove', path, removeIfUnchanged)) ?? false;
  } finally {
    for (const guard of guards) await io.runIfThere('remove', guard, () => io.fs.rmdirSync(guard));
  }
}

export function plainFileError(path: string): TeamsError {
  const message = `${path} is a plain file where a lock directory belongs, so neither the SDK nor Claude Code can write.`;
  const hint = 'A tool that uses flock() may have left it: stop that tool and remove the file.';
  return new TeamsError('IO_ERROR', message, { path, hint });
}
