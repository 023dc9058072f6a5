import { appendFileSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { toFileName } from '../../protocol/names.js';
import { Paths } from '../../protocol/paths.js';

const LONGEST_LOG = 1024 ** 2;
const LOGS_KEPT = 50;

export function botLogFile(root: string, team: string, id: string): string {
  return join(new Paths(root).botLogs, `${toFileName(team)}-${id}.log`);
}

function removeOldLogs(folder: string): void {
  const logs = readdirSync(folder)
    .filter((name) => /\.log(\.1)?$/.test(name))
    .map((name) => join(folder, name))
    .map((path) => ({ path, at: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
  for (const { path } of logs.sort((a, b) => b.at - a.at).slice(LOGS_KEPT)) rmSync(path, { force: true });
}

/** Adds to a log that only its owner can read. A full log becomes `NAME.log.1`, in place of the one before it. */
export function appendToLog(path: string, text: Buffer | string): void {
  const bytes = Buffer.from(text);
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  const isFull = size !== undefined && size + bytes.length > LONGEST_LOG;
  if (isFull) renameSync(path, `${path}.1`);
  if (size === undefined) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  appendFileSync(path, bytes, { mode: 0o600 });
  if (isFull || size === undefined) removeOldLogs(dirname(path));
}
