import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { comparablePath } from './file-system.js';

export const isGitRoot = (folder: string) => existsSync(join(folder, '.git'));

/** A folder, and those above it that may be its project. They end at a repository's root, and below the home folder. */
export function projectFolders(cwd: string): string[] {
  const folder = resolve(cwd);
  const parent = dirname(folder);
  const isLast =
    isGitRoot(folder) || parent === dirname(parent) || comparablePath(parent) === comparablePath(homedir());
  return isLast ? [folder] : [folder, ...projectFolders(parent)];
}
