import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { systemClock } from '../../util/async/clock.js';
import { identifyChild, type KnownProcess } from './known-process.js';
import { spawnArguments } from './spawn-arguments.js';

// A program's own children can hold its output open long after it has exited.
const LAST_OUTPUT_MS = 200;

export interface Child {
  process: KnownProcess;
  /** Resolves at its exit, with how it failed, such as "exited with code 1", or with nothing if it succeeded. */
  failure: Promise<string | undefined>;
}

/** How a process that has exited failed, or nothing if it succeeded. */
export function failureOf({ exitCode, signalCode }: ChildProcess): string | undefined {
  if (exitCode === 0) return undefined;
  return signalCode ? `was ended by ${signalCode}` : `exited with code ${String(exitCode)}`;
}

/** Starts a program with no shell and no input, and passes on all that it prints. It rejects if that fails. */
export async function startChild(
  [program, ...args]: [string, ...string[]],
  { onOutput, ...place }: { cwd: string; env: Record<string, string>; onOutput: (bytes: Buffer) => void },
): Promise<Child> {
  const [file, words, options] = spawnArguments(program, args, place);
  const spawnedAt = systemClock.now();
  const child = spawn(file, words, { ...options, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true });
  await once(child, 'spawn');
  for (const stream of [child.stdout, child.stderr]) stream.on('data', onOutput);
  const closed = new Promise((resolve) => child.once('close', resolve));
  const failure = new Promise((resolve) => child.once('exit', resolve)).then(async () => {
    await Promise.race([closed, delay(LAST_OUTPUT_MS)]);
    return failureOf(child);
  });
  return { process: await identifyChild(child, spawnedAt), failure };
}
