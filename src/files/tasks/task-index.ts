import type { TeamsError } from '../../errors.js';
import { isInternal, isNumericId, type Task } from '../../protocol/task-file.js';
import { compareForClaim } from '../../protocol/task-readiness.js';
import { HeapTally } from '../../util/heap-limits.js';
import { SharedRun } from '../../util/async/shared-run.js';
import type { FileContext } from '../file-context.js';
import { weighBytes } from '../json/json-weight.js';
import type { TaskRead } from './task-read.js';

// A scan checks every task's file. With one scan every (tasks / 32) claims, a claim pays for 32 checks on average,
// however long the list is.
const CHECKS_PER_CLAIM = 32;
// A list that no agent follows keeps the tasks that a scan reads only up to this weight.
const KEPT_BY_SCAN = 256 * 1024;
// File events can be missed, so the files of a followed list are also checked in turn, at this rate.
const SWEPT_PER_SECOND = 100;
// This is a little less than the time between an agent's polls, so that each poll finds a sweep due.
const SWEEP_EVERY_MS = 900;

/** What the index uses of its `TaskFolder`. */
interface IndexedFolder {
  context: FileContext;
  path: string;
  pathOf(id: string): string;
  ids(): Promise<string[]>;
  tryRead(id: string): Promise<TaskRead | undefined>;
  warnOfSkipped(id: string, cause: TeamsError): void;
}

/** A task's file as it was last seen. An unreadable one has no `task`. */
export interface SeenTask {
  task?: Task | undefined;
  version?: string | undefined;
}

/** Hears of each task that the index reads. `seen` is `undefined` if the task has no file. */
type Follower = (id: string, seen: SeenTask | undefined) => void;

/** An unfinished task. Without `isKept`, only its place in the order of claims is remembered. */
interface Entry extends SeenTask {
  id: string;
  priority: number;
  isKept: boolean;
  weight: number;
}

/**
 * What a store remembers of one list: which tasks are finished, and the others in the order of claims. No claim rests
 * on the index alone, since each claim reads its task and the blockers afresh. The tasks that it hands out are its own
 * copies, which callers must not change.
 */
export class TaskIndex {
  private readonly open = new Map<string, Entry>();
  private readonly order: Entry[] = [];
  /** The version of each completed task's file. */
  private readonly finished = new Map<string, string | undefined>();
  /** The tasks that have to be read before the next search. */
  private readonly stale = new Set<string>();
  private readonly followers = new Set<Follower>();
  private readonly tally = new HeapTally();
  /** The agents of one store wake at the same events, and one run serves them all. */
  private readonly catchUps = new SharedRun(() => this.sweep().then(() => this.readStale()));
  private highest = 0n;
  private claimsUntilScan = 0;
  private isInUse = false;
  private toSweep: string[] = [];
  private lastSweep: { at: number; folderVersion: string | undefined; hasHeardEvent?: boolean } | undefined;

  constructor(private readonly list: IndexedFolder) {}

  /** Counts one claim, and says whether a scan is due. */
  isScanDue(): boolean {
    return --this.claimsUntilScan <= 0;
  }

  /** Checks the file of every task. */
  async scan(): Promise<void> {
    this.isInUse = true;
    const ids = await this.list.ids();
    await this.markChanged(this.withKnown(ids));
    this.highest = BigInt(ids.findLast(isNumericId) ?? 0);
    await this.readStale();
    this.claimsUntilScan = Math.ceil(ids.length / CHECKS_PER_CLAIM);
  }

  /** Every readable unfinished task after a scan, except Claude Code's bookkeeping tasks. */
  async unfinished(): Promise<Task[]> {
    await this.scan();
    for (const { id, isKept } of [...this.order]) if (!isKept) await this.read(id);
    return this.lastRead().filter((task) => !isInternal(task));
  }

  /** The unfinished tasks as they were last read. A search that found nothing has read them all. */
  lastRead(): Task[] {
    return this.order.flatMap(({ task }) => task ?? []);
  }

  /** Tells `follower` of each unfinished task, and then of each later read. Returns a function that ends this. */
  follow(follower: Follower): () => void {
    this.followers.add(follower);
    this.scanAgain();
    for (const entry of this.order) {
      if (entry.isKept) follower(entry.id, entry);
      else this.stale.add(entry.id);
    }
    return () => void this.followers.delete(follower);
  }

  /** Reads the tasks that are known to have changed. The cost of a call does not grow with the list. */
  catchUp(): Promise<void> {
    return this.catchUps.run();
  }

  /** Makes the next `catchUp` check every task. */
  scanAgain(): void {
    this.lastSweep = undefined;
  }

  /** Notes a file event in the list's folder. `id` is the task that it named, if it named one. */
  noteEvent(id: string | undefined): void {
    if (this.lastSweep) this.lastSweep.hasHeardEvent = true;
    if (id !== undefined) this.readAgain(id);
  }

  /** Notes that this store has written a task. */
  noteWritten(task: Task): void {
    if (this.isInUse && task.status === 'completed') this.note(task.id, { task }, false);
    else this.readAgain(task.id);
  }

  /** Makes the next search read a task. */
  readAgain(id: string): void {
    if (this.isInUse) this.stale.add(id);
  }

  /** Whether a task was completed when it was last read. */
  isFinished(id: string): boolean {
    return this.finished.has(id);
  }

