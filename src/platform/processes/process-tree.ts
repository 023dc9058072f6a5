// The one finder of what a process has started. A process can shed its parent, its session or its variables, so all three
// are followed. A signal to a process group would not do: Claude Code runs each command in a group of its own.
import { startOf } from '../windows-system.js';
import { isIdentified, isSameProcess, livesOnWindows, type KnownProcess } from './known-process.js';
import { processTable, type ProcessRow } from './process-table.js';

const READS_AT_ONCE = 100;

/** Some processes, and all that they have started. */
export interface Family {
  roots: KnownProcess[];
  /** A variable that only this family has, as `NAME=value`. The roots of a marked family lead sessions of their own. */
  mark?: string;
}

async function withVariable(rows: ProcessRow[], entry: string): Promise<ProcessRow[]> {
  const found: ProcessRow[] = [];
  // One read takes several turns of the event loop, so reading one at a time would take minutes in a busy program.
  for (let at = 0; at < rows.length; at += READS_AT_ONCE) {
    const some = rows.slice(at, at + READS_AT_ONCE);
    await Promise.all(some.map(async (row) => (await row.hasVariable?.(entry)) && found.push(row)));
  }
  return found;
}

function isStartedBy(row: ProcessRow, starter: ProcessRow): boolean {
  if (process.platform !== 'win32') return row.parent === starter.pid || row.leader === starter.pid;
  // On Windows a process keeps the id of a parent that has exited, so one that is older than its "parent" is a stranger.
  return row.parent === starter.pid && BigInt(row.psStart ?? 0) >= BigInt(starter.psStart ?? 0);
}

/** What a child of this process left behind when it exited. */
function orphansOf(root: KnownProcess, rows: ProcessRow[], leadsSession: boolean): ProcessRow[] {
  if (process.platform === 'win32') {
    const { from = Infinity, until = -Infinity } = livesOnWindows.get(root) ?? {};
    return rows.filter((row) => row.parent === root.pid && from <= startOf(row) && startOf(row) <= until);
  }
  // A system does not give out the id of a session that still has members, so a stranger with that id means it has none.
  const isIdReused = rows.some((row) => row.pid === root.pid && !isSameProcess(row, root));
  return leadsSession && !isIdReused ? rows.filter((row) => row.leader === root.pid) : [];
}

/** The roots that are identified, and then the rest of the family, parents first. */
export async function processesOf({ roots, mark }: Family): Promise<KnownProcess[]> {
  const rows = await processTable();
  const identified: KnownProcess[] = [];
  const found = new Set<ProcessRow>();
  for (const root of roots) {
    const isThere = await isIdentified(root, rows);
    if (isThere) identified.push(root);
    const next = isThere ? rows.filter(({ pid }) => pid === root.pid) : orphansOf(root, rows, mark !== undefined);
    for (const row of next) found.add(row);
  }
  if (mark !== undefined) {
    // Reading variables is slow, and a process that is older than a root has not inherited the mark.
    const younger = rows.filter((row) => !roots.some((root) => Number(row.procStart) < Number(root.procStart)));
    for (const row of await withVariable(younger, mark)) found.add(row);
  }
  for (const starter of found) for (const row of rows) if (isStartedBy(row, starter)) found.add(row);
  return [...identified, ...[...found].filter((row) => !identified.some(({ pid }) => pid === row.pid))];
}

export const processTreeOf = (root: KnownProcess) => processesOf({ roots: [root] });

/** The other processes whose environment holds a variable with this value. It finds none on Windows. */
export async function processesWithVariable(name: string, value: string): Promise<KnownProcess[]> {
  const rows = process.platform === 'win32' ? [] : await processTable();
  return (await withVariable(rows, `${name}=${value}`)).filter(({ pid }) => pid !== process.pid);
}
