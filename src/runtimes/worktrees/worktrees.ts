import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { holdGuard } from '../../platform/processes/guard.js';
import { PermanentError } from '../../tasks/permanent-error.js';
import { internalsOf } from '../../teams/store-internals.js';
import { TeamStore } from '../../teams/team-store.js';
import { checkInput } from '../../util/check-input.js';
import { cutText, quote } from '../../util/text.js';
import { checkCall, type WaitOptions } from '../../util/wait-options.js';
import type { Workspace } from '../workspace.js';
import { NAME } from './names.js';
import { findRepository, type Repository } from './repository.js';
import { BRANCH_PREFIX, UNFINISHED, Worktree } from './worktree.js';

/** Options of {@link worktrees}. */
export interface WorktreesOptions {
  /** A checkout, or a folder in one. A task's `cwd` is the same folder in its worktree. */
  repo: string;
  /** The branch, tag or commit that tasks start from. Default: the branch that is checked out when the teammate starts. */
  base?: string | undefined;
  /** The folder that holds the worktrees. Default: `NAME.worktrees`, beside the checkout. */
  dir?: string | undefined;
}

/** A worktree that a task has left. */
export interface LeftWorktree {
  /** Its folder. */
  path: string;
  /** Its branch, which is never removed. */
  branch: string;
  /** Why it is not removed: its task is running or has failed, or it holds changes that are not on its branch. */
  keptBecause?: 'unfinished' | 'uncommitted' | undefined;
}

/** A {@link Workspace} of git worktrees. */
export interface Worktrees extends Workspace {
  /**
   * Lists the tasks' worktrees. With `remove` (default: `false`), it removes those that have no `keptBecause`, with
   * their ignored files. Branches stay.
   */
  prune(options?: WaitOptions & { remove?: boolean | undefined }): Promise<LeftWorktree[]>;
}

const word = z.string().min(1);
const schema = z.strictObject({ repo: word, base: word.optional(), dir: word.optional() });
const LONGEST_MESSAGE = 1000;

/** A task's file can be edited, and must not be able to name a branch of the user's. */
function nameOf(branch: string): string {
  const name = branch.slice(BRANCH_PREFIX.length);
  if (branch.startsWith(BRANCH_PREFIX) && NAME.test(name)) return name;
  throw new PermanentError(`${quote(branch)} is not a branch that was made for a task.`);
}

/**
 * Gives each task a git worktree, so that agents do not overwrite each other's edits. Its branch, `task.branch`, starts
 * from `base` with its blockers' branches merged in. At a conflict the task is given up, with an error that names the
 * files. What the task has changed is committed there before it completes, unsigned and with no git hooks. Merging the
 * branch into your own is left to you, and the worktree stays until {@link Worktrees.prune} removes it.
 *
 * A runtime does the task in the worktree, and `onTask` gets the folder as `cwd`. A retry goes on in the same worktree
 * and in the task's own conversation, whichever teammate makes it. New commits of `base` are merged in first, unless
 * they conflict. Messages are handled in the runtime's usual folder.
 *
 * @example
 * ```ts
 * await lead.spawn({ name: 'coder', runtime: headlessClaude(), workspace: worktrees({ repo: '.' }) });
 * ```
 */
export function worktrees(options: WorktreesOptions): Worktrees {
  const given = checkInput(schema, options, 'worktrees options');
  const [repo, dir] = [resolve(given.repo), given.dir && resolve(given.dir)];
  const { locker } = internalsOf(new TeamStore({ root: repo }));
  let found: Repository | undefined;
  const find = async () => (found ??= await findRepository(repo, given.base ?? 'HEAD', dir));

  /** Git fails on a worktree that another git has half made, so all processes take turns in one repository. */
  async function locked<T>(wait: WaitOptions, work: (repository: Repository) => Promise<T>): Promise<T> {
    const releaseGuard = holdGuard();
    try {
      const repository = await find();
      const { signal, timeoutMs = Infinity } = wait;
      return await locker.with(join(repository.gitDir, 'agent-teams.lock'), { signal, timeoutMs }, async () => {
        for (const name of await namesIn(repository, UNFINISHED)) await new Worktree(repository, name).discard();
        return work(repository);
      });
    } finally {
      await releaseGuard();
    }
  }

  return {
    async check() {
      await find();
    },
    nameBranch(team, { id, key, subject }) {
      const words = `${team.slice(0, 20)} ${id} ${key ?? subject}`
        .toLowerCase()
        .slice(0, 50)
        .match(/[a-z0-9]+/g);
      return BRANCH_PREFIX + [...(words ?? ['task']), randomBytes(4).toString('hex')].join('-');
    },
    open: (branch, { blockers, signal }) =>
      locked({ signal }, async (repository) => {
        blockers.forEach(nameOf);
        await mkdir(repository.dir, { recursive: true });
        const worktree = new Worktree(repository, nameOf(branch), signal);
        await worktree.open(blockers);
        return resolve(worktree.path, repository.prefix);
      }),
    save: (branch, { message, signal }) =>
      locked({ signal }, (repository) =>
        new Worktree(repository, nameOf(branch), signal).save(cutText(message.replaceAll('\0', ' '), LONGEST_MESSAGE)),
      ),
    prune: async (wait = {}) =>
      locked(checkCall(wait, ['remove']), async (repository) => {
        const left: LeftWorktree[] = [];
        for (const name of await namesIn(repository, '')) {
          const worktree = new Worktree(repository, name, wait.signal);
          const keptBecause = await worktree.reasonToKeep();
          if (wait.remove === true && !keptBecause) await worktree.discard();
          left.push({ path: worktree.path, branch: worktree.branch, keptBecause });
        }
        return left;
      }),
  };
}

/** The worktrees that git has a record of, and for which the folder holds an entry with this ending. */
async function namesIn({ gitDir, dir }: Repository, ending: string): Promise<string[]> {
  const records = join(gitDir, 'worktrees');
  const names = existsSync(records) ? await readdir(records) : [];
  return names.filter((name) => NAME.test(name) && existsSync(join(dir, name + ending)));
}
