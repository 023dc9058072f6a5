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

/** The teams that have a history, by the names of their folders. */
export async function listHistories(files: Context): Promise<string[]> {
  const { storage, paths } = files;
  const teams = new Set<string>();
  for (const team of ((await storage.list(historiesPath(paths))) ?? []).filter(isFileName).sort())
    for (const log of await logsOf(files, team)) if ((await storage.stat(log))?.size) teams.add(team);
  return [...teams];
}
