import type { TeamsError } from '../../errors.js';
import { isInternal, isNumericId, type Task } from '../../protocol/task-file.js';
import { compareForClaim } from '../../protocol/task-readiness.js';
import type { FileInfo } from '../../storage/storage.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { HeapTally } from '../../util/heap-limits.js';
import { SharedRun } from '../../util/async/shared-run.js';
import type { FileContext } from '../file-context.js';
import { weighBytes } from '../json/json-weight.js';
import { ScanSchedule, type ScanScope } from './scan-schedule.js';
import type { TaskRead } from './task-read.js';

// A full scan checks every task's file. With one scan every (tasks / 32) claims, a claim pays for 32 checks on average,
// however long the list is.
const READS_PER_CLAIM = 32;
// A scan keeps the unfinished tasks that it reads up to this weight, so that a claim need not read them again.
const KEPT_BY_SCAN = 256 * 1024;
const JUST_FINISHED_BYTES = 256 * 1024;

/** What the index uses of its `TaskFolder`. */
interface IndexedFolder {
  context: FileContext;
  path: string;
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

/** A task's place in the order of claims, and the version of the file that gave it. */
interface Rank {
  id: string;
  priority: number;
  version?: string | undefined;
}

/**
 * Remembers which tasks are finished, so that a claim checks only the others. No claim rests on it alone: each
 * reads its task and the blockers afresh. What another process reopens, or gives a new priority, is
 * found at the next full scan.
 */
export class TaskIndex {
  private readonly open = new Map<string, IndexEntry>();
  private readonly finished = new Map<string, string | undefined>();
  /** What this store wrote to the tasks that it completed, until their files are old enough to have a version. */
  private readonly justFinished = new BoundedMap<string, Buffer>(JUST_FINISHED_BYTES, (bytes) => bytes.length + 256);
  private readonly ranks = new Map<string, Rank>();
  private order: Rank[] = [];
  /** The tasks whose priority has to be read before the next search. */
  private readonly unranked = new Set<string>();
  private highest = 0n;
  private claimsUntilScan = 0;
  private isInUse = false;
  /** The weight of the unfinished tasks, all of which the index keeps. */
  private readonly tally = new HeapTally();
  private readonly schedule = new ScanSchedule();
  /** The bots of one store wake at the same events, and one scan serves them all. */
  private readonly dueScans = new SharedRun(() => this.scanIfDue());

  constructor(private readonly list: IndexedFolder) {}

  /** Counts one claim, and says whether a full scan is due. */
  isScanDue(): boolean {
    return --this.claimsUntilScan <= 0;
  }

  async scan(scope: ScanScope = 'all'): Promise<void> {
    this.isInUse = true;
    const ids = await this.list.ids();
    const listed = new Set(ids);
    for (const id of this.finished.keys()) if (!listed.has(id)) this.finished.delete(id);
    const wanted = scope === 'all' ? ids : ids.filter((id) => !this.finished.has(id));
    const unchanged = await this.unchangedAmong(wanted);
    for (const id of wanted) if (!unchanged.has(id) && !(await this.isAsFinishedHere(id))) await this.rank(id);
    this.highest = BigInt(ids.findLast(isNumericId) ?? 0);
    if (scope === 'all') this.claimsUntilScan = Math.ceil(ids.length / READS_PER_CLAIM);
  }

  /** Notes that this store has written a task. */
  noteWritten(task: Task, bytes: Buffer): void {
    if (!this.isInUse) return;
    this.note(task.id, { task });
    if (task.status === 'completed') this.justFinished.set(task.id, bytes);
  }

  /** Whether a task was completed when it was last read. */
  isFinished(id: string): boolean {
    return this.finished.has(id);
  }

  /** Makes the next search read a task. */
  readAgain(id: string): void {
    if (!this.isInUse) return;
    this.finished.delete(id);
    this.unranked.add(id);
  }

  /** Notes that a file event has named a task. If the task was finished, the next search reads it again. */
  noteEvent(id: string): void {
    if (this.finished.has(id)) this.readAgain(id);
  }

  /** The first unfinished task, in the order of claims, that `accept` takes. It gets the index's own copy. */
  async find(accept: (task: Task) => Promise<boolean>): Promise<Task | undefined> {
    await this.addNewest();
    for (const id of this.unranked) await this.rank(id);
    // The loop steps by rank and not by position, since `order` can change during an await.
    for (let rank = this.order[0]; rank !== undefined; rank = this.after(rank)) {
      const task = (await this.refresh(rank.id))?.task;
      // A task whose priority was lowered comes again at its new place.
      if ((task?.priority ?? 0) < rank.priority) continue;
      if (task && (await accept(task))) return task;
    }
    return undefined;
  }

