import { basename, join } from 'node:path';
import { isTeamsError } from '../../errors.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { checkName } from '../../protocol/names.js';
import { lockOf } from '../../protocol/paths.js';
import type { TeamConfig } from '../../protocol/team-config.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { TeamPlace } from '../config/config-files.js';
import type { Files } from '../open-files.js';
import { historiesPath, historyPath, logsOf } from './history-folders.js';
import { encodeLines, type HistoryHeader } from './history-lines.js';
import { markerPath, type Marker } from './history-writer.js';
import { LogReader } from './log-reader.js';
import { LogUpdater } from './log-updater.js';

/** Whether a log is that of this very team, and has not ended. */
async function isLogOf(log: LogReader, team: string, { createdAt }: TeamConfig): Promise<boolean> {
  const header = await log.header().catch((error: unknown) => {
    if (!isTeamsError(error, 'CORRUPT_FILE')) throw error;
  });
  if (header?.team !== team || header.createdAt !== createdAt) return false;
  for await (const { line } of log.lines()) if (line.kind === 'end') return false;
  return true;
}

async function startLog(files: Files, held: HeldLocks, { name, home }: TeamPlace, config: TeamConfig): Promise<string> {
  const { storage, paths } = files;
  const folder = historyPath(paths, name);
  const source = paths.config(home);
  await storage.makeFolder(historiesPath(paths), { parents: true, source: paths.teams });
  await storage.makeFolder(folder, { source: paths.inboxes(home) });
  const header = { v: 1 as const, team: name, createdAt: config.createdAt } satisfies HistoryHeader;
  const last = (await logsOf(files, name)).at(-1);
  let log = basename(last ?? '0');
  // A call that stopped before it wrote the marker has left its log. A second one would tell the opening twice.
  if (last === undefined || !(await isLogOf(new LogReader(files, last), name, config))) {
    log = `${String(parseInt(log, 10) + 1).padStart(6, '0')}.jsonl`;
    const opening = encodeLines([{ kind: 'config', at: storage.clock.now(), file: config }]);
    await held.replace(join(folder, log), Buffer.concat([Buffer.from(JSON.stringify(header)), opening]), source);
  }
  const marker: Marker = { ...header, log };
  await held.replace(markerPath(paths, home), Buffer.from(JSON.stringify(marker, null, 2)), source);
  return join(folder, log);
}

/** Turns a team's history on, unless it is on already, and notes what the team holds now. */
export async function keepHistory(files: Files, team: string, options: WaitOptions = {}): Promise<void> {
  const { storage, paths, configs, locker, history } = files;
  // Reading the config gives the error for a team that has none.
  await configs.read(checkName(team, 'team'), options);
  const { home } = await configs.locate(team, options);
  const { place, path } = await locker.with(lockOf(paths.config(home)), options, async (held) => {
    const place = await configs.tryFind(team);
    if (!place?.config) throw place?.damage ?? (await configs.notFound(team));
    const kept = await history.logOf(home);
    const isKept = kept !== undefined && (await storage.stat(kept));
    return { place, path: isKept ? kept : await startLog(files, held, place, place.config) };
  });
  const log = new LogReader(files, path);
  await log.header();
  const updater = new LogUpdater(files, log, place);
  await locker.settle(options, () => updater.update());
}

/** Notes that a team has been deleted, if it kept history. It never rejects. */
export async function endHistory(files: Files, { name, config }: TeamPlace): Promise<void> {
  try {
    const path = (await logsOf(files, name)).at(-1);
    if (path === undefined) return;
    const header = await new LogReader(files, path).header();
    if (header?.team !== name || (config && header.createdAt !== config.createdAt)) return;
    await files.storage.append(path, encodeLines([{ kind: 'end', at: files.storage.clock.now() }]));
  } catch (cause) {
    files.history.warnOfGap(name, cause);
  }
}
