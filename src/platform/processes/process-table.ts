import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { readProcStat } from '../identity/process-identity.js';
import { listCommand, processesIn } from '../windows-system.js';
import { runProgram } from './run-program.js';

const LIST_TIMEOUT_MS = 15_000;

/** One running process. Its start time was read together with its parent, so the two belong to one process. */
export interface ProcessRow {
  pid: number;
  procStart?: string;
  psStart?: string | undefined;
  parent: number;
  /** The id of its session's leader, or of its process group's on a system that has no /proc. Windows has neither. */
  leader?: number;
  /** Whether its environment holds an entry such as `NAME=value`. Windows does not show that. */
  hasVariable?: (entry: string) => Promise<boolean>;
}

/** A sandbox or a policy can forbid the program, and then nothing is listed. */
const outputOf = (program: string, args: string[]) =>
  runProgram(program, args, { windowsHide: true, timeout: LIST_TIMEOUT_MS, maxBuffer: Infinity }).then(
    ({ stdout }) => stdout,
    () => '',
  );

export async function psStartOf(pid: number): Promise<string | undefined> {
  return (await outputOf('ps', ['-o', 'lstart=', '-p', String(pid)])).trim() || undefined;
}

function rowsFromProc(): ProcessRow[] {
  return readdirSync('/proc').flatMap((name) => {
    const pid = Number(name);
    const stat = pid ? readProcStat(pid) : undefined;
    if (stat?.startedAt === undefined || stat.state === 'Z') return [];
    const hasVariable = async (entry: string) =>
      (await readFile(`/proc/${pid}/environ`, 'utf8').catch(() => '')).split('\0').includes(entry);
    return [{ pid, procStart: stat.startedAt, parent: stat.parent, leader: stat.session, hasVariable }];
  });
}

async function rowsFromPs(): Promise<ProcessRow[]> {
  const list = async (...args: string[]) => (await outputOf('ps', ['-A', '-o', 'pid=', ...args])).split('\n');
  const lines = await list('-o', 'ppid=', '-o', 'pgid=', '-o', 'lstart=');
  const environments = new Map((await list('-Eww', '-o', 'command=')).map((line) => [parseInt(line), `${line} `]));
  return lines.flatMap((line) => {
    const [, pid, parent, leader, psStart] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(.*\S)/.exec(line) ?? [];
    if (pid === undefined) return [];
    const hasVariable = (entry: string) => Promise.resolve(!!environments.get(Number(pid))?.includes(` ${entry} `));
    return [{ pid: Number(pid), parent: Number(parent), leader: Number(leader), psStart, hasVariable }];
  });
}

/** All running processes. */
export async function processTable(): Promise<ProcessRow[]> {
  if (process.platform === 'win32') return processesIn(await outputOf(...listCommand()));
  return readProcStat(process.pid) ? rowsFromProc() : rowsFromPs();
}
