import { randomBytes } from 'node:crypto';
import { TeamsError, TeamsWarning } from '../../errors.js';
import { EnsureRecord, markedJson, type KeyEntry } from '../../files/ensured/ensure-record.js';
import type { FileContext } from '../../files/file-context.js';
import { readReservations } from '../../files/tasks/reservations.js';
import type { TaskFolder } from '../../files/tasks/task-folder.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { lockOf } from '../../protocol/paths.js';
import { isNumericId, type Task } from '../../protocol/task-file.js';
import { checkInput } from '../../util/check-input.js';
import { suggestNames } from '../../util/near-names.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { createTasks, newTask, toBatch, type Batch } from '../create-tasks.js';
import type { Edge } from '../edge-changes.js';
import { updateTask } from '../edit-task.js';
import { isId, keyedTasksSchema, withOwnMetadata, type NewTask } from '../task-input.js';
import { findEnsured, linkRecord, type Found } from './find-ensured.js';

// Another call holds the record's lock for as long as its whole graph takes to write. A dead holder's lock goes stale.
const RECORD_LOCK_TIMEOUT_MS = 600_000;

/** A task as `ensure` gives it. */
export interface EnsuredTask extends Task {
  /**
   * Set if the task's file went before any SDK process saw how it ended, so that it may have been completed or deleted.
   * Its other fields are then those of a new task, and `waitFor` gives `removed`.
   */
  outcomeUnknown?: true;
}

/** What `ensure` takes. */
export interface EnsureOptions extends WaitOptions {
  /** `true` to create a task again if its outcome is unknown, at the risk that its work is done twice. */
  redoUnknown?: boolean | undefined;
}

const REDO_HINT = 'To run it again, use redoUnknown (in the command, --force).';

/** One call, while it holds the record's lock. */
class Ensuring {
  private readonly found = new Map<string, Found>();
  private entries = new Map<string, KeyEntry>();

  constructor(
    private readonly list: TaskFolder,
    private readonly record: EnsureRecord,
    private readonly batch: Batch,
    private readonly held: HeldLocks,
    private readonly wait: WaitOptions,
  ) {}

  async run(redoUnknown: boolean): Promise<Map<string, EnsuredTask>> {
    const { list, record, batch, found, wait } = this;
    if (!(await record.isLinked()))
      await list.context.locker.with(list.lock, wait, (held) => linkRecord(list, record, held));
    this.entries = await record.readKeys();
    await this.refuseUnknownKeys();
    await this.find([...batch.specs.keys(), ...batch.existingIds]);
    const isDue = (state = 'absent') => state === 'absent' || (state === 'unknown' && redoUnknown);
    const due = new Set([...batch.specs.keys()].filter((key) => isDue(found.get(key)?.state)));
    const replaced = new Set([...due].flatMap((key) => found.get(key)?.id ?? []));
    const touchesDue = ({ dependent, blocker }: Edge) => due.has(dependent) || due.has(blocker);
    const edges = batch.edges.filter(({ dependent }) => due.has(dependent) || this.canWait(dependent));
    for (const { dependent, blocker } of edges)
      if (due.has(dependent) && !due.has(blocker)) this.refuseIfLost(blocker, dependent);

    for (const edge of edges) if (!touchesDue(edge)) await this.addEdge(edge);
    const created = due.size > 0 ? await this.create(due, edges.filter(touchesDue)) : new Map<string, Task>();
    await this.dropEdgesTo(replaced);
    if (due.size > 0) await this.find([...batch.specs.keys()].filter((key) => !due.has(key)));
    return new Map(
      [...batch.specs].map(([key, spec]): [string, EnsuredTask] => [key, created.get(key) ?? this.taskOf(key, spec)]),
    );
  }

  private async refuseUnknownKeys(): Promise<void> {
    const { list, batch, entries } = this;
    for (const end of batch.existingIds.filter((each) => !entries.has(each) && !isNumericId(each))) {
      if (isId(end) && (await list.context.storage.stat(list.pathOf(end)))) continue;
      throw new TeamsError('TASK_NOT_FOUND', `An edge names ${quote(end)}, but no task has that key.`, {
        hint: suggestNames(end, [...new Set([...batch.specs.keys(), ...entries.keys()])]),
      });
    }
  }

  private async find(keys: string[]): Promise<void> {
    const reservations = await readReservations(this.list);
    for (const entry of keys.flatMap((key) => this.entries.get(key) ?? [])) {
      this.found.set(entry.key, await findEnsured(this.list, this.record, entry, reservations, this.wait));
    }
  }

  /** A task that has started or ended gains nothing from a new blocker. An id is left for the write to check. */
  private canWait(end: string): boolean {
    const found = this.found.get(end);
    return !found || (found.state === 'listed' && found.task.status === 'pending');
  }

  private refuseIfLost(blocker: string, dependent: string): void {
    const found = this.found.get(blocker);
    if (!found || found.state === 'listed' || (found.state === 'wiped' && !found.task.cancelled)) return;
    const fate = found.state === 'unknown' ? 'is gone, and may or may not have been completed' : 'is gone unfinished';
    throw new TeamsError('TASK_NOT_FOUND', `${quote(dependent)} waits for ${quote(blocker)}, whose task ${fate}.`, {
      taskId: found.id,
      hint: `Drop that edge, or give the blocker a new key. ${found.state === 'unknown' ? REDO_HINT : ''}`.trim(),
    });
  }

