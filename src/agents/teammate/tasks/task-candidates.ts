import { isInternal, type Task } from '../../../protocol/task-file.js';
import { openBlockers, type TasksById } from '../../../protocol/task-readiness.js';

// A bot's `claim` can change its mind, and the clock can jump. So each update considers this many waiting tasks again.
const RECONSIDERED = 100;

/** Sorts the unfinished tasks by what a bot waits for, so that an update looks only at those that have changed. */
export class TaskCandidates {
  /** The tasks that the bot may claim now. */
  readonly ready = new Set<string>();
  readonly running = new Map<string, Task>();
  /** The unblocked tasks that the bot may not start yet, in the order in which they were considered. */
  readonly #waiting = new Set<string>();
  /** When the clock alone makes a waiting task ready. */
  readonly #readyAt = new Map<string, number>();
  /** The blocked tasks, each under one of its open blockers. */
  readonly #behind = new Map<string, Set<string>>();
  readonly #toConsider = new Set<string>();

  constructor(
    private readonly tasks: TasksById,
    private readonly availableAt: (task: Task) => number,
  ) {}

  /** Has the next update consider a task again, and with it the tasks that it was blocking. */
  noteChange(id: string): void {
    this.#toConsider.add(id);
    if (this.tasks.has(id)) return;
    for (const dependent of this.#behind.get(id) ?? []) this.#toConsider.add(dependent);
    this.#behind.delete(id);
  }

  /** Returns when the clock next makes a task ready, or `Infinity`. */
  update(now: number): number {
    let left = RECONSIDERED;
    for (const id of this.#waiting) {
      if (left-- === 0) break;
      this.#toConsider.add(id);
    }
    for (const [id, time] of this.#readyAt) if (time <= now) this.#toConsider.add(id);
    for (const id of this.#toConsider) this.#consider(id, now);
    this.#toConsider.clear();
    let soonest = Infinity;
    for (const time of this.#readyAt.values()) soonest = Math.min(soonest, time);
    return soonest;
  }

  #consider(id: string, now: number): void {
    for (const group of [this.ready, this.running, this.#waiting, this.#readyAt]) group.delete(id);
    const task = this.tasks.get(id);
    if (!task || isInternal(task)) return;
    if (task.status === 'in_progress') this.running.set(id, task);
    const [blocker] = openBlockers(task, this.tasks);
    if (blocker !== undefined) return void this.#behind.set(blocker, (this.#behind.get(blocker) ?? new Set()).add(id));
    const time = this.availableAt(task);
    if (time <= now) return void this.ready.add(id);
    this.#waiting.add(id);
    if (time < Infinity) this.#readyAt.set(id, time);
  }
}
