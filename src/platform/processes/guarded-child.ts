import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { systemClock } from '../../util/async/clock.js';
import { atMost } from '../../util/async/deadline.js';
import { endFamily } from './end-processes.js';
import { holdGuard, reportToGuard } from './guard.js';
import { identifyChild } from './known-process.js';
import { processesOf, type Family } from './process-tree.js';
import { spawnArguments } from './spawn-arguments.js';
import { failureOf } from './start-child.js';

// A process that has left the family without a trace can hold the output open for ever.
const LAST_OUTPUT_MS = 1000;

export interface GuardedChildOptions {
  cwd: string | undefined;
  env: Record<string, string>;
  onStdout: (bytes: Buffer) => void;
  onStderr: (bytes: Buffer) => void;
}

/** A child process that takes all that it started with it, when it exits, is ended or loses its host. */
export interface GuardedChild {
  readonly pid: number;
  readonly hasExited: boolean;
  /** Resolves once the whole family is gone and its output is read, with how the child failed, or nothing if it succeeded. */
  readonly failure: Promise<string | undefined>;
  write(text: string): void;
  closeInput(): void;
  /** Notes which processes run now. The result ends all that have been started since. */
  noteProcesses(): Promise<() => Promise<void>>;
  end(): Promise<void>;
}

/** Starts a program with no shell. It rejects with the system's error if that fails. */
export async function startGuardedChild(
  program: string,
  args: readonly string[],
  { cwd, env, onStdout, onStderr }: GuardedChildOptions,
): Promise<GuardedChild> {
  // Each family's variable has another name, so that families can nest.
  const variable = `AGENT_TEAMS_CHILD_${randomBytes(8).toString('hex').toUpperCase()}`;
  const family: Family = { roots: [], mark: `${variable}=1` };
  // The guard knows the mark before there is a child, so that there is no moment at which a kill would leave it behind.
  const releaseGuard = holdGuard(family);
  const spawnedAt = systemClock.now();
  let child: ChildProcessWithoutNullStreams;
  try {
    // On Windows a child that is not detached ends with its parent, and a detached one gets a console window.
    const detached = process.platform !== 'win32';
    const [file, words, options] = spawnArguments(program, args, { cwd, env: { ...env, [variable]: '1' } });
    child = spawn(file, words, { ...options, detached, windowsHide: true });
    await once(child, 'spawn');
  } catch (error) {
    await releaseGuard();
    throw error;
  }
  child.stdout.on('data', onStdout);
  child.stderr.on('data', onStderr);
  // A program need not read its input. How it exits says whether it failed.
  for (const emitter of [child, child.stdin]) emitter.on('error', () => undefined);
  const exited = new Promise((resolve) => child.once('exit', resolve));
  const closed = new Promise((resolve) => child.once('close', resolve));
  const root = await identifyChild(child, spawnedAt);
  family.roots.push(root);
  reportToGuard();
  // From its exit on, the id can be a stranger's, whose children the guard must not take for this one's.
  if (process.platform === 'win32') child.once('exit', reportToGuard);

  let ending: Promise<void> | undefined;
  const endAll = async () => {
    await endFamily(family);
    // Node's handle reaches the child even where no process can be listed.
    child.kill('SIGKILL');
    await atMost(systemClock, LAST_OUTPUT_MS, closed);
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    child.off('exit', reportToGuard);
    await releaseGuard();
  };
  const end = () => (ending ??= endAll());
  return {
    pid: root.pid,
    get hasExited() {
      return child.exitCode !== null || child.signalCode !== null;
    },
    failure: exited.then(end).then(() => failureOf(child)),
    write: (text) => void child.stdin.write(text),
    closeInput: () => void child.stdin.end(),
    async noteProcesses() {
      const spared = await processesOf(family);
      return () => endFamily(family, [root, ...spared]);
    },
    end,
  };
}