  /** The first unfinished task, in the order of claims, that `accept` takes. With `among`, it tries only those ids. */
  async find(accept: (task: Task) => Promise<boolean>, among?: ReadonlySet<string>): Promise<Task | undefined> {
    await this.readStale();
    // The loop steps by entry and not by position, since `order` can change during an await.
    for (let entry: Entry | undefined; (entry = this.after(entry, among));) {
      const task = (await this.refresh(entry.id))?.task;
      // A task whose priority was lowered comes again at its new place.
      if ((task?.priority ?? 0) < entry.priority) continue;
      if (task && (await accept(task))) return task;
    }
    return undefined;
  }

  /** An unfinished task as it is now; `undefined` if it is completed or has no file. */
  async refresh(id: string): Promise<SeenTask | undefined> {
    if (this.finished.has(id) && !this.stale.has(id)) return undefined;
    await this.markChanged([id]);
    const known = this.open.get(id);
    return known?.isKept && !this.stale.has(id) ? known : this.read(id);
  }

  /** The same as `refresh`, but it always reads the file. */
  async read(id: string, { mustKeep = true } = {}): Promise<SeenTask | undefined> {
    // The mark is cleared first, so that an event during the read marks the task again.
    this.stale.delete(id);
    try {
      const found = await this.list.tryRead(id);
      const isKept = mustKeep || this.tally.total + (found?.bytes?.length ?? 0) < KEPT_BY_SCAN;
      if (found?.damage && isKept) this.list.warnOfSkipped(id, found.damage);
      return this.note(id, found, isKept);
    } catch (error) {
      this.stale.add(id);
      throw error;
    }
  }

  /** Puts a task that was just read or written in its place, and tells the followers. */
  private note(id: string, found: (SeenTask & { bytes?: Buffer }) | undefined, isKept: boolean): Entry | undefined {
    const { task, version, bytes } = found ?? {};
    const isOpen = found !== undefined && task?.status !== 'completed';
    const weight = isOpen && isKept && task && bytes ? weighBytes(bytes) : 0;
    const before = this.open.get(id);
    this.tally.add(weight - (before?.weight ?? 0), 'The unfinished tasks');
    if (before) this.order.splice(this.placeOf(before), 1);
    this.open.delete(id);
    this.finished.delete(id);
    if (isOpen) {
      const entry = { id, priority: task?.priority ?? 0, version, task: isKept ? task : undefined, isKept, weight };
      this.open.set(id, entry);
      this.order.splice(this.placeOf(entry), 0, entry);
    } else if (found) this.finished.set(id, version);
    for (const follower of this.followers) follower(id, found && { task });
    return this.open.get(id);
  }

  /** Looks for the changes that no file event has named. */
  private async sweep(): Promise<void> {
    const { storage } = this.list.context;
    const [last, at] = [this.lastSweep, storage.clock.elapsed()];
    if (last && at - last.at < SWEEP_EVERY_MS) return;
    const [folderVersion] = await storage.versionsOf([this.list.path]);
    // Each write under a lock changes the folder. A folder that changed with no event is on a mount that gives none.
    const isUnchanged = folderVersion !== undefined && folderVersion === last?.folderVersion;
    if (last && (isUnchanged || last.hasHeardEvent)) {
      if (this.toSweep.length === 0) this.toSweep = this.withKnown(await this.list.ids());
      await this.markChanged(this.toSweep.splice(0, Math.ceil(((at - last.at) / 1000) * SWEPT_PER_SECOND)));
    } else await this.scan();
    this.lastSweep = { at, folderVersion };
  }

  /** Adds the tasks that the index knows to those of a listing, so that a deleted one is checked too. */
  private withKnown(ids: string[]): string[] {
    return [...new Set([...ids, ...this.open.keys(), ...this.finished.keys()])];
  }

  private async markChanged(ids: string[]): Promise<void> {
    const versionOf = (id: string) => this.finished.get(id) ?? this.open.get(id)?.version;
    const current = await this.list.context.storage.versionsOf(ids.map((id) => this.list.pathOf(id)));
    for (const [at, id] of ids.entries()) if (!current[at] || current[at] !== versionOf(id)) this.stale.add(id);
  }

  /** Reads the stale tasks and the new ones. Ids count up, so it finds a new task without listing the folder. */
  private async readStale(): Promise<void> {
    // A file that cannot be checked ends the count. The next scan reads that file, and reports the failure.
    const exists = (id: string) => this.list.context.storage.stat(this.list.pathOf(id)).catch(() => undefined);
    for (let next = this.highest + 1n; await exists(String(next)); this.highest = next++) this.stale.add(String(next));
    for (const id of [...this.stale])
      if (this.stale.has(id)) await this.read(id, { mustKeep: this.followers.size > 0 });
  }

  private after(last: Entry | undefined, among: ReadonlySet<string> | undefined): Entry | undefined {
    for (let place = last ? this.placeOf(last) : 0, entry; (entry = this.order[place]); place++) {
      if ((!among || among.has(entry.id)) && (!last || compareForClaim(entry, last) > 0)) return entry;
    }
    return undefined;
  }

  private placeOf(entry: Entry): number {
    let [low, high] = [0, this.order.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (compareForClaim(this.order[middle] ?? entry, entry) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
