import { basename, join } from 'node:path';
import { ignoring } from '../errors.js';
import type { HeldLocks } from '../locking/held-locks.js';
import { checkName } from '../protocol/names.js';
import { lockOf } from '../protocol/paths.js';
import type { TeamConfig } from '../protocol/team-config.js';
import type { WaitOptions } from '../util/wait-options.js';
import type { TeamPlace } from '../files/config/config-files.js';
import type { Files } from '../files/open-files.js';
import { historiesPath, historyPath, logsOf } from './log/history-folders.js';
import { encodeLines, type HistoryHeader } from './log/history-lines.js';
import { markerPath, type Marker } from './log/history-writer.js';
import { LogReader } from './log-reader.js';
import { LogUpdater } from './log-updater.js';

/** How far each log has been searched for its end, by its path. */
type Searched = Map<string, number>;

/** The last log under a team's name, unless it belongs to an earlier team of that name. With no config, only the name is compared. */
async function lastLogOf(files: Files, { name, config }: TeamPlace): Promise<LogReader | undefined> {
  const path = (await logsOf(files, name)).at(-1);
  if (path === undefined) return undefined;
  const log = new LogReader(files, path);
  const header = await log.header();
  return header?.team === name && (!config || header.createdAt === config.createdAt) ? log : undefined;
}

/** The path of the team's log, if it has one that has not ended. A second search goes on from where the first stopped. */
async function findUnendedLog(files: Files, place: TeamPlace, searched: Searched): Promise<string | undefined> {
  const log = await lastLogOf(files, place).catch(ignoring('CORRUPT_FILE'));
  if (!log) return undefined;
  log.offset = searched.get(log.path) ?? log.offset;
  for await (const { line, offset } of log.lines()) {
    if (line.kind !== 'end') continue;
    searched.set(log.path, offset);
    return undefined;
  }
  searched.set(log.path, log.offset);
  return log.path;
}

async function startLog(files: Files, held: HeldLocks, place: TeamPlace, config: TeamConfig, searched: Searched) {
  const { name, home } = place;
  const { storage, paths } = files;
  const folder = historyPath(paths, name);
  const source = paths.config(home);
  await storage.makeFolder(historiesPath(paths), { parents: true, source: paths.teams });
  await storage.makeFolder(folder, { source: paths.inboxes(home) });
  const header = { v: 1 as const, team: name, createdAt: config.createdAt } satisfies HistoryHeader;
  // A call that stopped before it wrote the marker has left its log. A second log would record the team's first state twice.
  let path = await findUnendedLog(files, place, searched);
  if (path === undefined) {
    const last = basename((await logsOf(files, name)).at(-1) ?? '0');
    path = join(folder, `${String(parseInt(last, 10) + 1).padStart(6, '0')}.jsonl`);
    const opening = encodeLines([{ kind: 'config', at: storage.clock.now(), file: place.raw }]);
    await held.replace(path, Buffer.concat([Buffer.from(JSON.stringify(header)), opening]), { source });
  }
  const marker: Marker = { ...header, log: basename(path) };
  await held.replace(markerPath(paths, home), Buffer.from(JSON.stringify(marker, null, 2)), { source });
  return path;
}

/** Turns a team's history on, unless it is on already, and notes what the team holds now. */
export async function keepHistory(files: Files, team: string, options: WaitOptions = {}): Promise<void> {
  const { storage, paths, configs, locker, history } = files;
  // Reading the config gives the error for a team that has none.
  await configs.read(checkName(team, 'team'), options);
  const seen = await configs.locate(team, options);
  const { home } = seen;
  const searched: Searched = new Map();
  // A log can be long, so it is read before the lock is taken. Under the lock, only what it has gained is left to read.
  if ((await history.logOf(home)) === undefined) await findUnendedLog(files, seen, searched);
  const { place, path } = await locker.with(lockOf(paths.config(home)), options, async (held) => {
    const place = await configs.tryFind(team);
    if (!place?.config) throw place?.damage ?? (await configs.notFound(team));
    const kept = await history.logOf(home);
    const isKept = kept !== undefined && (await storage.stat(kept));
    return { place, path: isKept ? kept : await startLog(files, held, place, place.config, searched) };
  });
  const log = new LogReader(files, path);
  await log.header();
  const updater = new LogUpdater(files, log, place);
  await locker.settle(options, () => updater.update());
}

/** Notes that a team has been deleted, if it kept history. It never rejects. */
export async function endHistory(files: Files, place: TeamPlace): Promise<void> {
  try {
    const log = await lastLogOf(files, place);
    if (log) await files.storage.append(log.path, encodeLines([{ kind: 'end', at: files.storage.clock.now() }]));
  } catch (cause) {
    files.history.warnOfGap(place.name, cause);
  }
}
