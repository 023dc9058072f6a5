import { RecordedReader } from '../files/results/task-ends.js';
import { refuseUnwritten } from '../files/tasks/reservations.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import type { StoredTask } from '../files/tasks/task-read.js';
import type { HeldLocks } from '../locking/held-locks.js';
import { wasGivenOut, type Task } from '../protocol/task-file.js';
import { cycleError, cycleThrough } from './task-graph.js';
import { isId } from './task-input.js';

export interface Edge {
  dependent: string;
  blocker: string;
}

export function edgesOf(id: string, blockedBy: readonly string[] = [], blocks: readonly string[] = []): Edge[] {
  return [
    ...blockedBy.map((blocker) => ({ dependent: id, blocker })),
    ...blocks.map((dependent) => ({ dependent, blocker: id })),
  ];
}

export const endsOf = (edges: Edge[]) => edges.flatMap(({ dependent, blocker }) => [dependent, blocker]);

/** Changes to edges, worked out in memory while the list and every task concerned are locked. */
export class EdgeChanges {
  private readonly stored = new Map<string, StoredTask>();
  private readonly tasks = new Map<string, Task>();
  private readonly completedAndWiped = new Set<string>();
  private readonly blockersReadWithoutLock = new Map<string, readonly string[]>();

  constructor(private readonly list: TaskFolder) {}

  /** Locks and reads tasks. Those in `optional` may be unreadable, or still to be written. */
  async load(held: HeldLocks, ids: string[], optional: string[] = []): Promise<void> {
    const all = new Set([...ids, ...optional].filter(isId));
    await this.list.lockTasks(held, all);
    for (const id of all) {
      const found = await this.list.tryRead(id);
      if (found?.damage && ids.includes(id)) throw found.damage;
      if (!found?.task) continue;
      this.stored.set(id, found);
      this.tasks.set(id, found.task);
    }
    const missing = ids.filter((id) => all.has(id) && !this.stored.has(id));
    await refuseUnwritten(this.list, missing);
    const recorded = new RecordedReader();
    for (const id of missing)
      if ((await recorded.readWiped(this.list, id))?.task.status === 'completed') this.completedAndWiped.add(id);
  }

  /** The tasks that were loaded, without the changes. */
  loaded(): Task[] {
    return [...this.stored.values()].map(({ task }) => task);
  }

  get(id: string): Task {
    const task = this.tasks.get(id);
    if (!task) throw this.list.notFound(id);
    return task;
  }

  set(task: Task): void {
    this.tasks.set(task.id, task);
  }

  /**
   * Adds edges. A blocker with no file and an id up to `highest` was wiped or deleted. It holds no task back, so it gets
   * an edge only if the record has its result for the dependent's `inputs`.
   */
  add(edges: Edge[], highest: bigint): void {
    const isWiped = (id: string) => !this.tasks.has(id) && wasGivenOut(id, highest);
    for (const { dependent, blocker } of edges) {
      if (!isWiped(blocker)) this.link(blocker, 'blocks', dependent);
      if (!isWiped(blocker) || this.completedAndWiped.has(blocker)) this.link(dependent, 'blockedBy', blocker);
    }
  }

  remove(edges: Edge[]): void {
    for (const { dependent, blocker } of edges) {
      this.unlink(blocker, 'blocks', dependent);
      this.unlink(dependent, 'blockedBy', blocker);
    }
  }

  async refuseCycles(edges: Edge[], label = (id: string) => id): Promise<void> {
    for (const { dependent, blocker } of edges) {
      const cycle = await cycleThrough(dependent, blocker, (id) => this.blockersOf(id));
      if (cycle) throw cycleError(cycle.map(label));
    }
  }

  /**
   * The tasks from disk that have changed. Only `blockedBy` holds a task back, so those that gain a blocker come
   * `first`: a crash between the two ends of an edge then leaves a task waiting, and never starts one early.
   */
  changed(except?: string): { first: StoredTask[]; last: StoredTask[] } {
    const [first, last]: [StoredTask[], StoredTask[]] = [[], []];
    for (const [id, { task: before, raw }] of this.stored) {
      const task = this.get(id);
      if (task === before || id === except) continue;
      (task.blockedBy.some((blocker) => !before.blockedBy.includes(blocker)) ? first : last).push({ task, raw });
    }
    return { first, last };
  }

  private link(id: string, end: 'blocks' | 'blockedBy', other: string): void {
    const task = this.get(id);
    if (!task[end].includes(other)) this.set({ ...task, [end]: [...task[end], other] });
  }

  private unlink(id: string, end: 'blocks' | 'blockedBy', other: string): void {
    const task = this.tasks.get(id);
    if (task?.[end].includes(other)) this.set({ ...task, [end]: task[end].filter((each) => each !== other) });
  }

  private async blockersOf(id: string): Promise<readonly string[]> {
    const known = this.tasks.get(id)?.blockedBy ?? this.blockersReadWithoutLock.get(id);
    const blockers = known ?? (isId(id) ? (await this.list.tryRead(id))?.task?.blockedBy : undefined) ?? [];
    if (!known) this.blockersReadWithoutLock.set(id, blockers);
    return blockers;
  }
}
