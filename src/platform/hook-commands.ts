// What a hook of Claude Code runs. It is a shell command where there is a shell, since that starts much faster than Node.
// Windows may have no `sh`, and the one that comes with Git does not know the process ids of Windows.
// A file is given as the name of an environment variable that holds its path, so that the path never becomes part of the
// command's text.
import { nodeProgram } from './processes/node-program.js';

/** With `args`, Claude Code runs the command with no shell. */
export interface HookCommand {
  command: string;
  args?: string[];
}

/** `script` has `fs`, and in `file` the value of `variable`. */
function forThisSystem(variable: string, shell: string, script: string[]): HookCommand {
  if (process.platform !== 'win32') return { command: shell };
  const start = `const fs = require('node:fs'), file = process.env.${variable};`;
  return { command: nodeProgram(), args: ['-e', [start, ...script].join(' ')] };
}

/**
 * If the file exists, prints it to stderr, removes it and exits with `exitCode`. The file is renamed first, so that it
 * is printed only once, and a newer file under the same name is not removed unread. The file stays if the payload has
 * `keepKey` ahead of the key `before`, whose value may hold any keys at all. Both keys must be plain words.
 */
export function failWithFileHook(variable: string, exitCode: number, keepKey: string, before: string): HookCommand {
  // Text inside a string cannot match, since its quotes are escaped.
  const keepIf = `LC_ALL=C sed 's/"${before}" *:.*//' | grep -q '[{,] *"${keepKey}" *:'`;
  const shell = [
    `f=$${variable}`,
    '[ -e "$f" ] || exit 0',
    `if ${keepIf}; then text=$(cat "$f" 2>/dev/null) || exit 0; printf %s "$text" >&2; exit ${exitCode}; fi`,
    'mv "$f" "$f.$$" 2>/dev/null || exit 0',
    'cat "$f.$$" >&2',
    'rm -f "$f.$$"',
    `exit ${exitCode}`,
  ];
  return forThisSystem(variable, shell.join('; '), [
    'if (!fs.existsSync(file)) process.exit(0);',
    'let keep = false;',
    `try { keep = '${keepKey}' in JSON.parse(fs.readFileSync(0, 'utf8')); } catch {}`,
    "const taken = keep ? file : file + '.' + process.pid;",
    'try {',
    'if (!keep) fs.renameSync(file, taken);',
    'process.stderr.write(fs.readFileSync(taken));',
    `process.exitCode = ${exitCode};`,
    'if (!keep) fs.rmSync(taken);',
    '} catch {}',
  ]);
}

export function writeParentPidHook(variable: string): HookCommand {
  return forThisSystem(variable, `echo $PPID >"$${variable}"`, ["fs.writeFileSync(file, process.ppid + '\\n');"]);
}

export function removeFileHook(variable: string): HookCommand {
  return forThisSystem(variable, `rm -f "$${variable}"`, ['fs.rmSync(file, { force: true });']);
}
