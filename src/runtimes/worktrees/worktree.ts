import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PermanentError } from '../../tasks/permanent-error.js';
import { gitIn, type Git } from './git.js';
import type { Repository } from './repository.js';

export const BRANCH_PREFIX = 'agent-teams/';
/** A file with this ending marks a worktree that is being made, merged or removed. All of its work is on its branch. */
export const UNFINISHED = '.unfinished';
const EARLIER_WORK = 'Keep the work of an earlier attempt';
const remove = (path: string) => rm(path, { recursive: true, force: true });
/** The first entry in a branch's reflog, which outlasts the worktree. */
const startedFrom = (base: string) => `agent-teams: started from ${base}`;

/** One task's worktree. Every method runs under the repository's lock. */
export class Worktree {
  readonly path: string;
  readonly branch: string;
  readonly #ref: string;
  readonly #gitDir: string;
  /** Git's mark for a worktree in use keeps both `prune` and git itself from removing it. */
  readonly #inUse: string;
  readonly #git: Git;
  readonly #repoGit: Git;

  constructor(
    private readonly repository: Repository,
    name: string,
    signal?: AbortSignal,
  ) {
    this.path = join(repository.dir, name);
    this.branch = BRANCH_PREFIX + name;
    this.#ref = `refs/heads/${this.branch}`;
    this.#gitDir = join(repository.gitDir, 'worktrees', name);
    this.#inUse = join(this.#gitDir, 'locked');
    // Without these options, git would look for a repository further up if the folder had lost its own.
    this.#git = gitIn(this.path, ['--git-dir=.git', '--work-tree=.', ...repository.identity], signal);
    this.#repoGit = gitIn(repository.gitDir, ['--git-dir=.', ...repository.identity], signal);
  }

