import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** Starts a program that outlives this process, its terminal and any signal to its group. It rejects if that fails. */
export async function startDetached(
  program: string,
  args: string[],
  options: { cwd: string; env: Record<string, string> },
): Promise<void> {
  const child = spawn(program, args, { ...options, detached: true, stdio: 'ignore', windowsHide: true });
  await once(child, 'spawn');
  child.unref();
}
