import { basename, dirname, resolve } from 'node:path';

/** The name of a task's worktree, which is also the last part of its branch. */
export const NAME = /^[a-z0-9-]+-[0-9a-f]{8}$/;

/**
 * The default folder for a checkout's worktrees. Inside the checkout the user's tools would find them, and Claude Code
 * asks before each edit under `.git`.
 */
export const folderBeside = (checkout: string) => resolve(dirname(checkout), `${basename(checkout)}.worktrees`);
