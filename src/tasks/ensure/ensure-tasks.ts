import { TeamsError, TeamsWarning } from '../../errors.js';
import {
  ResultRecord,
  markedJson,
  markIn,
  tokenIn,
  type EdgeEntry,
  type KeyEntry,
} from '../../files/results/result-record.js';
import type { FileContext } from '../../files/file-context.js';
import { changeTask } from '../../files/tasks/change-task.js';
import { readReservations } from '../../files/tasks/reservations.js';
import type { TaskFolder } from '../../files/tasks/task-folder.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { lockOf } from '../../protocol/paths.js';
import { isNumericId, type Task } from '../../protocol/task-file.js';
import { checkInput } from '../../util/check-input.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { createTasks, newTask, toBatch, unknownKey, type Batch } from '../create-tasks.js';
import { edgesOf, endsOf, type Edge } from '../edge-changes.js';
import { isId, keyedTasksSchema, asStored, type NewTask } from '../task-input.js';
import { updated } from '../task-transitions.js';
import { findEnsured, linkRecord, type Found } from './find-ensured.js';
import { mergeEdges } from './graph-edges.js';
import { changedFields, digestsOf, patchOf } from './graph-fields.js';

// Another call holds the record's lock for as long as its whole graph takes to write. A dead holder's lock goes stale.
const RECORD_LOCK_TIMEOUT_MS = 600_000;

/** A task as `ensure` gives it. */
export interface EnsuredTask extends Task {
  /**
   * Set if the task's file went before any SDK process saw how it ended, so that it may have been completed or deleted.
   * Its other fields are then those of a new task, and `waitFor` gives `removed`. `ensure` warns with
   * `OUTCOME_UNKNOWN`, and refuses a new task that waits for this one. See {@link EnsureOptions.redoUnknown}.
   */
  outcomeUnknown?: true;
}

/** What `ensure` takes. */
export interface EnsureOptions extends WaitOptions {
  /** `true` to create a task again if its outcome is unknown, at the risk that its work is done twice. */
  redoUnknown?: boolean | undefined;
}

const REDO_HINT = 'To run it again, use redoUnknown (in the command, --force).';

type Edits = Map<string, (task: Task) => Task>;

/** One call of `ensure`, while it holds the record's lock. */
class Ensuring {
  private readonly found = new Map<string, Found>();
  /** The tasks that edges name by id. */
  private readonly others = new Map<string, Task | undefined>();
  /** The keys whose tasks have taken the graph's edits. */
  private readonly edited = new Set<string>();
  private entries = new Map<string, KeyEntry>();
  private edges: EdgeEntry[] = [];

  constructor(
    private readonly list: TaskFolder,
    private readonly record: ResultRecord,
    private readonly batch: Batch,
    private readonly held: HeldLocks,
    private readonly wait: WaitOptions,
  ) {}

  async run(redoUnknown: boolean): Promise<Map<string, EnsuredTask>> {
    const { list, record, batch, found, wait } = this;
    if (!(await record.isLinked()))
      await list.context.locker.with(list.lock, wait, (held) => linkRecord(list, record, held));
    ({ entries: this.entries, edges: this.edges } = await record.readKeys());
    await this.refuseUnknownKeys();
    const edges = this.edges.filter((edge) => edge.namedBy.length === 0 || this.isNamedHere(edge));
    await this.find([...batch.specs.keys(), ...batch.existingIds, ...endsOf(edges)]);
    this.adoptOldEntries();
    const isDue = (state = 'absent') => state === 'absent' || (state === 'unknown' && redoUnknown);
    const due = new Set([...batch.specs.keys()].filter((key) => isDue(found.get(key)?.state)));
    const created = await this.applyGraph(due);
    return new Map(
      [...batch.specs].map(([key, spec]): [string, EnsuredTask] => [key, created.get(key) ?? this.taskOf(key, spec)]),
    );
  }

  private async refuseUnknownKeys(): Promise<void> {
    const { list, batch, entries } = this;
    for (const end of batch.existingIds.filter((each) => !entries.has(each) && !isNumericId(each))) {
      if (isId(end) && (await list.context.storage.stat(list.pathOf(end)))) continue;
      throw unknownKey(end, [...new Set([...batch.specs.keys(), ...entries.keys()])]);
    }
  }

