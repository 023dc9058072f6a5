import { join } from 'node:path';
import type { TeamPlace } from '../../files/config/config-files.js';
import { listHistories, removeHistory } from '../../files/history/history-folders.js';
import type { Files } from '../../files/open-files.js';
import type { Candidate } from './leftover.js';
import { allTeams, anySpelling, lastTouched, mayUse } from './signs-of-use.js';

/** The logs of bots whose team is gone. A log says why a session's bot failed, so it stays until `cutoff` passes it. */
export async function findDeadLogs(files: Files, teams: TeamPlace[], cutoff: number): Promise<Candidate[]> {
  const { storage, paths } = files;
  const found: Candidate[] = [];
  for (const name of ((await storage.list(paths.botLogs)) ?? []).filter((one) => /\.log(\.1)?$/.test(one)).sort()) {
    const path = join(paths.botLogs, name);
    const isUsed = async (by: TeamPlace[]) =>
      by.some(({ home }) => anySpelling(name).startsWith(`${anySpelling(home)}-`)) ||
      (await lastTouched(files, path)) > cutoff;
    if (await isUsed(teams)) continue;
    const remove = async () => {
      if (await isUsed(await allTeams(files))) return 'Its team is there, or it has just been written.';
      await storage.remove(path);
      return undefined;
    };
    found.push({ kind: 'bot-log', name, path, remove });
  }
  return found;
}

/** The histories whose team is gone. */
export async function findDeadHistories(files: Files, teams: TeamPlace[]): Promise<Candidate[]> {
  const histories = await listHistories(files);
  return histories
    .filter(({ team }) => !teams.some((one) => mayUse(one, team)))
    .map(({ team: name, path }) => ({
      kind: 'history',
      name,
      path,
      async remove() {
        if ((await allTeams(files)).some((one) => mayUse(one, name))) return 'Its team is there.';
        await removeHistory(files, name);
        return undefined;
      },
    }));
}
