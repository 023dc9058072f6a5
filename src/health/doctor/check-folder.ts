import { join } from 'node:path';
import { STALE_MS } from '../../storage/stale-lock.js';
import type { FileInfo } from '../../storage/types.js';
import type { DoctorRun } from './doctor-run.js';

const LOCK = /\.json\.lock$|^\.lock\.lock$/;
const KEPT_COPY = /\.corrupt-[\da-f]+$/;
const TEMPORARY = /\.json\.tmp\.|\.tmp\.sdk-/;
// This is far longer than any writer keeps a temporary file.
const ABANDONED_MS = 60_000;

async function checkLock(run: DoctorRun, path: string, info: FileInfo, age: number): Promise<void> {
  // Some tools lock by making a file and removing it again, so a file is reported only if it stays.
  const fingerprint = info.identity;
  if (info.kind !== 'folder') {
    const problem = 'A file lies where a lock directory belongs, so every write that needs this lock fails.';
    const cure = 'Stop the tool that left it (one that uses flock), and remove the file.';
    run.report({ code: 'FILE_AT_LOCK', severity: 'fault', path, problem, cure, fingerprint });
  } else if (Math.abs(age) <= STALE_MS) {
    run.heldLocks.set(path, info.identity);
  } else if (age < 0) {
    const problem = 'This lock is dated in the future, so Claude Code waits until a write of the SDK has broken it.';
    const cure = 'Check the clocks of the machines that write here, and remove the directory.';
    run.report({ code: 'STALE_LOCK', severity: 'fault', path, problem, cure });
  } else if ((await run.read(path, () => run.files.storage.list(path)))?.length) {
    const problem = 'This lock is stale, and no writer can break it because the directory is not empty.';
    const cure = 'Remove the directory with what it holds.';
    run.report({ code: 'STALE_LOCK', severity: 'fault', path, problem, cure });
  } else {
    const problem = `This lock was last renewed ${Math.round(age / 1000)} s ago: its holder crashed or is stopped.`;
    const cure = 'The next writer breaks it. You can also remove the directory.';
    run.report({ code: 'STALE_LOCK', severity: 'note', path, problem, cure });
  }
}

/** Checks the locks and leftovers in a folder, and returns the names in it. */
export async function checkFolder(run: DoctorRun, folder: string): Promise<string[]> {
  const { storage } = run.files;
  const own = await run.read(folder, () => storage.stat(folder));
  if (!own) return [];
  if (own.kind !== 'folder') {
    const problem = 'A file lies where a folder belongs, so nothing can be written there.';
    run.report({ code: 'UNREADABLE_FILE', severity: 'fault', path: folder, problem, cure: 'Move it away.' });
    return [];
  }
  const names = (await run.read(folder, () => storage.list(folder)))?.sort() ?? [];
  for (const name of names.filter((each) => [LOCK, KEPT_COPY, TEMPORARY].some((kind) => kind.test(each)))) {
    const path = join(folder, name);
    const info = await run.read(path, () => storage.stat(path));
    if (!info) continue;
    const age = storage.clock.now() - info.modifiedAt;
    if (LOCK.test(name)) {
      await checkLock(run, path, info, age);
    } else if (KEPT_COPY.test(name)) {
      const problem = 'These are the bytes of a damaged file, kept when it was repaired.';
      const cure = 'Look in it for anything that was not saved, then remove it.';
      run.report({ code: 'LEFTOVER', severity: 'note', path, problem, cure });
    } else if (TEMPORARY.test(name) && age > ABANDONED_MS) {
      const problem = 'A writer that crashed left this temporary file.';
      run.report({ code: 'LEFTOVER', severity: 'note', path, problem, cure: 'Remove it.' });
    }
  }
  return names;
}
