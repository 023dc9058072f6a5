// A host that is killed runs no code, so a second process, the guard, ends its children then. The guard learns of the
// host's end when the pipe between them closes. One guard serves all the children of a host.
import { spawn, type ChildProcess } from 'node:child_process';
import { parse } from 'node:path';
import type { Writable } from 'node:stream';
import { livesOnWindows, type ChildLife } from './known-process.js';
import { nodeProgram } from './node-program.js';
import type { Family } from './process-tree.js';

/** guard-program.ts with all that it imports. The build fills it in. */
declare const GUARD_SOURCE: string;

/** One line of the guard's input: the families that it ends if the input closes after this line. */
export type GuardReport = (Family & { life: ChildLife | undefined })[];

interface Guard {
  child: ChildProcess;
  closed: Promise<void>;
}

const holds = new Set<{ family: Family | undefined }>();
let guard: Guard | undefined;

function startGuard(): Guard {
  // NODE_OPTIONS could load the host's own code. The others decide where `ps` is and how it writes a time.
  const inherited = Object.entries(process.env).filter(([name]) =>
    /^(PATH|SystemRoot|TZ|LANG|LC_.*|LD_.*)$/i.test(name),
  );
  const child = spawn(nodeProgram(), ['-e', GUARD_SOURCE], {
    cwd: parse(process.execPath).root,
    env: { ...Object.fromEntries(inherited), ELECTRON_RUN_AS_NODE: '1', BUN_BE_BUN: '1' },
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    windowsHide: true,
  });
  const closed = new Promise<void>((resolve) => {
    const forget = () => {
      if (guard?.child === child) guard = undefined;
      resolve();
    };
    child.on('error', forget).on('exit', forget);
  });
  // A guard that has died is replaced at the next report.
  const input = child.stdin as (Writable & { unref?: () => void }) | undefined;
  input?.on('error', () => undefined);
  // On Bun the input is no socket, and has no `unref`.
  input?.unref?.();
  child.unref();
  return { child, closed };
}

/** Tells the guard of the families as they are now. */
export function reportToGuard(): void {
  guard ??= startGuard();
  const families: GuardReport = [...holds].flatMap(({ family }) =>
    family ? { ...family, life: family.roots[0] && livesOnWindows.get(family.roots[0]) } : [],
  );
  guard.child.stdin?.write(`${JSON.stringify(families)}\n`);
}

/**
 * Keeps the guard running, and has it watch `family` if one is given. The result lets go, and the last to let go ends
 * the guard. Whoever starts many children in a row holds the guard in between, which saves starting one for each.
 */
export function holdGuard(family?: Family): () => Promise<void> {
  const hold = { family };
  holds.add(hold);
  reportToGuard();
  return async () => {
    if (!holds.delete(hold) || !guard) return;
    if (holds.size > 0) {
      reportToGuard();
      return;
    }
    const { child, closed } = guard;
    guard = undefined;
    child.ref();
    child.kill('SIGKILL');
    await closed;
  };
}
