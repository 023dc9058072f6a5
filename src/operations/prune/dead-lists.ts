import { dirname } from 'node:path';
import type { TeamPlace } from '../../files/config/config-files.js';
import { resultRecordPath } from '../../files/results/result-record.js';
import type { Files } from '../../files/open-files.js';
import { lastTouched } from '../../health/list-age.js';
import type { Candidate } from './leftover.js';
import { allTeams, mayUse, pidsUsingList } from './signs-of-use.js';
import { unusedAmong, type Unguarded } from './unused-among.js';

const hasTeam = (teams: TeamPlace[], name: string) => teams.some((team) => mayUse(team, name));

async function removeList(files: Files, name: string, cutoff: number): Promise<string | undefined> {
  const { storage, locker, taskFolders } = files;
  const { path, lock } = taskFolders.at(name);
  if (!(await storage.stat(path))) return undefined;
  return locker.with(lock, {}, async () => {
    if (hasTeam(await allTeams(files), name)) return 'A team uses it now.';
    // Taking the lock has changed the folder's own time.
    if ((await lastTouched(files, path, [path, lock])) > cutoff) return 'It has just been used.';
    // The record goes second: tasks that had lost their record would be created twice.
    for (const folder of [path, resultRecordPath(files.paths, name)]) await storage.removeFolder(folder);
    return undefined;
  });
}

/** The task lists with no team that nothing has touched since `cutoff`. A newer one may be a live session's own. */
export async function findDeadLists(files: Files, teams: TeamPlace[], cutoff: number): Promise<Candidate[]> {
  const found: Candidate[] = [];
  for (const name of await files.configs.foldersIn(files.paths.tasks)) {
    const path = files.paths.taskList(name);
    if (hasTeam(teams, name) || (await lastTouched(files, path)) > cutoff) continue;
    const [pid] = await pidsUsingList(name);
    const keptBecause = pid === undefined ? undefined : `The process ${pid} uses it.`;
    found.push({ kind: 'task-list', name, path, keptBecause, remove: () => removeList(files, name, cutoff) });
  }
  return found;
}

/** The records of results and of `ensure` that have outlived both their list and their team, and are untouched since `cutoff`. */
export async function findDeadRecords(files: Files, teams: TeamPlace[], cutoff: number): Promise<Candidate[]> {
  const { storage, paths, configs } = files;
  const names = await configs.foldersIn(dirname(resultRecordPath(paths, 'any')));
  const records = names.map((name): Unguarded => {
    const path = resultRecordPath(paths, name);
    return {
      kind: 'ensure-record',
      name,
      path,
      isUsed: async (by) =>
        hasTeam(by, name) || !!(await storage.stat(paths.taskList(name))) || (await lastTouched(files, path)) > cutoff,
      whyKept: 'It is in use again.',
      remove: () => storage.removeFolder(path),
    };
  });
  return unusedAmong(files, teams, records);
}
