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
  /** Its arguments, which it gets exactly as they are. */
  args?: readonly string[] | undefined;
  /** What stdin gets: the task or message as one line of JSON, or a plain prompt. Default: `json`. */
  input?: 'json' | 'text' | undefined;
  /** How a task's result is read from stdout. A reply is always text. Default: `text`. */
  output?: 'text' | 'json' | undefined;
  /** The folder in which it runs. Default: this process's. A task with a worktree runs there instead. */
  cwd?: string | undefined;
  /** Variables to add to this process's. `undefined` takes one away. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** Gets each line that the program writes to stderr, also in a turn that succeeds. */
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
 * A runtime that starts a program once for each task or message. Stdin gets `{ type: 'task', task, inputs }` or
 * `{ type: 'message', message }`. Stdout, less its last line break, is the result or the reply. Any exit code but 0 is a
 * failure that quotes the end of stdout and stderr. With 75 (`EX_TEMPFAIL`), the program says that it cannot work at the
 * moment, as a handler does with `UnavailableError`.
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
