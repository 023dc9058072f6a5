import { join } from 'node:path';
import { isTeamsError, TeamsError, TeamsWarning, withSubject } from '../../errors.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import type { FileRead } from '../../locking/stable-reader.js';
import { inFolder, lockOf, stemOf } from '../../protocol/paths.js';
import {
  compareIds,
  heldForApproval,
  isNumericId,
  readTask,
  sortIds,
  wasGivenOut,
  writeTask,
  type Task,
} from '../../protocol/task-file.js';
import { isFileFault } from '../../storage/io.js';
import { HeapTally } from '../../util/heap-limits.js';
import type { JsonObject } from '../../util/objects.js';
import { decodeText } from '../../util/text-encoding.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { recordWrite } from '../results/record-write.js';
import type { FileContext } from '../file-context.js';
import { corrupt, encodeJson, keepCopy, parseJson } from '../json/json-file.js';
import { weighBytes } from '../json/json-weight.js';
import { TaskIndex } from './task-index.js';
import type { StoredTask, TaskRead } from './task-read.js';

export const HIGH_WATER_FILE = '.highwatermark';

function parseHighWater(path: string, bytes: Buffer): bigint {
  const text = decodeText(bytes).trim();
  if (!/^\d{1,100}$/.test(text)) throw corrupt(path, bytes, 0, 'it is not a number');
  return BigInt(text);
}

/** One folder of tasks. */
export class TaskFolder {
  readonly path: string;
  readonly lock: string;
  readonly index: TaskIndex;
  /** The file that holds the highest id of any task that was removed or reserved. */
  readonly highWaterPath: string;

  constructor(
    readonly context: FileContext,
    readonly folder: string,
  ) {
    this.path = context.paths.taskList(folder);
    this.lock = lockOf(join(this.path, '.lock'));
    this.highWaterPath = join(this.path, HIGH_WATER_FILE);
    this.index = new TaskIndex(this);
  }

  pathOf(id: string): string {
    return inFolder(this.path, `${id}.json`);
  }

  /** Writes the empty `.lock` file that each of Claude Code's lists has. Other tools need it to lock the list. */
  async addMarker(): Promise<void> {
    const { storage } = this.context;
    if (!(await storage.stat(join(this.path, '.lock'))))
      await storage.replace(join(this.path, '.lock'), Buffer.alloc(0));
  }

  /** The ids that have a file, in order. */
  async ids(): Promise<string[]> {
    const names = (await this.context.storage.list(this.path)) ?? [];
    return sortIds(names.map(stemOf).filter((id) => id !== undefined));
  }

  /** Reads a task afresh. Throws `Retry` while the task, or for a new task the list, is locked for a write. */
  async tryRead(id: string): Promise<TaskRead | undefined> {
    const path = this.pathOf(id);
    const parse = (bytes: Buffer) => {
      const raw = parseJson(path, bytes);
      const { value, problem } = readTask(raw, id);
      return { raw, value, problem };
    };
    const unreadable = (damage: TeamsError) => ({ damage: withSubject(damage, { taskId: id }) });
    try {
      const found = await this.context.reader.tryRead(path, parse, [lockOf(path), this.lock]);
      if (!found) return undefined;
      const [bytes, version] = [found.bytes, found.info.version];
      if (found.damage) return { bytes, version, ...unreadable(found.damage) };
      const { raw, value: task, problem } = found.value;
      return task
        ? { bytes, version, task, raw: raw as JsonObject }
        : { bytes, version, ...unreadable(corrupt(path, bytes, 0, problem)) };
    } catch (damage) {
      if (isFileFault(damage)) return unreadable(damage);
      throw damage;
    }
  }

  /** The same as `tryRead`, but it waits for a write in progress. */
  read(id: string, options: WaitOptions = {}): Promise<TaskRead | undefined> {
    return this.context.locker.settle(options, () => this.tryRead(id));
  }

  /** The same as `tryRead`, but a task that is missing or unreadable is an error. */
  async require(id: string): Promise<StoredTask> {
    const found = await this.tryRead(id);
    if (!found?.task) throw found?.damage ?? this.notFound(id);
    return found;
  }

  /**
   * Every task, or `only` some, by id. A task that cannot be read, or a blocker that never existed, has no value and
   * causes a warning.
   */
  async readAll(options: WaitOptions, only?: Iterable<string>): Promise<Map<string, Task | undefined>> {
    const tasks = new Map<string, Task | undefined>();
    const tally = new HeapTally();
    for (const id of only ?? (await this.ids())) {
      const found = await this.read(id, options);
      if (found?.damage) this.warnOfSkipped(id, found.damage);
      if (found?.task && found.bytes) tally.add(weighBytes(found.bytes), `The tasks in ${this.path}`, this.path);
      if (found) tasks.set(id, found.task);
    }
    const unknown = [];
    for (const task of tasks.values()) {
      if (!task || task.status === 'completed') continue;
      for (const id of task.blockedBy.filter((each) => !tasks.has(each))) {
        if ((await this.context.locker.settle(options, () => this.explainMissing(id, task))) !== 'removed')
          unknown.push(id);
      }
    }
    for (const id of unknown) tasks.set(id, undefined);
    return tasks;
  }

  encode(task: Task, raw?: JsonObject): Buffer {
    return encodeJson(this.pathOf(task.id), writeTask(task, raw), this.context.limits.fileBytes, raw);
  }

