import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isGitRoot, projectFolders } from '../../platform/project-folders.js';
import { folderBeside, NAME } from '../../runtimes/worktrees/names.js';
import type { PruneResult } from './prune.js';

/** The tasks' worktrees of the checkout that holds `cwd`. This runs no git and takes no lock, so it cannot say which may go. */
export async function findWorktrees(cwd: string): Promise<PruneResult[]> {
  const checkout = projectFolders(cwd).find(isGitRoot);
  const dir = checkout && folderBeside(checkout);
  if (!dir || !existsSync(dir)) return [];
  const names = (await readdir(dir)).filter((name) => NAME.test(name) && isGitRoot(join(dir, name)));
  const keptBecause = 'Only "prune --worktrees" removes it.';
  return names.map((name) => ({ kind: 'worktree', name, path: join(dir, name), keptBecause, outcome: 'kept' }));
}
