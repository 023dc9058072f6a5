import { resolve } from 'node:path';
import { TeamsError } from '../../errors.js';
import { isFolder } from '../../platform/file-system.js';
import { checkMayStartPrograms, findProgram, isPath, pathIn } from '../../platform/find-program.js';
import { quote } from '../../util/text.js';

/** A program to run, with no shell. */
export interface ChildCommand {
  /** A name on the `PATH` of `env`, or a path, which starts from `cwd`. */
  command: string;
  args?: readonly string[] | undefined;
  cwd?: string | undefined;
  /** The whole environment. Build it with `withoutSessionMarks` or `memberEnvironment`. */
  env: Record<string, string>;
  /** What to do if the program is missing. */
  installHint?: string | undefined;
}

/** The file that a command runs. It throws `SPAWN_FAILED` if there is none, or if the working folder is missing. */
export function findCommand({ command, cwd, env, installHint }: ChildCommand): string {
  checkMayStartPrograms();
  const problem = `Cannot start ${JSON.stringify(command)}`;
  if (cwd !== undefined && !isFolder(cwd)) {
    throw new TeamsError('SPAWN_FAILED', `${problem}: its cwd ${JSON.stringify(cwd)} is not a folder.`, { path: cwd });
  }
  const file = findProgram(isPath(command) ? resolve(cwd ?? '', command) : command, pathIn(env));
  if (file !== undefined) return file;
  const cause = isPath(command) ? 'there is no such file, or it is not executable' : 'it is not on PATH';
  const hint = /\s/.test(command)
    ? `No shell is used, so give the program alone, such as ${quote(command.trim().split(/\s/)[0])}, and its arguments apart.`
    : (installHint ?? 'Install it, or give its path.');
  throw new TeamsError('SPAWN_FAILED', `${problem}: ${cause}.`, { hint });
}

/** The same program, to be run in `cwd` if that is given. A relative path still names the file that it named before. */
export function inFolder<T extends ChildCommand>(program: T, cwd: string | undefined): T {
  return cwd === undefined ? program : { ...program, command: findCommand(program), cwd };
}
