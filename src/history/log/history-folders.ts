import { join } from 'node:path';
import { isFileName, toFileName } from '../../protocol/names.js';
import type { Paths } from '../../protocol/paths.js';
import type { FileContext } from '../../files/file-context.js';

type Context = Pick<FileContext, 'storage' | 'paths'>;

/** The name of a log, which is the history of one team. Teams that have had the same name are numbered in order. */
export const LOG_NAME = /^\d{6,15}\.jsonl$/;

export function historiesPath({ root }: Paths): string {
  return join(root, 'agent-teams-sdk', 'history');
}

export function historyPath(paths: Paths, team: string): string {
  return join(historiesPath(paths), toFileName(team));
}

/** The paths of the logs under a team's name, oldest first. */
export async function logsOf({ storage, paths }: Context, team: string): Promise<string[]> {
  const folder = historyPath(paths, team);
  const names = ((await storage.list(folder)) ?? []).filter((name) => LOG_NAME.test(name));
  return names.sort((a, b) => parseInt(a, 10) - parseInt(b, 10)).map((name) => join(folder, name));
}

export interface HistorySummary {
  /** The team's name, as a folder's name. */
  team: string;
  path: string;
  bytes: number;
  modifiedAt: number;
}

export async function listHistories(files: Context): Promise<HistorySummary[]> {
  const { storage, paths } = files;
  const histories = [];
  for (const team of ((await storage.list(historiesPath(paths))) ?? []).filter(isFileName).sort()) {
    const summary = { team, path: historyPath(paths, team), bytes: 0, modifiedAt: 0 };
    for (const log of await logsOf(files, team)) {
      const info = await storage.stat(log);
      summary.bytes += info?.size ?? 0;
      summary.modifiedAt = Math.max(summary.modifiedAt, info?.modifiedAt ?? 0);
    }
    if (summary.bytes > 0) histories.push(summary);
  }
  return histories;
}

/** Removes the history of every team that had this name. If one still exists, it stops keeping history. */
export function removeHistory({ storage, paths }: Context, team: string): Promise<void> {
  return storage.removeFolder(historyPath(paths, team));
}
