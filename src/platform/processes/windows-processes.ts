// Windows has no `ps`, no sessions and no signals that a process can handle.
import type { ChildProcess } from 'node:child_process';
import { win32 } from 'node:path';
import type { KnownProcess } from './known-process.js';
import { runProgram } from './run-program.js';

const ANSWER_MS = 15_000;
const LIST_PROCESSES =
  'Get-CimInstance Win32_Process | Where-Object CreationDate | ' +
  "ForEach-Object { '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc() }";

/** By its whole path, since Windows would look in the working folder first. */
export function systemProgram(name: string): string {
  return win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', name);
}

const runSystemProgram = (name: string, args: string[]) =>
  runProgram(systemProgram(name), args, { windowsHide: true, timeout: ANSWER_MS, maxBuffer: Infinity }).then(
    ({ stdout }) => stdout,
    () => '',
  );

const children = new WeakMap<KnownProcess, ChildProcess>();

/** Node holds a child's handle until it reports the exit, and until then Windows gives the id to no other process. */
export function rememberChild(known: KnownProcess, child: ChildProcess): KnownProcess {
  children.set(known, child);
  return known;
}

async function listProcesses(): Promise<{ pid: number; parent: number; psStart: string }[]> {
  const args = ['-NoProfile', '-NonInteractive', '-Command', LIST_PROCESSES];
  const output = await runSystemProgram('WindowsPowerShell\\v1.0\\powershell.exe', args);
  return [...output.matchAll(/^(\d+) (\d+) (\d+)\r?$/gm)].map(([, pid, parent, start]) => ({
    pid: Number(pid),
    parent: Number(parent),
    psStart: String(start),
  }));
}

export async function isIdentifiedOnWindows(known: KnownProcess): Promise<boolean> {
  const child = children.get(known);
  if (child) return child.exitCode === null && child.signalCode === null;
  if (known.psStart === undefined) return false;
  return (await listProcesses()).some(({ pid, psStart }) => pid === known.pid && psStart === known.psStart);
}

export async function descendantsOnWindows(root: KnownProcess): Promise<KnownProcess[]> {
  const rows = await listProcesses();
  // The listing takes a while, and the root's row is its own only if it still runs afterwards.
  if (!(await isIdentifiedOnWindows(root))) return [];
  const found = new Set(rows.filter(({ pid }) => pid === root.pid));
  for (const { pid, psStart } of found) {
    // A process keeps the id of a parent that has exited, so one that is older than its "parent" is a stranger.
    for (const row of rows) if (row.parent === pid && BigInt(row.psStart) >= BigInt(psStart)) found.add(row);
  }
  return [...found].slice(1).map(({ pid, psStart }) => ({ pid, psStart }));
}

/** Ends an identified process and its descendants at once. If that fails, the caller's own signal still ends the process. */
export async function endTreeOnWindows(pid: number): Promise<void> {
  await runSystemProgram('taskkill.exe', ['/F', '/T', '/PID', String(pid)]);
}
