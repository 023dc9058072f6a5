import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { TeamsError } from '../errors.js';

/** Under Node's permission model, a program that may not be read would seem to be missing, and its process too. */
export function checkMayStartPrograms(): void {
  const { permission } = process as { permission?: NodeJS.ProcessPermission };
  if (!permission || (permission.has('child') && permission.has('fs.read'))) return;
  throw new TeamsError('SPAWN_FAILED', "Node's permission model keeps this process from running another program.", {
    hint: 'Finding, starting and ending one needs --allow-child-process and --allow-fs-read=*.',
  });
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Whether a command is a file's path, and not a name to look up on `PATH`. Windows separates folders with `\`. */
export function isPath(command: string): boolean {
  return /[\\/]/.test(command);
}

/** The `PATH` of an environment. Windows ignores the case of names, and Node passes on the first in sorted order. */
export function pathIn(env: Record<string, string>): string | undefined {
  if (process.platform !== 'win32') return env.PATH ?? env.Path;
  const [name] = Object.keys(env)
    .filter((each) => each.toUpperCase() === 'PATH')
    .sort();
  return name && env[name];
}

/** Windows runs a file by its extension. The bare `npx` beside `npx.cmd` is a script for other systems. */
function filesFor(command: string): string[] {
  if (process.platform !== 'win32' || /\.(?:com|exe|bat|cmd)$/i.test(command)) return [command];
  return ['.com', '.exe', '.bat', '.cmd'].map((extension) => command + extension);
}

/** Where a command is, as a shell would find it. */
export function findProgram(command: string, path = ''): string | undefined {
  if (isPath(command)) return filesFor(command).find(isProgram);
  return path
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => (process.platform === 'win32' ? folder.replaceAll('"', '') : folder))
    .flatMap((folder) => filesFor(resolve(folder, command)))
    .find(isProgram);
}
