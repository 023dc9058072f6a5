import { randomBytes } from 'node:crypto';
import { isSameProcess, processTable } from './process-table.js';
import { endProcesses, processTreeOf, type KnownProcess } from './process-tree.js';

/** How long a process has between SIGTERM and SIGKILL. */
export const FAMILY_GRACE_MS = 2000;
// A process can start others while it ends, so the search is repeated, but not for ever.
export const MOST_ROUNDS = 10;

/** A child process that leads a session of its own, and all that it has started. */
export interface Family {
  /** The name of a variable that they inherit. Each family has another name, so that families can nest. */
  mark: string;
  root?: KnownProcess;
}

export const newFamily = (): Family => ({ mark: `AGENT_TEAMS_CHILD_${randomBytes(8).toString('hex').toUpperCase()}` });

/** Finds a family's processes by their mark, their session and their parents, since a process can shed any of these. */
export async function processesOf({ mark, root }: Family): Promise<KnownProcess[]> {
  // Windows has no sessions, and does not show a process's variables.
  if (process.platform === 'win32') return root ? processTreeOf(root) : [];
  const rows = (await processTable()).filter((row) => !(Number(row.procStart) < Number(root?.procStart)));
  // A system does not give out the id of a session that still has members, so a stranger with that id means it has none.
  const isIdReused = rows.some((row) => row.pid === root?.pid && !isSameProcess(row, root));
  const found = new Set(rows.filter((row) => row.leader === root?.pid && !isIdReused));
  await Promise.all(rows.map(async (row) => found.has(row) || ((await row.hasVariable(mark)) && found.add(row))));
  for (const { pid } of found) for (const row of rows) if (row.parent === pid || row.leader === pid) found.add(row);
  return [...found];
}

/** Ends a family's processes, except for those that are `spared`. */
export async function endFamily(family: Family, spared: KnownProcess[] = []): Promise<void> {
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const left = (await processesOf(family)).filter((each) => !spared.some((other) => isSameProcess(each, other)));
    if (left.length === 0) return;
    await endProcesses(left, FAMILY_GRACE_MS);
  }
}
