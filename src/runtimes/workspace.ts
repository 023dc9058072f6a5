// The seam between a `Teammate` and whatever gives each of its tasks a folder.
import type { Task } from '../protocol/task-file.js';

/** Gives each task a folder and a branch of its own. Only `worktrees` makes one. */
export interface Workspace {
  /** Rejects with the cause if no task could get a folder. A teammate calls it as it starts. */
  check(): Promise<void>;
  /** @internal A new name. The task stores it before anything is made, so that a crash leaves nothing unnamed. */
  nameBranch(team: string, task: Task): string;
  /** @internal Makes the branch's folder or finds it again, and merges the blockers' branches into it. */
  open(branch: string, options: { blockers: string[]; signal: AbortSignal }): Promise<string>;
  /** @internal Commits all that has changed in the branch's folder. */
  save(branch: string, options: { message: string; signal: AbortSignal }): Promise<void>;
}