  /** Writes tasks in order, once all of them are known to fit, and returns them as they now read. */
  async write(held: HeldLocks, tasks: { task: Task; raw?: JsonObject }[]): Promise<Task[]> {
    const files = tasks.map(({ task: given, raw }) => {
      const task = heldForApproval(given);
      return { id: task.id, task, raw, bytes: this.encode(task, raw) };
    });
    for (const { id, task, raw, bytes } of files) {
      await recordWrite(this, held, task, bytes, raw);
      await held.replace(this.pathOf(id), bytes, { beforeCommit: () => this.refuseIfWiped(held, id) });
      this.index.noteWritten(task);
    }
    return files.map(({ id, bytes }) => this.decode(id, bytes));
  }

  decode(id: string, bytes: Buffer): Task {
    const { value, problem } = readTask(JSON.parse(bytes.toString()), id);
    if (!value) throw corrupt(this.pathOf(id), bytes, 0, problem);
    return value;
  }

  /** Runs work on the task `id` under a lock. That is the list's lock, unless another is given. */
  async locked<T>(
    id: string,
    options: WaitOptions,
    work: (held: HeldLocks) => Promise<T>,
    lock = this.lock,
  ): Promise<T> {
    try {
      return await this.context.locker.with(lock, options, work);
    } catch (error) {
      // A list with no folder reads as empty.
      throw isTeamsError(error, 'TEAM_NOT_FOUND') ? this.notFound(id) : error;
    }
  }

  /** Takes the locks of some tasks, by ascending id. */
  async lockTasks(held: HeldLocks, ids: Iterable<string>): Promise<void> {
    for (const id of [...ids].sort(compareIds)) await held.acquire(lockOf(this.pathOf(id)));
  }

  /** The highest id ever given out. With `repair`, which needs the list's lock, a damaged high-water file is copied aside. */
  async highestId({ repair = false } = {}): Promise<bigint> {
    // The files are listed first, because Claude Code's delete raises the high-water mark and then removes the task's
    // file, without the list's lock.
    const highest = BigInt((await this.ids()).findLast(isNumericId) ?? 0);
    const mark = await this.readHighWater(repair);
    return mark > highest ? mark : highest;
  }

  /**
   * Why a blocker had no file when it was read. It was `removed` by a wipe or a delete, or it is `new` since that read,
   * or it is `unknown` to this list, which causes a warning.
   */
  async explainMissing(blocker: string, { id: taskId }: Task): Promise<'removed' | 'new' | 'unknown'> {
    const { storage, warnOnce } = this.context;
    // A wipe raises the high-water mark, which spares a listing of the whole folder. The file is checked last, so that
    // a task that is being created is not taken for a removed one.
    if (wasGivenOut(blocker, await this.readHighWater(false)) || wasGivenOut(blocker, await this.highestId()))
      return (await storage.stat(this.pathOf(blocker))) ? 'new' : 'removed';
    const message = `Task ${taskId} cannot start: it waits for task ${quote(blocker)}, which this list has never had.`;
    const hint = 'Correct or remove the id in "blockedBy".';
    warnOnce(new TeamsWarning('INVALID_TASK', message, { path: this.pathOf(taskId), team: this.folder, taskId, hint }));
    return 'unknown';
  }

  /** Keeps every id up to `id` from being given out again. Needs the list's lock. */
  async reserve(held: HeldLocks, id: bigint): Promise<void> {
    if (id > (await this.readHighWater(true))) await held.replace(this.highWaterPath, Buffer.from(String(id)));
  }

  /** Reads the high-water mark. Throws `Retry` while it is being written. */
  tryReadHighWater(): Promise<FileRead<bigint> | undefined> {
    const path = this.highWaterPath;
    return this.context.reader.tryRead(path, (bytes) => parseHighWater(path, bytes), [this.lock]);
  }

  notFound(id: string): TeamsError {
    const cause = isNumericId(id)
      ? 'Claude Code wipes a list about 5 s after its last task is completed.'
      : "If that is a task's key, give the task's id in its place.";
    const message = `There is no task ${quote(id)} in ${this.path}. ${cause}`;
    return new TeamsError('TASK_NOT_FOUND', message, { path: this.pathOf(id), taskId: id });
  }

  warnOfSkipped(taskId: string, cause: TeamsError): void {
    const message = `Skipped a task. ${cause.message}`;
    this.context.warnOnce(
      new TeamsWarning('INVALID_TASK', message, { cause, path: cause.path, team: this.folder, taskId }),
    );
  }

  /** Claude Code wipes a list under the list's lock alone, and a write without that lock would bring the task back. */
  private async refuseIfWiped(held: HeldLocks, id: string): Promise<void> {
    if (!held.locks.has(this.lock) && !(await this.context.storage.stat(this.pathOf(id)))) throw this.notFound(id);
  }

  private async readHighWater(repair: boolean): Promise<bigint> {
    const { storage, warnOnce } = this.context;
    const path = this.highWaterPath;
    const found = await this.tryReadHighWater();
    if (found?.damage && repair) {
      const message = `${path} holds no number, so the id of a deleted task may be given out again. Its bytes are kept in`;
      warnOnce(
        new TeamsWarning('FILE_REPAIRED', `${message} ${await keepCopy(storage, path, found.bytes)}.`, {
          path,
          team: this.folder,
        }),
      );
    }
    return found?.value ?? 0n;
  }
}
