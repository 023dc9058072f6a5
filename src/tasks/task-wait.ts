import { cloneJson } from '../files/json/json-file.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import type { TaskRead } from '../files/tasks/task-read.js';
import { stemOf } from '../protocol/paths.js';
import { isNumericId, type Task } from '../protocol/task-file.js';
import { ChangeSignal } from '../storage/change-signal.js';
import { blockedByFailure } from './task-graph.js';
import { isId } from './task-input.js';

/** How a wait for a task ended. */
export interface TaskOutcome {
  /** The task's id. */
  id: string;
  /**
   * A `failed` task has used up its attempts. A `blocked` task waits, directly or through others, for a failed one.
   * A `removed` task was deleted, or was completed and wiped before the wait could see it.
   */
  outcome: 'completed' | 'failed' | 'blocked' | 'removed';
  /** The task as it was last seen. It is missing only for a task that was gone before the wait began. */
  task?: Task;
}

/** Follows some tasks, and whatever they wait for, until each has an outcome. */
export class TaskWait {
  private readonly reads = new Map<string, TaskRead | undefined>();
  private readonly lastSeen = new Map<string, Task>();
  private readonly outcomes = new Map<string, TaskOutcome>();

  constructor(private readonly ids: string[]) {}

  get pending(): string[] {
    return this.ids.filter((id) => !this.outcomes.has(id));
  }

  async run(list: TaskFolder, signal: AbortSignal): Promise<TaskOutcome[]> {
    const { storage, locker } = list.context;
    const changes = new ChangeSignal(storage, (name) => stemOf(name) !== undefined);
    try {
      for (;;) {
        await locker.settle({ signal, timeoutMs: Infinity }, () => this.updateOutcomes(list));
        if (this.pending.length === 0) return this.ids.flatMap((id) => this.outcomes.get(id) ?? []);
        const changed = await changes.next([list.path], signal);
        for (const name of changed ?? []) this.reads.delete(stemOf(name) ?? '');
        for (const [id, found] of changed ? [] : this.reads) {
          if (!found?.version || found.version !== (await storage.stat(list.pathOf(id)))?.version)
            this.reads.delete(id);
        }
      }
    } finally {
      await changes.close();
    }
  }

  private async updateOutcomes(list: TaskFolder): Promise<void> {
    const { pending, reads } = this;
    const relevant = new Set(pending);
    for (const id of relevant) {
      if (!reads.has(id)) reads.set(id, await list.tryRead(id));
      const { task, damage } = reads.get(id) ?? {};
      if (damage) list.warnOfSkipped(id, damage);
      if (task?.status === 'pending') for (const blocker of task.blockedBy.filter(isId)) relevant.add(blocker);
    }
    const blocked = blockedByFailure([...relevant].flatMap((id) => reads.get(id)?.task ?? []));
    let highest: bigint | undefined;
    for (const id of pending) {
      const { task, damage } = reads.get(id) ?? {};
      if (damage) throw damage;
      if (task) this.lastSeen.set(id, task);
      const last = this.lastSeen.get(id);
      if (!last && !(isNumericId(id) && BigInt(id) > 0 && BigInt(id) <= (highest ??= await list.highestId())))
        throw list.notFound(id);
      const outcome = outcomeOf(task, blocked);
      if (outcome) this.outcomes.set(id, { id, outcome, ...(last && { task: cloneJson(last) }) });
    }
  }
}

function outcomeOf(task: Task | undefined, blocked: Set<string>): TaskOutcome['outcome'] | undefined {
  if (!task) return 'removed';
  if (task.status === 'completed') return 'completed';
  if (task.failed) return 'failed';
  return blocked.has(task.id) ? 'blocked' : undefined;
}
