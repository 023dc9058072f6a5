import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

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

/** Where a command is, as a shell would find it. */
export function findProgram(command: string, path = ''): string | undefined {
  if (isPath(command)) return isProgram(command) ? command : undefined;
  return path
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => resolve(folder, command))
    .find(isProgram);
}
