import { resolve } from 'node:path';
import { quote } from '../../util/text.js';
import { findProgram, isPath, pathIn } from '../find-program.js';
import { systemProgram } from '../windows-system.js';

const LONGEST_LINE = 8000;

interface Place {
  cwd: string | undefined;
  env: Record<string, string>;
}

/** A doubled quote keeps cmd.exe inside the quotes, where `&`, `|`, `<`, `>` and `^` are text. */
function batchWord(word: string): string {
  // No quoting keeps cmd.exe from expanding `%NAME%`, or from ending the command at a line break.
  if (/[%\r\n]/.test(word))
    throw new Error(`it is a batch file, which cannot be given a "%" or a line break, as in ${quote(word)}`);
  if (/^[\w@+:./\\-]+$/.test(word)) return word;
  return `"${word.replace(/\\+(?="|$)/g, '$&$&').replaceAll('"', '""')}"`;
}

/** What to give `spawn`. Windows runs a batch file, such as `npx.cmd`, only through cmd.exe. */
export function spawnArguments(
  program: string,
  args: readonly string[],
  place: Place,
): [program: string, args: readonly string[], options: Place & { windowsVerbatimArguments?: true }] {
  if (process.platform !== 'win32') return [program, args, place];
  const { cwd, env } = place;
  const file = findProgram(isPath(program) ? resolve(cwd ?? '', program) : program, pathIn(env)) ?? program;
  if (!/\.(?:cmd|bat)$/i.test(file)) return [file, args, place];
  const line = [file, ...args].map(batchWord).join(' ');
  if (line.length > LONGEST_LINE) throw new Error(`a batch file's command can have ${LONGEST_LINE} characters at most`);
  return [
    systemProgram('cmd.exe'),
    ['/d', '/v:off', '/s', '/c', `"${line}"`],
    { ...place, windowsVerbatimArguments: true },
  ];
}