  async open(blockers: string[]): Promise<void> {
    if (existsSync(this.path + UNFINISHED)) await this.discard();
    await this.#removeGitLocks();
    if (!existsSync(this.path)) await this.#whileUnfinished(() => this.#make());
    await writeFile(this.#inUse, 'Its task has not finished.');
    await this.#catchUp();
    for (const blocker of blockers) await this.#mergeBlocker(blocker);
    await mkdir(join(this.path, this.repository.prefix), { recursive: true });
  }

  async save(message: string): Promise<void> {
    await this.#removeGitLocks();
    await this.#commit(message);
    await remove(this.#inUse);
  }

  /** Why the worktree must stay, if it must. */
  async reasonToKeep(): Promise<'unfinished' | 'uncommitted' | undefined> {
    if (existsSync(this.#inUse)) return 'unfinished';
    return (await this.#hasChanges()) || (await this.#holdsRepository()) ? 'uncommitted' : undefined;
  }

  /** Removes the folder and git's record of it. The branch stays. */
  discard(): Promise<void> {
    return this.#whileUnfinished(async () => {
      await remove(this.path);
      await remove(this.#gitDir);
    });
  }

  async #whileUnfinished<T>(work: () => Promise<T>): Promise<T> {
    await writeFile(this.path + UNFINISHED, '');
    const result = await work();
    await remove(this.path + UNFINISHED);
    return result;
  }

  /** The task's last holder may have been killed while git held these. */
  async #removeGitLocks(): Promise<void> {
    const names = existsSync(this.#gitDir) ? await readdir(this.#gitDir) : [];
    for (const name of names) if (name.endsWith('.lock')) await remove(join(this.#gitDir, name));
    await remove(join(this.repository.gitDir, `${this.#ref}.lock`));
  }

  async #make(): Promise<void> {
    // Git still has its record of a folder that the user has deleted.
    await remove(this.#gitDir);
    const { base } = this.repository;
    if ((await this.#repoGit('for-each-ref', this.#ref)) === '')
      await this.#repoGit('update-ref', '--create-reflog', '-m', startedFrom(base), this.#ref, `${base}^{commit}`, '');
    await this.#repoGit('worktree', 'add', '--quiet', this.path, this.branch);
  }

  /** Merges in the base's new commits, so that a retry sees a fix that the user has committed since the failure. */
  async #catchUp(): Promise<void> {
    const { base } = this.repository;
    try {
      if (await this.#holds(this.#ref, base)) return;
      // This run may have started on another branch, whose work does not belong to the task.
      const reflog = await this.#git('reflog', 'show', '--format=%gs', this.#ref, '--');
      if (!reflog.split('\n').includes(startedFrom(base))) return;
      await this.#git('merge-base', this.#ref, base);
      await this.#commit(EARLIER_WORK);
    } catch {
      // The base is gone or unrelated, or the last attempt left something that only the next one can put right.
      return;
    }
    // At a conflict the task goes on from where it was, and the user meets the conflict when merging its branch.
    await this.#merge(base, base.replace('refs/heads/', ''));
  }

  async #mergeBlocker(blocker: string): Promise<void> {
    const ref = `refs/heads/${blocker}`;
    if ((await this.#git('for-each-ref', ref)) === '')
      throw new PermanentError(
        `The branch ${blocker}, with a blocker's work, is not in ${this.repository.gitDir}. If you have merged and deleted it, run "git branch ${blocker}", and retry the task.`,
      );
    // A person who completes a failed task by hand commits nothing, and may or may not want its changes.
    const other = new Worktree(this.repository, blocker.slice(BRANCH_PREFIX.length));
    if (existsSync(other.#inUse) && existsSync(other.path) && (await other.#hasChanges()))
      throw new PermanentError(
        `A blocker's work is not committed in ${other.path}. Commit it to ${blocker} or undo it, and retry the task.`,
      );
    if (await this.#holds(this.#ref, ref)) return;
    await this.#commit(EARLIER_WORK);
    const conflicts = await this.#merge(ref, blocker);
    if (conflicts === '') return;
    throw new PermanentError(
      `The branch ${blocker} has a conflict in ${conflicts}. Merge it by hand in ${this.path}, and retry the task.`,
    );
  }

  /** Gives the names of the files that conflict. If there are any, nothing is merged. */
  #merge(ref: string, name: string): Promise<string> {
    return this.#whileUnfinished(async () => {
      try {
        await this.#git('merge', '--ff', '--no-verify-signatures', '--no-edit', '-m', `Merge ${name}`, ref);
        return '';
      } catch (error) {
        const files = await this.#conflicts();
        if (files === '') throw error;
        await this.#git('merge', '--abort');
        return files;
      }
    });
  }

  async #commit(message: string): Promise<void> {
    const conflicts = await this.#conflicts();
    if (conflicts !== '') throw new Error(`A conflict is left in ${conflicts}. Resolve it, and run "git add".`);
    if (!(await this.#isOnBranch())) {
      if (!(await this.#holds('HEAD', this.#ref)))
        throw new Error(`The worktree ${this.path} has left its branch. Check out ${this.branch} there again.`);
      await this.#git('checkout', '--quiet', '-B', this.branch);
    }
    // Git would commit only a pointer to a repository inside the worktree, and none of its files.
    const untracked = (await this.#git('ls-files', '--others', '--exclude-standard', '-z')).split('\0');
    const nested = untracked.find((name) => name.endsWith('/'));
    if (nested !== undefined)
      throw new Error(
        `${join(this.path, nested)} is a git repository of its own, so its files cannot be committed. Remove its .git, or have git ignore it.`,
      );
    await this.#git('add', '--all');
    const isMerging = existsSync(join(this.#gitDir, 'MERGE_HEAD'));
    if (isMerging || (await this.#git('diff', '--cached', '--name-only')) !== '')
      await this.#git('commit', '--quiet', '--cleanup=whitespace', `--message=${message}`);
  }

  /** Whether a submodule is checked out. Commits that were made in it may exist nowhere else. */
  async #holdsRepository(): Promise<boolean> {
    const links = (await this.#git('ls-files', '--stage', '-z'))
      .split('\0')
      .filter((line) => line.startsWith('160000'));
    return links.some((line) => existsSync(join(this.path, line.slice(line.indexOf('\t') + 1), '.git')));
  }

  async #hasChanges(): Promise<boolean> {
    const changes = await this.#git('status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=none');
    return changes !== '' || !(await this.#isOnBranch());
  }

  async #isOnBranch(): Promise<boolean> {
    return (await this.#git('branch', '--show-current')) === this.branch;
  }

  async #holds(ref: string, other: string): Promise<boolean> {
    return (await this.#git('rev-list', '--max-count=1', `${ref}..${other}`, '--')) === '';
  }

  async #conflicts(): Promise<string> {
    const names = await this.#git('diff', '--name-only', '--diff-filter=U', '-z');
    return names.split('\0').filter(Boolean).join(', ');
  }
}
