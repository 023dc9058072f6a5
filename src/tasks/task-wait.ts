import { TeamsError } from '../errors.js';
import { RecordedReader } from '../files/results/task-ends.js';
import { cloneJson } from '../files/json/json-file.js';
import { neverCreated, readReservations, reservationOf } from '../files/tasks/reservations.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import type { TaskRead } from '../files/tasks/task-read.js';
import { stemOf } from '../protocol/paths.js';
import { isNumericId, type Task } from '../protocol/task-file.js';
import { stateOfTask } from '../protocol/task-readiness.js';
import { ChangeSignal } from '../storage/watch/change-signal.js';
import { quote } from '../util/text.js';
import { isId } from './task-input.js';
import type { Completed } from './typed-task.js';

/** How a wait for a task ended. Unless the task was `removed`, the outcome has it. */
export type TaskOutcome<Given = Task> =
  | {
      /** The task's id. */
      id: string;
      /** The work is done. */
      outcome: 'completed';
      /** The task, with its result. */
      task: Completed<Given>;
    }
  | {
      /** The task's id. */
      id: string;
      /** A `failed` task was given up. A `blocked` task waits, directly or through others, for a failed or cancelled one. */
      outcome: 'failed' | 'blocked' | 'cancelled';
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

/** Follows some tasks, and whatever they wait for, until each has an outcome. It looks only at those that change. */
export class TaskWait {
  private readonly reads = new Map<string, TaskRead | undefined>();
  /** The tasks whose files have changed since the last update. */
  private readonly changed = new Set<string>();
  /** For each blocker, the tasks that were seen to wait for it. */
  private readonly dependents = new Map<string, Set<string>>();
  private readonly givenUp = new Set<string>();
  /** The blockers that have no file and were not removed, which hold their tasks back. */
  private readonly neverWritten = new Set<string>();
  private readonly recorded = new RecordedReader();
  private readonly lastSeen = new Map<string, Task>();
  private readonly outcomes = new Map<string, TaskOutcome>();

  private readonly undecided: Set<string>;

  constructor(private readonly ids: string[]) {
    this.undecided = new Set(ids);
    for (const id of ids) this.changed.add(id);
  }

  /** Names the first tasks that have no outcome yet, each with its subject and state if the wait has seen it. */
  describePending(now: number): string {
    const known = new Map<string, Task | undefined>();
    for (const [id, read] of this.reads) if (read ?? this.neverWritten.has(id)) known.set(id, read?.task);
    const describe = (id: string) => {
      const task = this.lastSeen.get(id);
      return task ? `${id} (${quote(task.subject)}, ${stateOfTask(task, known, now)})` : id;
    };
    return `task${this.undecided.size === 1 ? '' : 's'} ${[...this.undecided].slice(0, 20).map(describe).join(', ')}`;
  }

  async run(list: TaskFolder, signal: AbortSignal): Promise<TaskOutcome[]> {
    const { storage, locker } = list.context;
    const changes = new ChangeSignal(storage, (name) => stemOf(name) !== undefined);
    try {
      const update = () => locker.settle({ signal, timeoutMs: Infinity }, () => this.updateOutcomes(list));
      for (;;) {
        await update();
        if (this.undecided.size === 0) {
          // A task may have been retried or reopened while the wait went on for the others. Only a removal is final.
          for (const [id, { outcome }] of this.outcomes) if (outcome !== 'removed') this.undecided.add(id);
          this.forget([...this.reads.keys()]);
          await update();
        }
        if (this.undecided.size === 0) return this.ids.flatMap((id) => this.outcomes.get(id) ?? []);
        const names = await changes.next([list.path], signal);
        this.forget(names ? [...names].flatMap((name) => stemOf(name) ?? []) : await this.findChanged(list));
      }
    } finally {
      await changes.close();
    }
  }

  /** Has the next update read again those of these tasks that the wait follows. */
  private forget(ids: string[]): void {
    for (const id of ids) if (this.reads.delete(id)) this.changed.add(id);
  }

  /** File events can be missed, so each poll compares the versions of the files. */
  private async findChanged(list: TaskFolder): Promise<string[]> {
    const ids = [...this.reads.keys()].filter((id) => this.undecided.has(id) || this.dependents.has(id));
    const versions = await list.context.storage.versionsOf(ids.map((id) => list.pathOf(id)));
    return ids.filter((id, at) => !versions[at] || versions[at] !== this.reads.get(id)?.version);
  }

  /** Finds the tasks that another call has yet to write, and fails for an id that never had a task and will get none. */
  private async findUnwritten(list: TaskFolder): Promise<Set<string>> {
    const { reads } = this;
    const unseen = [...this.changed].filter((id) => this.undecided.has(id) && !this.lastSeen.has(id));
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
      if (!(isNumericId(id) && BigInt(id) > 0 && BigInt(id) <= highest)) throw await notFoundError(list, id);
    }
    return unwritten;
  }

  private async updateOutcomes(list: TaskFolder): Promise<void> {
    const { reads, changed } = this;
    const unwritten = await this.findUnwritten(list);
    // The loop also visits the blockers that it adds.
    for (const id of changed) {
      if (!reads.has(id)) reads.set(id, await this.recorded.tryRead(list, id));
      const { task, damage } = reads.get(id) ?? {};
      if (damage) list.warnOfSkipped(id, damage);
      if (task?.failed) this.givenUp.add(id);
      else this.givenUp.delete(id);
      for (const blocker of blockersOf(task).filter(isId)) {
        this.dependents.set(blocker, (this.dependents.get(blocker) ?? new Set()).add(id));
        if (!reads.has(blocker)) changed.add(blocker);
      }
    }
    // A wait behind a blocker that never existed could last for ever, so it says why.
    for (const task of [...changed].flatMap((id) => reads.get(id)?.task ?? [])) {
      for (const id of blockersOf(task))
        if (!reads.get(id) && (await list.explainMissing(id, task)) !== 'removed') this.neverWritten.add(id);
    }
    const blocked = this.findBlocked();
    for (const id of [...changed, ...blocked].filter((each) => this.undecided.has(each) && !unwritten.has(each))) {
      const { task, damage } = reads.get(id) ?? {};
      if (damage) throw damage;
      if (task) this.lastSeen.set(id, task);
      const last = this.lastSeen.get(id);
      // A task that was seen completed stays so when its file is wiped or deleted.
      const outcome = outcomeOf(last?.status === 'completed' ? last : task, blocked);
      if (outcome) this.outcomes.set(id, last ? { id, outcome, task: cloneJson(last) } : { id, outcome: 'removed' });
      if (outcome) this.undecided.delete(id);
    }
    changed.clear();
  }

  /** The tasks that wait, directly or through others, for a task that was given up or cancelled. */
  private findBlocked(): Set<string> {
    const waitingFor = (blocker: string) =>
      [...(this.dependents.get(blocker) ?? [])].filter((id) => blockersOf(this.reads.get(id)?.task).includes(blocker));
    const blocked = new Set([...this.givenUp].flatMap(waitingFor));
    for (const id of blocked) for (const next of waitingFor(id)) blocked.add(next);
    return blocked;
  }
}

async function notFoundError(list: TaskFolder, id: string): Promise<TeamsError> {
  const keyed = [...(await list.readAll({})).values()].findLast((task) => task?.key === id);
  if (!keyed) return list.notFound(id);
  const message = `A wait takes ids. ${quote(id)} is a key, and its task has the id ${quote(keyed.id)}.`;
  return new TeamsError('TASK_NOT_FOUND', message, { taskId: id });
}

const blockersOf = (task: Task | undefined) => (task?.status === 'pending' ? task.blockedBy : []);

function outcomeOf(task: Task | undefined, blocked: Set<string>): TaskOutcome['outcome'] | undefined {
  if (!task) return 'removed';
  if (task.status === 'completed') return 'completed';
  if (task.cancelled) return 'cancelled';
  if (task.failed) return 'failed';
  return blocked.has(task.id) ? 'blocked' : undefined;
}