  /**
   * Every readable unfinished task, except Claude Code's bookkeeping tasks. They are the index's own copies. It is for a
   * caller that polls and passes on file events: a task that another process has reopened may show only after its event,
   * or at a later poll.
   */
  async unfinished(): Promise<Task[]> {
    const tasks: Task[] = [];
    await this.dueScans.run();
    await this.find((task) => {
      if (!isInternal(task)) tasks.push(task);
      return Promise.resolve(false);
    });
    return tasks;
  }

  /** The unfinished tasks as they were last read. A search that found nothing has read them all. */
  lastRead(): Task[] {
    return [...this.open.values()].flatMap(({ task }) => task ?? []);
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
    this.note(id, found);
    return found && this.keep(id, found);
  }

  private keep(id: string, found: TaskRead): IndexEntry | undefined {
    if (found.task?.status === 'completed') return undefined;
    const weight = found.task && found.bytes ? weighBytes(found.bytes) : 0;
    const entry = { task: found.task, version: found.version, weight };
    this.tally.add(weight, 'The unfinished tasks');
    this.open.set(id, entry);
    return entry;
  }

  private async scanIfDue(): Promise<void> {
    const { storage } = this.list.context;
    // A folder that cannot be checked has no version, so it is scanned, and the scan reports the failure.
    const folder = await storage.stat(this.list.path).catch(() => undefined);
    const state = { version: folder?.version, at: storage.clock.elapsed() };
    const scope = this.schedule.due(state, this.finished.size);
    if (!scope) return;
    await this.scan(scope);
    this.schedule.noteScan(state, scope);
  }

  /** Reads a task for its place. Few tasks are kept, so the far end of a long list takes up little memory. */
  private async rank(id: string): Promise<void> {
    const found = await this.list.tryRead(id);
    this.note(id, found);
    if (found?.task && this.tally.total + (found.bytes?.length ?? 0) < KEPT_BY_SCAN) this.keep(id, found);
  }

  /** Puts a task that was just read or written in its place, and forgets the earlier copy. */
  private note(id: string, found: Pick<IndexEntry, 'task' | 'version'> | undefined): void {
    this.tally.add(-(this.open.get(id)?.weight ?? 0), 'The unfinished tasks');
    this.open.delete(id);
    this.finished.delete(id);
    this.justFinished.delete(id);
    this.unranked.delete(id);
    const before = this.ranks.get(id);
    if (before) this.order.splice(this.placeOf(before), 1);
    this.ranks.delete(id);
    if (found?.task?.status === 'completed') this.finished.set(id, found.version);
    else if (found) {
      const rank = { id, priority: found.task?.priority ?? 0, version: found.version };
      this.ranks.set(id, rank);
      this.order.splice(this.placeOf(rank), 0, rank);
    }
  }

  /** Whether a task that this store completed still holds the same bytes. That is quicker to tell than to parse it. */
  private async isAsFinishedHere(id: string): Promise<boolean> {
    const bytes = this.justFinished.get(id);
    if (!bytes) return false;
    // After a failure the caller reads the file, and that read reports it.
    const found = await this.list.context.storage.read(this.list.pathOf(id), bytes.length).catch(() => undefined);
    if (!found?.bytes.equals(bytes) || !this.finished.has(id)) return false;
    this.finished.set(id, found.info.version);
    if (found.info.version !== undefined) this.justFinished.delete(id);
    return true;
  }

  private async unchangedAmong(ids: string[]): Promise<Set<string>> {
    const known = ids
      .map((id) => ({ id, version: this.finished.get(id) ?? this.ranks.get(id)?.version }))
      .filter(({ version }) => version !== undefined);
    const current = await this.list.context.storage.versionsOf(known.map(({ id }) => this.list.pathOf(id)));
    return new Set(known.filter(({ version }, at) => version === current[at]).map(({ id }) => id));
  }

  private async isUnchanged(id: string, version: string | undefined): Promise<boolean> {
    return version !== undefined && version === (await this.list.context.storage.versionsOf([this.list.pathOf(id)]))[0];
  }

  /** A failure can be ignored here: the caller then reads the file, and that read reports it. */
  private stat(id: string): Promise<FileInfo | undefined> {
    return this.list.context.storage.stat(this.list.pathOf(id)).catch(() => undefined);
  }

  /** Finds the tasks created since the last scan, without listing the folder: ids count up. */
  private async addNewest(): Promise<void> {
    for (let next = this.highest + 1n; await this.stat(String(next)); this.highest = next++) {
      if (!this.ranks.has(String(next))) this.unranked.add(String(next));
    }
  }

  private after(rank: Rank): Rank | undefined {
    const place = this.placeOf(rank);
    const there = this.order[place];
    return there && compareForClaim(there, rank) === 0 ? this.order[place + 1] : there;
  }

  private placeOf(rank: Rank): number {
    let [low, high] = [0, this.order.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (compareForClaim(this.order[middle] ?? rank, rank) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
