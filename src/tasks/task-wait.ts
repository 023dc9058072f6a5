import { RecordedReader } from '../files/ensured/task-ends.js';
import { cloneJson } from '../files/json/json-file.js';
import { neverCreated, readReservations, reservationOf } from '../files/tasks/reservations.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import type { TaskRead } from '../files/tasks/task-read.js';
import { stemOf } from '../protocol/paths.js';
import { isNumericId, type Task } from '../protocol/task-file.js';
import { blockedByFailure } from '../protocol/task-readiness.js';
import { ChangeSignal } from '../storage/watch/change-signal.js';
import { isId } from './task-input.js';

/** How a wait for a task ended. Unless the task was `removed`, the outcome has it. */
export type TaskOutcome =
  | {
      /** The task's id. */
      id: string;
      /** A `failed` task was given up. A `blocked` task waits, directly or through others, for a failed or cancelled one. */
      outcome: 'completed' | 'failed' | 'blocked' | 'cancelled';
      /** The task as it was last seen. */
      task: Task;
    }
  | {
      /** The task's id. */
      id: string;
      /** The task was deleted, or Claude Code completed and wiped it before the wait could see it. */
      outcome: 'removed';
      /** The task as it was last seen. It is missing if the task was gone before the wait began. */
      task?: Task;
    };

/** Follows some tasks, and whatever they wait for, until each has an outcome. */
export class TaskWait {
  private readonly reads = new Map<string, TaskRead | undefined>();
  private readonly recorded = new RecordedReader();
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
      const update = () => locker.settle({ signal, timeoutMs: Infinity }, () => this.updateOutcomes(list));
      for (;;) {
        await update();
        if (this.pending.length === 0) {
          // A task may have been retried or reopened while the wait went on for the others. Only a removal is final.
          for (const [id, { outcome }] of this.outcomes) if (outcome !== 'removed') this.outcomes.delete(id);
          this.reads.clear();
          await update();
        }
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

  /** Finds the tasks that another call has yet to write, and fails for an id that never had a task and will get none. */
  private async findUnwritten(list: TaskFolder): Promise<Set<string>> {
    const { reads } = this;
    const unseen = this.pending.filter((id) => !this.lastSeen.has(id));
    for (const id of unseen) if (!reads.has(id)) reads.set(id, await this.recorded.tryRead(list, id));
    const missing = unseen.filter((id) => !reads.get(id));
    const unwritten = new Set<string>();
    if (missing.length === 0) return unwritten;
    // A writer raises the highest id, writes the task, and then ends its reservation. Reading the highest id, then the
    // reservations and then the task therefore never takes a new task for a removed one.
    const highest = await list.highestId();
    const reservations = await readReservations(list);
    for (const id of missing) {
      const reservation = reservationOf(id, reservations);
      if (reservation && !reservation.isAbandoned) {
        unwritten.add(id);
        continue;
      }
      reads.set(id, await this.recorded.tryRead(list, id));
      if (reads.get(id)) continue;
      if (reservation) throw neverCreated(id, reservation);
      if (!(isNumericId(id) && BigInt(id) > 0 && BigInt(id) <= highest)) throw list.notFound(id);
    }
    return unwritten;
  }

  private async updateOutcomes(list: TaskFolder): Promise<void> {
    const { reads } = this;
    const unwritten = await this.findUnwritten(list);
    const pending = this.pending.filter((id) => !unwritten.has(id));
    const relevant = new Set(pending);
    for (const id of relevant) {
      if (!reads.has(id)) reads.set(id, await this.recorded.tryRead(list, id));
      const { task, damage } = reads.get(id) ?? {};
      if (damage) list.warnOfSkipped(id, damage);
      if (task?.status === 'pending') for (const blocker of task.blockedBy.filter(isId)) relevant.add(blocker);
    }
    // A wait behind a blocker that never existed could last for ever, so it says why.
    for (const task of [...relevant].flatMap((id) => reads.get(id)?.task ?? [])) {
      for (const id of task.status === 'pending' ? task.blockedBy : [])
        if (!reads.get(id)) await list.explainMissing(id, task);
    }
    const blocked = blockedByFailure([...relevant].flatMap((id) => reads.get(id)?.task ?? []));
    for (const id of pending) {
      const { task, damage } = reads.get(id) ?? {};
      if (damage) throw damage;
      if (task) this.lastSeen.set(id, task);
      const last = this.lastSeen.get(id);
      // A task that was seen completed stays so when its file is wiped or deleted.
      const outcome = outcomeOf(last?.status === 'completed' ? last : task, blocked);
      if (outcome) this.outcomes.set(id, last ? { id, outcome, task: cloneJson(last) } : { id, outcome: 'removed' });
    }
  }
}

function outcomeOf(task: Task | undefined, blocked: Set<string>): TaskOutcome['outcome'] | undefined {
  if (!task) return 'removed';
  if (task.status === 'completed') return 'completed';
  if (task.cancelled) return 'cancelled';
  if (task.failed) return 'failed';
  return blocked.has(task.id) ? 'blocked' : undefined;
}
