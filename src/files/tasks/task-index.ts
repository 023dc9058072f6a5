import type { TeamsError } from '../../errors.js';
import { compareIds, isInternal, isNumericId, type Task } from '../../protocol/task-file.js';
import type { FileInfo } from '../../storage/storage.js';
import { HeapTally } from '../../util/heap-limits.js';
import type { FileContext } from '../file-context.js';
import { weighBytes } from '../json/json-weight.js';
import type { TaskRead } from './task-read.js';

// A full scan checks every task's file. With one scan every (tasks / 32) claims, a claim pays for 32 checks on average,
// however long the list is.
const READS_PER_CLAIM = 32;

/** What the index uses of its `TaskFolder`. */
interface IndexedFolder {
  context: FileContext;
  pathOf(id: string): string;
  ids(): Promise<string[]>;
  tryRead(id: string): Promise<TaskRead | undefined>;
  warnOfSkipped(id: string, cause: TeamsError): void;
}

/** A task as it was last seen. An unreadable one has no `task`. */
export interface IndexEntry {
  task?: Task | undefined;
  version?: string | undefined;
  weight?: number;
}

/**
 * Remembers which tasks are finished, so that a claim checks only the others. No claim rests on it alone: each
 * reads its task and the blockers afresh. A task that another process reopens is found at the next full scan.
 */
export class TaskIndex {
  private readonly open = new Map<string, IndexEntry>();
  private readonly finished = new Map<string, string | undefined>();
  private order: string[] = [];
  private highest = 0n;
  private claimsUntilScan = 0;
  private isInUse = false;
  /** The weight of the unfinished tasks, all of which the index keeps. */
  private readonly tally = new HeapTally();

  constructor(private readonly list: IndexedFolder) {}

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
  noteWritten(id: string): void {
    if (this.isInUse) this.add(id);
  }

  /** The lowest unfinished task that `accept` takes. It gets the index's own copy. */
  async find(accept: (task: Task) => Promise<boolean>): Promise<Task | undefined> {
    await this.addNewest();
    // The loop steps by id and not by position, since `order` can change during an await.
    for (let id = this.order[0]; id !== undefined; id = this.after(id)) {
      const task = (await this.refresh(id))?.task;
      if (task && (await accept(task))) return task;
    }
    return undefined;
  }

  /** Every readable unfinished task, except Claude Code's bookkeeping tasks. They are the index's own copies. */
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
  async refresh(id: string): Promise<IndexEntry | undefined> {
    if (this.finished.has(id)) return undefined;
    const known = this.open.get(id);
    return known && (await this.isUnchanged(id, known.version)) ? known : this.read(id);
  }

  /** The same as `refresh`, but it always reads the file. */
  async read(id: string): Promise<IndexEntry | undefined> {
    const found = await this.list.tryRead(id);
    if (found?.damage) this.list.warnOfSkipped(id, found.damage);
    const isOpen = found && found.task?.status !== 'completed';
    const weight = isOpen && found.task && found.bytes ? weighBytes(found.bytes) : 0;
    this.tally.add(weight - (this.open.get(id)?.weight ?? 0), 'The unfinished tasks');
    if (isOpen) return this.add(id, { task: found.task, version: found.version, weight });
    if (this.open.delete(id)) this.order.splice(this.placeOf(id), 1);
    if (found) this.finished.set(id, found.version);
    else this.finished.delete(id);
    return undefined;
  }

  private async isUnchanged(id: string, version: string | undefined): Promise<boolean> {
    return version !== undefined && version === (await this.stat(id))?.version;
  }

  /** A failure can be ignored here: the caller then reads the file, and that read reports it. */
  private stat(id: string): Promise<FileInfo | undefined> {
    return this.list.context.storage.stat(this.list.pathOf(id)).catch(() => undefined);
  }

  /** Finds the tasks created since the last scan, without listing the folder: ids count up. */
  private async addNewest(): Promise<void> {
    for (let next = this.highest + 1n; await this.stat(String(next)); this.highest = next++) {
      this.add(String(next));
    }
  }

  private add(id: string, known: IndexEntry = this.open.get(id) ?? {}): IndexEntry {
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
