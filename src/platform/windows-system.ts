// Windows has no /proc and no `ps`. PowerShell lists its processes, and takes about a second to do so.
import { win32 } from 'node:path';

/** The whole path of one of Windows' own programs. A bare name would be looked up in the working folder first. */
export function systemProgram(name: string): string {
  return win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', name);
}

export interface WindowsProcess {
  pid: number;
  /** The parent's id. Windows keeps it after the parent has exited, so it can be another process's by now. */
  parent: number;
  /** When it started, in steps of 100 ns since 1601. */
  psStart: string;
}

const LIST_PROCESSES =
  'Get-CimInstance Win32_Process | Where-Object CreationDate | ' +
  "ForEach-Object { '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc() }";
const LISTED_PROCESS = /^(\d+) (\d+) (\d+)\r?$/gm;
const MS_FROM_1601_TO_1970 = 11_644_473_600_000;

export function listCommand(): [program: string, args: string[]] {
  const args = ['-NoProfile', '-NonInteractive', '-Command', LIST_PROCESSES];
  return [systemProgram('WindowsPowerShell\\v1.0\\powershell.exe'), args];
}

export function processesIn(output: string): WindowsProcess[] {
  return [...output.matchAll(LISTED_PROCESS)].map(([, pid, parent, start]) => ({
    pid: Number(pid),
    parent: Number(parent),
    psStart: String(start),
  }));
}

/** When a listed process started, in milliseconds since the epoch. */
export const startOf = ({ psStart = '0' }: { psStart?: string | undefined }) =>
  Number(BigInt(psStart) / 10_000n) - MS_FROM_1601_TO_1970;
