import { join } from 'node:path';
import type { TeamPlace } from '../../files/config/config-files.js';
import { lastTouched } from '../../health/list-age.js';
import { historyPath, listHistories } from '../../history/log/history-folders.js';
import type { Files } from '../../files/open-files.js';
import { toSlug } from '../../protocol/names.js';
import type { Candidate } from './leftover.js';
import { mayUse } from './signs-of-use.js';
import { unusedAmong, type Unguarded } from './unused-among.js';

/** The logs of bots whose team is gone. A log says why a session's bot failed, so it stays until `cutoff` passes it. */
export async function findDeadLogs(files: Files, teams: TeamPlace[], cutoff: number): Promise<Candidate[]> {
  const { storage, paths } = files;
  const names = ((await storage.list(paths.botLogs)) ?? []).filter((name) => /\.log(\.1)?$/.test(name)).sort();
  const logs = names.map((name): Unguarded => {
    const path = join(paths.botLogs, name);
    return {
      kind: 'bot-log',
      name,
      path,
      isUsed: async (by) =>
        by.some(({ home }) => toSlug(name).startsWith(`${toSlug(home)}-`)) || (await lastTouched(files, path)) > cutoff,
      whyKept: 'Its team is there, or it has just been written.',
      remove: () => storage.remove(path),
    };
  });
  return unusedAmong(files, teams, logs);
}

/** The histories whose team is gone. */
export async function findDeadHistories(files: Files, teams: TeamPlace[]): Promise<Candidate[]> {
  const histories = (await listHistories(files)).map((name): Unguarded => ({
    kind: 'history',
    name,
    path: historyPath(files.paths, name),
    isUsed: (by) => by.some((team) => mayUse(team, name)),
    whyKept: 'Its team is there.',
    remove: () => files.storage.removeFolder(historyPath(files.paths, name)),
  }));
  return unusedAmong(files, teams, histories);
}