  /** Adds an edge between tasks that exist, which the graph has gained or a crash left half written. */
  private async addEdge(edge: Edge): Promise<void> {
    const read = async (end: string) => {
      const found = this.found.get(end);
      if (found) return found.state === 'listed' ? found.task : undefined;
      if (!isId(end)) throw this.list.notFound(end);
      return (await this.list.context.locker.settle(this.wait, () => this.list.tryRead(end)))?.task;
    };
    const [dependent, blocker] = [await read(edge.dependent), await read(edge.blocker)];
    if (!dependent || !blocker) return;
    if (dependent.blockedBy.includes(blocker.id) && blocker.blocks.includes(dependent.id)) return;
    await updateTask(this.list, dependent.id, { addBlockedBy: [blocker.id] }, this.wait);
    await this.find([edge.dependent, edge.blocker]);
  }

  private create(due: Set<string>, edges: Edge[]): Promise<Map<string, Task>> {
    const { list, record, batch, entries, held } = this;
    const tokens = new Map([...due].map((key) => [key, randomBytes(16).toString('hex')]));
    const tokenOf = (key: string) => tokens.get(key) ?? entries.get(key)?.token;
    const after = new Map([...due].map((key): [string, string[]] => [key, []]));
    for (const { dependent, blocker } of edges) after.get(dependent)?.push(...[tokenOf(blocker) ?? []].flat());
    // A key may look like the id of a task that exists. So in an edge it gets a slash, which no id has.
    const endOf = (end: string) => (due.has(end) ? `/${end}` : (this.found.get(end)?.id ?? end));
    const byEnd = edges.map(({ dependent, blocker }) => ({ dependent: endOf(dependent), blocker: endOf(blocker) }));
    const part: Batch = {
      specs: new Map([...batch.specs].filter(([key]) => due.has(key))),
      edges: byEnd,
      order: batch.order.filter((key) => due.has(key)),
      existingIds: [...new Set(edges.flatMap(({ dependent, blocker }) => [dependent, blocker]))]
        .filter((end) => !due.has(end))
        .map(endOf),
    };
    return createTasks(list, part, this.wait, {
      endOf,
      jsonOf: (key) => markedJson({ token: tokenOf(key) ?? '', after: after.get(key) ?? [] }),
      onReserved(ids) {
        for (const [key, token] of tokens) entries.set(key, { key, id: ids.get(key) ?? '', token });
        return record.writeKeys(held, entries);
      },
      async beforeWrite() {
        const path = await held.lost();
        if (path === undefined) return;
        const message = `The lock ${path} was taken away while this process stalled, so no more tasks were created.`;
        throw new TeamsError('LOCK_TIMEOUT', message, { path, hint: 'Try again.' });
      },
    });
  }

  /** Removes the edges to ids whose tasks never came. */
  private async dropEdgesTo(ids: Set<string>): Promise<void> {
    for (const found of this.found.values()) {
      if (found.state !== 'listed' || found.task.status === 'completed') continue;
      const removeBlocks = found.task.blocks.filter((id) => ids.has(id));
      const removeBlockedBy = found.task.blockedBy.filter((id) => ids.has(id));
      if (removeBlocks.length + removeBlockedBy.length === 0) continue;
      await updateTask(this.list, found.id, { removeBlocks, removeBlockedBy }, this.wait);
    }
  }

  private taskOf(key: string, spec: NewTask): EnsuredTask {
    const { list } = this;
    const found = this.found.get(key);
    if (found?.state === 'listed' || found?.state === 'wiped') return found.task;
    const id = found?.id ?? '';
    const message = `Task ${id} (${quote(key)}) is gone, and no SDK process saw whether it was completed or deleted. It was not created again.`;
    list.context.warnOnce(
      new TeamsWarning('OUTCOME_UNKNOWN', message, { team: list.folder, taskId: id, hint: REDO_HINT }),
    );
    return { ...list.decode(id, list.encode(newTask(id, key, spec))), outcomeUnknown: true };
  }
}

/** Creates those of the tasks whose keys have none yet, and gives all of them by key. The list's folder must exist. */
export async function ensureTasks(
  { storage, locker, limits }: FileContext,
  list: TaskFolder,
  given: readonly (NewTask & { key: string })[],
  { redoUnknown, signal, timeoutMs }: EnsureOptions,
): Promise<Map<string, EnsuredTask>> {
  const batch = toBatch(
    checkInput(keyedTasksSchema(), given, 'tasks').map((spec) => withOwnMetadata(spec, limits.depth)),
  );
  if (batch.specs.size === 0) return new Map();
  const record = new EnsureRecord(list);
  await storage.makeFolder(record.path, { parents: true, source: list.path });
  return locker.with(lockOf(record.keysPath), { signal, timeoutMs: timeoutMs ?? RECORD_LOCK_TIMEOUT_MS }, (held) =>
    new Ensuring(list, record, batch, held, { signal, timeoutMs }).run(redoUnknown === true),
  );
}
