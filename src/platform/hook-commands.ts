// What a hook of Claude Code runs. It is a shell command where there is a shell, since that starts much faster than Node.
// Windows may have no `sh`, and the one that comes with Git does not know the process ids of Windows.
import { nodeProgram } from './processes/node-program.js';
import { failWithFileCommand, inputHasKeyCommand, removeFileCommand, writeParentPidCommand } from './shell-commands.js';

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

/** As {@link failWithFileCommand}. The file stays if the payload has `keepKey`, which it writes ahead of `before`. */
export function failWithFileHook(variable: string, exitCode: number, keepKey: string, before: string): HookCommand {
  return forThisSystem(variable, failWithFileCommand(variable, exitCode, inputHasKeyCommand(keepKey, before)), [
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
  return forThisSystem(variable, writeParentPidCommand(variable), ["fs.writeFileSync(file, process.ppid + '\\n');"]);
}

export function removeFileHook(variable: string): HookCommand {
  return forThisSystem(variable, removeFileCommand(variable), ['fs.rmSync(file, { force: true });']);
}
