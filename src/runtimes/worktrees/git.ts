import { TeamsError } from '../../errors.js';
import { startGuardedChild } from '../../platform/processes/guarded-child.js';
import { findCommand } from '../child/find-command.js';

// A git hook sets these, and they would turn every command on the user's own checkout.
const PLACE_VARIABLE = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX)$/;
// No one is there to answer a hook or a passphrase prompt, and a clean-up in the background would be killed half way.
const SETTINGS = ['core.hooksPath=/dev/null', 'commit.gpgSign=false', 'gc.auto=0', 'maintenance.auto=false'];

export type Git = (...args: string[]) => Promise<string>;

/** Runs git in a folder, and gives its output. It dies with this process, so it never writes beside a successor. */
export function gitIn(cwd: string, options: string[] = [], signal?: AbortSignal): Git {
  return async (...args) => {
    signal?.throwIfAborted();
    const env: Record<string, string> = {};
    for (const [name, value] of Object.entries(process.env))
      if (value !== undefined && !PLACE_VARIABLE.test(name)) env[name] = value;
    const program = findCommand({ command: 'git', cwd, env, installHint: 'Worktrees need git. Install it.' });
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    const words = [...SETTINGS.flatMap((setting) => ['-c', setting]), ...options, ...args];
    const child = await startGuardedChild(program, words, {
      cwd,
      env,
      onStdout: (bytes) => stdout.push(bytes),
      onStderr: (bytes) => stderr.push(bytes),
    });
    child.closeInput();
    const failure = await child.failure;
    if (failure === undefined) return Buffer.concat(stdout).toString().replace(/\n$/, '');
    const reason = Buffer.concat(stderr).toString().trim() || failure;
    throw new TeamsError('IO_ERROR', `git ${String(args[0])} failed in ${cwd}: ${reason}`, { path: cwd });
  };
}
