import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { readProcStat } from '../identity/process-identity.js';
import type { KnownProcess } from './process-tree.js';
import { runProgram } from './run-program.js';

/** One running process, with what relates it to others. */
export interface ProcessRow extends KnownProcess {
  parent: number;
  /** The id of its session's leader, or of its process group's leader on a system that has no /proc. */
  leader: number;
  hasVariable(name: string): Promise<boolean>;
}

export const isSameProcess = (a: KnownProcess, b: KnownProcess) =>
  a.pid === b.pid && a.procStart === b.procStart && a.psStart === b.psStart;

function rowsFromProc(): ProcessRow[] {
  return readdirSync('/proc').flatMap((entry) => {
    const pid = Number(entry);
    const stat = pid ? readProcStat(pid) : undefined;
    if (stat?.startedAt === undefined || stat.state === 'Z') return [];
    const hasVariable = async (name: string) =>
      `\0${await readFile(`/proc/${pid}/environ`, 'latin1').catch(() => '')}`.includes(`\0${name}=`);
    return [{ pid, procStart: stat.startedAt, parent: stat.parent, leader: stat.session, hasVariable }];
  });
}

async function rowsFromPs(): Promise<ProcessRow[]> {
  const columns = ['pid=', 'ppid=', 'pgid=', 'lstart='].flatMap((column) => ['-o', column]);
  const list = (args: string[]) =>
    runProgram('ps', ['-A', ...args], { maxBuffer: Infinity }).then(
      ({ stdout }) => stdout.split('\n'),
      () => [],
    );
  const [rows, environments] = await Promise.all([list(columns), list(['-Eww', '-o', 'pid=', '-o', 'command='])]);
  return rows.flatMap((line) => {
    const [, pid, parent, leader, psStart] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(.*\S)/.exec(line) ?? [];
    if (pid === undefined) return [];
    const hasVariable = (name: string) =>
      Promise.resolve(environments.some((each) => parseInt(each) === Number(pid) && each.includes(` ${name}=`)));
    return [{ pid: Number(pid), parent: Number(parent), leader: Number(leader), psStart, hasVariable }];
  });
}

/** All running processes. Each row's start time was read with its parent, so the two belong to one process. */
export async function processTable(): Promise<ProcessRow[]> {
  return readProcStat(process.pid) ? rowsFromProc() : rowsFromPs();
}
