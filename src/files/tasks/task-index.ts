import { compareIds, isInternal, isNumericId, type Task } from '../../protocol/task-file.js';
import type { FileInfo } from '../../storage/storage.js';
import type { TaskFolder } from './task-folder.js';

// A full scan costs one look at each task, so one every (tasks / 32) claims costs each claim 32, however long the list.
const READS_PER_CLAIM = 32;

/** A task as it was last seen. An unreadable one has no `task`. */
export interface Known {
  task?: Task | undefined;
  version?: string | undefined;
}

/**
 * Remembers which tasks are finished, so that a claim looks only at the others. It is a guide and no more: a claim
 * reads its task and the blockers afresh. A task that another process reopens is found at the next full scan.
 */
export class TaskIndex {
  private readonly open = new Map<string, Known>();
  private readonly finished = new Map<string, string | undefined>();
  private order: string[] = [];
  private highest = 0n;
  private claimsUntilScan = 0;
  private isInUse = false;

  constructor(private readonly list: TaskFolder) {}

  /** Counts one claim, and says whether a full scan is due. */
  isScanDue(): boolean {
    return --this.claimsUntilScan <= 0;
  }

  async scan(): Promise<void> {
    this.isInUse = true;
    const ids = await this.list.ids();
    const listed = new Set(ids);
    for (const id of this.finished.keys()) if (!listed.has(id)) this.finished.delete(id);
    for (const id of ids) {
      if (!this.finished.has(id)) this.add(id);
      else if (!(await this.isUnchanged(id, this.finished.get(id)))) await this.read(id);
    }
    this.highest = BigInt(ids.findLast(isNumericId) ?? 0);
    this.claimsUntilScan = Math.ceil(ids.length / READS_PER_CLAIM);
  }

  /** Notes that this store has written a task. */
  touch(id: string): void {
    if (this.isInUse) this.add(id);
  }

  /** The lowest unfinished task that `accept` takes. It gets the index's own copy. */
  async find(accept: (task: Task) => Promise<boolean>): Promise<Task | undefined> {
    await this.addNewest();
    // By value and not by position, since the order changes while this waits.
    for (let id = this.order[0]; id !== undefined; id = this.after(id)) {
      const task = (await this.refresh(id))?.task;
      if (task && (await accept(task))) return task;
    }
    return undefined;
  }

  /** Every unfinished task that reads, but for Claude Code's bookkeeping. They are the index's own copies. */
  async unfinished(): Promise<Task[]> {
    const tasks: Task[] = [];
    await this.scan();
    await this.find((task) => {
      if (!isInternal(task)) tasks.push(task);
      return Promise.resolve(false);
    });
    return tasks;
  }

  /** An unfinished task as it is now; `undefined` if it is completed or has no file. */
  async refresh(id: string): Promise<Known | undefined> {
    if (this.finished.has(id)) return undefined;
    const known = this.open.get(id);
    return known && (await this.isUnchanged(id, known.version)) ? known : this.read(id);
  }

  /** As `refresh`, from the file's bytes. */
  async read(id: string): Promise<Known | undefined> {
    const found = await this.list.tryRead(id);
    if (found?.damage) this.list.warnOf(found.damage);
    if (found && found.task?.status !== 'completed') return this.add(id, { task: found.task, version: found.version });
    if (this.open.delete(id)) this.order.splice(this.placeOf(id), 1);
    if (found) this.finished.set(id, found.version);
    else this.finished.delete(id);
    return undefined;
  }

  private async isUnchanged(id: string, version: string | undefined): Promise<boolean> {
    return version !== undefined && version === (await this.stat(id))?.version;
  }

  /** A failure here only means that the file is read, which reports it. */
  private stat(id: string): Promise<FileInfo | undefined> {
    return this.list.context.storage.stat(this.list.pathOf(id)).catch(() => undefined);
  }

  /** Finds the tasks created since, without listing the folder: ids count up. */
  private async addNewest(): Promise<void> {
    for (let next = this.highest + 1n; await this.stat(String(next)); this.highest = next++) {
      this.add(String(next));
    }
  }

  private add(id: string, known: Known = this.open.get(id) ?? {}): Known {
    this.finished.delete(id);
    if (!this.open.has(id)) this.order.splice(this.placeOf(id), 0, id);
    this.open.set(id, known);
    return known;
  }

  private after(id: string): string | undefined {
    const place = this.placeOf(id);
    return this.order[this.order[place] === id ? place + 1 : place];
  }

  private placeOf(id: string): number {
    let [low, high] = [0, this.order.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (compareIds(this.order[middle] ?? '', id) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