  private async find(ends: string[]): Promise<void> {
    const { list, wait } = this;
    const reservations = await readReservations(list);
    for (const end of new Set(ends)) {
      const entry = this.entries.get(end);
      if (entry) this.found.set(end, await findEnsured(list, this.record, entry, reservations, wait));
      else if (!this.batch.specs.has(end) && isId(end)) this.others.set(end, (await list.read(end, wait))?.task);
    }
  }

  /** The task in the list that a key or an id names. */
  private listed(end: string): Task | undefined {
    const found = this.found.get(end);
    return found?.state === 'listed' ? found.task : this.others.get(end);
  }

  private idOf(end: string): string {
    return this.found.get(end)?.id ?? end;
  }

  private isNamedHere({ namedBy }: EdgeEntry): boolean {
    return namedBy.some((key) => this.batch.specs.has(key));
  }

  /**
   * Version 0.2.0 recorded no graph. A task's mark shows which edges it made, but nothing shows whether a field differs
   * through an edit or through an `update`. So the task keeps its fields, and later edits count from this graph on.
   */
  private adoptOldEntries(): void {
    const keys = new Map([...this.entries.values()].map(({ key, token }) => [token, key]));
    for (const [key, spec] of this.batch.specs) {
      const [entry, found] = [this.entries.get(key), this.found.get(key)];
      if (!entry || entry.fields || found?.state !== 'listed') continue;
      entry.fields = digestsOf(spec);
      for (const blocker of (markIn(found.raw)?.after ?? []).flatMap((token) => keys.get(token) ?? []))
        this.edges.push({ dependent: key, blocker, namedBy: [key, blocker], isOwn: true, isWritten: true });
      const names = changedFields(digestsOf(found.task), entry.fields);
      if (found.task.status === 'pending' && names.length > 0)
        this.warnOfUnapplied(found.task, names, 'version 0.2.0 did not record which of the two was changed');
    }
  }

  private warnOfUnapplied({ id, subject }: Task, names: string[], why: string): void {
    const fields = names.map((name) => quote(name)).join(', ');
    const message = `Task ${id} (${quote(subject)}) differs from the graph in ${fields}. It stays as it is, because ${why}.`;
    const details = { team: this.list.folder, taskId: id, hint: 'To change it, use update. To stop it, use cancel.' };
    this.list.context.warnOnce(new TeamsWarning('EDIT_NOT_APPLIED', message, details));
  }

  /** Creates the tasks that are due, and gives the pending ones what has changed in the graph. */
  private async applyGraph(due: Set<string>): Promise<Map<string, Task>> {
    const { list, record, batch, entries, held } = this;
    const exists = ({ dependent, blocker }: Edge) =>
      !due.has(blocker) && !!this.listed(dependent)?.blockedBy.includes(this.idOf(blocker));
    const kept = this.edges.filter(({ dependent, blocker }) => !due.has(dependent) && !due.has(blocker));
    this.edges = mergeEdges(kept, batch.specs, exists);
    // A task that has started keeps its edges until it is pending again. An id with no task is left for the write to refuse.
    const canChange = ({ dependent, blocker }: Edge) =>
      due.has(dependent) ||
      this.listed(dependent)?.status === 'pending' ||
      (due.has(blocker) && this.others.has(dependent));
    const added = this.edges.filter((edge) => !edge.isWritten && this.isNamedHere(edge) && canChange(edge));
    const dropped = new Set(this.edges.filter((edge) => edge.namedBy.length === 0 && canChange(edge)));
    for (const { dependent, blocker } of added) if (!due.has(blocker)) this.refuseIfLost(blocker, dependent);
    const removed = [...dropped]
      .map(({ dependent, blocker }) => ({ dependent: this.idOf(dependent), blocker: this.idOf(blocker) }))
      .concat(this.edgesToReplaced(due));

    const edits = this.findEdits();
    const changesShape = due.size + added.length + removed.length > 0;
    const created = changesShape ? await this.write(due, added, removed, edits) : new Map<string, Task>();
    for (const [id, edit] of edits) await changeTask(list, id, this.wait, edit);
    for (const [key, spec] of batch.specs) {
      const entry = entries.get(key);
      if (entry && this.edited.has(key)) entry.fields = digestsOf(spec);
    }
    for (const edge of added) edge.isWritten = true;
    const remaining = this.edges.filter((edge) => !dropped.has(edge));
    await record.writeKeys(held, entries, remaining);
    if (changesShape || edits.size > 0) await this.find([...batch.specs.keys()].filter((key) => !due.has(key)));
    return created;
  }

