import * as z from 'zod';
import { holdGuard } from '../../platform/processes/guard.js';
import { checkInput } from '../../util/check-input.js';
import { findCommand, inFolder } from '../child/find-command.js';
import { withoutSessionMarks, withoutUnset } from '../claude/member-environment.js';
import type { Runtime } from '../runtime.js';
import { CommandSession } from './command-session.js';

/** Options of {@link command}. */
export interface CommandOptions {
  /** The program: a name on `PATH`, or a path. No shell reads it. */
  command: string;
  /** Its arguments, passed exactly as they are. With worktrees, name a script by its absolute path. Default: none. */
  args?: readonly string[] | undefined;
  /** What stdin gets: one line of JSON, or a plain prompt, which suits an agent that runs once. Default: `json`. */
  input?: 'json' | 'text' | undefined;
  /** How a task's result is read from stdout. A reply is always text. Default: `text`. */
  output?: 'text' | 'json' | undefined;
  /**
   * The folder in which it works. A task with a worktree runs there instead. Default: this process's working directory.
   */
  cwd?: string | undefined;
  /**
   * Changes to the environment, which is this process's without the variables that mark a Claude Code session.
   * `undefined` removes a variable. Default: none.
   */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** Gets each line that the program writes to stderr. Default: none, and stderr is only quoted in a failure. */
  onStderr?: ((line: string) => void) | undefined;
}

const schema = z.strictObject({
  command: z.string().min(1),
  args: z.array(z.string()).default([]),
  input: z.enum(['json', 'text']).default('json'),
  output: z.enum(['text', 'json']).default('text'),
  cwd: z.string().min(1).optional(),
  env: z.record(z.string(), z.string().optional()).optional(),
  onStderr: z.custom<(line: string) => void>((value) => typeof value === 'function', 'Expected a function').optional(),
});

/**
 * A runtime that starts a program once for each task or message. Whatever the program leaves running ends with it.
 *
 * - Stdin gets one line of JSON: `{ type: 'task', task, inputs }` or `{ type: 'message', message }`.
 * - Stdout, less its last line break, is the result or the reply.
 * - Any exit code but 0 is a failure that quotes the end of stdout and stderr. With 75 (`EX_TEMPFAIL`), the program
 *   says that it cannot work at the moment, as a handler does with `UnavailableError`.
 * - A task is given up at once, since its work has run, if stdout is not UTF-8, is larger than 4 MiB, or is not the
 *   JSON that was asked for. Print an integer beyond 2⁵³ as a string, or it is refused too.
 *
 * @example
 * ```ts
 * const runtime = command({ command: 'python3', args: ['worker.py'], output: 'json' });
 * await new Teammate({ store, team: 'review', name: 'counter', claim: () => true, runtime }).run();
 * ```
 */
export function command(options: CommandOptions): Runtime {
  const { env, ...settings } = checkInput(schema, options, 'command options');
  return {
    name: 'command',
    start: ({ cwd }) =>
      new Promise((resolve) => {
        const program = { ...settings, env: withoutUnset({ ...withoutSessionMarks(process.env), ...env }) };
        // A program that is missing must fail the start, and not use up the attempts of every task that it claims.
        findCommand(program);
        resolve(new CommandSession(inFolder(program, cwd), holdGuard()));
      }),
  };
}