  /** For each task whose fields the graph has changed, by id: the change, which is to run under the task's lock. */
  private findEdits(): Edits {
    const edits: Edits = new Map();
    for (const [key, spec] of this.batch.specs) {
      const [listed, earlier] = [this.listed(key), this.entries.get(key)?.fields];
      if (!listed || !earlier || listed.status === 'completed') continue;
      const names = changedFields(earlier, digestsOf(spec));
      if (names.length === 0) continue;
      edits.set(listed.id, (task) => {
        if (task.status !== 'pending' || task.submission) {
          this.edited.delete(key);
          this.warnOfUnapplied(task, names, 'it has started');
          return task;
        }
        this.edited.add(key);
        return updated(task, patchOf(spec, names), this.list.context.storage.clock.now());
      });
    }
    return edits;
  }

  /** The edges that still name the earlier ids of the keys that get a new task. Those earlier tasks are gone, or were never written. */
  private edgesToReplaced(due: Set<string>): Edge[] {
    const replaced = new Set([...due].flatMap((key) => this.found.get(key)?.id ?? []));
    const isReplaced = (id: string) => replaced.has(id);
    return [...this.found.keys()]
      .flatMap((key) => this.listed(key) ?? [])
      .filter(({ status }) => status !== 'completed')
      .flatMap(({ id, blockedBy, blocks }) => edgesOf(id, blockedBy.filter(isReplaced), blocks.filter(isReplaced)));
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

  /**
   * A task gets its new text, gains its blockers and loses others in one write, so that it never starts on half of an
   * edit. The edits that are made here are taken out of `edits`.
   */
  private async write(due: Set<string>, added: Edge[], removed: Edge[], edits: Edits): Promise<Map<string, Task>> {
    const { list, record, batch, entries, edges, held } = this;
    const listToken = await list.context.locker.with(list.lock, this.wait, (inner) => record.makeListToken(inner));
    // A key may look like the id of a task that exists. So in an edge it gets a slash, which no id has.
    const endOf = (end: string) => (due.has(end) ? `/${end}` : this.idOf(end));
    const part: Batch = {
      specs: new Map([...batch.specs].filter(([key]) => due.has(key))),
      edges: added.map(({ dependent, blocker }) => ({ dependent: endOf(dependent), blocker: endOf(blocker) })),
      order: batch.order.filter((key) => due.has(key)),
      existingIds: [...new Set(endsOf(added))].filter((end) => !due.has(end)).map(endOf),
    };
    let loaded: Task[] = [];
    const created = await createTasks(list, part, this.wait, {
      endOf,
      jsonOf: (id) => markedJson({ token: tokenIn(listToken, id) }),
      async changeExisting(changes, inner) {
        await changes.load(inner, [], endsOf(removed));
        loaded = changes.loaded();
        for (const task of loaded) changes.set(edits.get(task.id)?.(task) ?? task);
        changes.remove(removed);
      },
      onReserved(ids) {
        for (const [key, spec] of part.specs) {
          const id = ids.get(key) ?? '';
          entries.set(key, { key, id, token: tokenIn(listToken, id), fields: digestsOf(spec) });
        }
        return record.writeKeys(held, entries, edges);
      },
      async beforeWrite() {
        const path = await held.lost();
        if (path === undefined) return;
        const message = `The lock ${path} was taken away while this process stalled, so no more tasks were created.`;
        throw new TeamsError('LOCK_TIMEOUT', message, { path, hint: 'Try again.' });
      },
    });
    for (const { id } of loaded) edits.delete(id);
    return created;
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

/** Brings the list in line with a graph, and gives the graph's tasks by key. The list's folder must exist. */
export async function ensureTasks(
  { storage, locker, limits }: FileContext,
  list: TaskFolder,
  given: readonly (NewTask & { key: string })[],
  { redoUnknown, signal, timeoutMs }: EnsureOptions,
): Promise<Map<string, EnsuredTask>> {
  const batch = toBatch(checkInput(keyedTasksSchema, given, 'tasks').map((spec) => asStored(spec, limits.depth)));
  if (batch.specs.size === 0) return new Map();
  const record = new ResultRecord(list);
  await storage.makeFolder(record.path, { parents: true, source: list.path });
  return locker.with(lockOf(record.keysPath), { signal, timeoutMs: timeoutMs ?? RECORD_LOCK_TIMEOUT_MS }, (held) =>
    new Ensuring(list, record, batch, held, { signal, timeoutMs }).run(redoUnknown === true),
  );
}
