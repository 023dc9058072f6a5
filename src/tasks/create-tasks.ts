import { isTeamsError, problemOf, TeamsError } from '../errors.js';
import { ResultRecord } from '../files/results/result-record.js';
import { OwnReservation, waitUntilWritten } from '../files/tasks/reservations.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import type { HeldLocks } from '../locking/held-locks.js';
import { compareIds, isNumericId, type Task } from '../protocol/task-file.js';
import { DEFAULT_MAX_ATTEMPTS, DEFAULT_MAX_CRASHES } from '../protocol/task-state.js';
import { nearMisses, suggestNames } from '../util/near-names.js';
import { patched, type JsonObject } from '../util/objects.js';
import { quote } from '../util/text.js';
import type { WaitOptions } from '../util/wait-options.js';
import { EdgeChanges, edgesOf, endsOf, type Edge } from './edge-changes.js';
import { blockersFirst } from './task-graph.js';
import type { NewTask } from './task-input.js';
import { whyGivenUp } from './task-transitions.js';

// A large graph is written in parts, with the list's lock free in between: Claude Code waits only 2.7 s for that lock.
const TASKS_PER_LOCK = 16;

/** New tasks by key, after every check that can be made without reading the list. */
export interface Batch {
  specs: Map<string, NewTask>;
  /** Each end of an edge is the key of a new task, or the id of a task that exists. */
  edges: Edge[];
  order: string[];
  existingIds: string[];
}

interface NewFile {
  id: string;
  bytes: Buffer;
}

/** How `ensure` takes part in the writing of its tasks. */
export interface CreationHooks {
  /** How the batch's edges name the new task with this key. */
  endOf(key: string): string;
  /** The JSON on top of which the task is written. */
  jsonOf(id: string): JsonObject;
  /** Loads and changes the tasks that exist, before the batch's edges are added. Each of them is then written once. */
  changeExisting(changes: EdgeChanges, held: HeldLocks): Promise<void>;
  /** Runs under the list's lock, once the ids are reserved and before anything names them. */
  onReserved(ids: Map<string, string>): Promise<void>;
  /** Runs under the list's lock, before each part is put in place. */
  beforeWrite(): Promise<void>;
}

/** How far one call has come. */
interface Progress {
  hooks?: CreationHooks | undefined;
  created: string[];
  reservation?: OwnReservation;
}

export function toBatch(given: (NewTask & { key: string })[]): Batch {
  const specs = new Map(given.map((spec) => [spec.key, spec]));
  const duplicate = given.find((spec) => specs.get(spec.key) !== spec);
  if (duplicate)
    throw new TeamsError('INVALID_INPUT', `Two tasks have the key ${quote(duplicate.key)}.`, {
      hint: 'Give each its own.',
    });
  const edges = given.flatMap(({ key, blockedBy, blocks }) => edgesOf(key, blockedBy, blocks));
  const blockers = new Map(given.map(({ key }): [string, string[]] => [key, []]));
  for (const { dependent, blocker } of edges) blockers.get(dependent)?.push(blocker);
  const ends = new Set(endsOf(edges));
  return {
    specs,
    edges,
    order: blockersFirst(blockers, quote),
    existingIds: [...ends].filter((end) => !specs.has(end)),
  };
}

/** The key that `create` gives its one task, and that is not stored. It does not look like an id, so no edge can refer to it. */
export const SINGLE_TASK_KEY = 'the new task';

export function newTask(id: string, key: string, spec: NewTask & { draftOf?: string }, createdAt?: number): Task {
  const { subject, description = '', activeForm, maxAttempts = DEFAULT_MAX_ATTEMPTS } = spec;
  const metadata = spec.metadata && patched({}, spec.metadata);
  const state = {
    attempts: 0,
    maxAttempts,
    failed: false,
    key: key === SINGLE_TASK_KEY ? undefined : key,
    type: spec.type,
    input: spec.input,
    resultSchema: spec.resultSchema,
    timeLimitMs: spec.timeLimitMs,
    priority: spec.priority ?? 0,
    startAfter: spec.startAfter,
    approval: spec.approval,
    ...(spec.approval === 'before' && { awaitsApproval: true as const }),
    crashes: 0,
    maxCrashes: spec.maxCrashes ?? DEFAULT_MAX_CRASHES,
    createdAt,
    ...(spec.draftOf !== undefined && { owner: spec.draftOf, createdBy: spec.draftOf, isDraft: true as const }),
  };
  return { id, subject, description, activeForm, status: 'pending', blocks: [], blockedBy: [], metadata, ...state };
}

/** Writes files side by side, which lets the disk sync them together, and puts them in place in order. */
async function writeFiles(
  list: TaskFolder,
  files: NewFile[],
  { created, reservation, hooks }: Progress,
  withLock: (work: (held: HeldLocks) => Promise<void>) => Promise<void>,
) {
  const record = new ResultRecord(list);
  for (let from = 0; from < files.length; from += TASKS_PER_LOCK) {
    const part = files.slice(from, from + TASKS_PER_LOCK);
    const staging = part.map(async ({ id, bytes }) => ({
      id,
      staged: await list.context.storage.stage(list.pathOf(id), bytes),
    }));
    const results = await Promise.allSettled(staging);
    try {
      const ready = await Promise.all(staging);
      await withLock(async (held) => {
        await hooks?.beforeWrite();
        for (const { id, staged } of ready) {
          // If a list was emptied by hand, its ids are given out again, and the new task must not inherit an end.
          await record.removeEnd(held, await record.tokenOf(id));
          await held.commit(staged);
          created.push(id);
          reservation?.noteWritten(id);
        }
        await reservation?.renew(held);
      });
    } finally {
      for (const result of results) if (result.status === 'fulfilled') await result.value.staged.discard();
    }
  }
}

async function planAndReserve(list: TaskFolder, batch: Batch, held: HeldLocks, progress: Progress) {
  const { specs, edges, order, existingIds } = batch;
  const highest = await list.highestId({ repair: true });
  const ids = new Map([...specs.keys()].map((key, index) => [key, String(highest + BigInt(index + 1))]));
  const { hooks } = progress;
  const idOf = (key: string) => ids.get(key) ?? key;
  const idsByEnd = hooks ? new Map([...ids].map(([key, id]) => [hooks.endOf(key), id])) : ids;
  const idAt = (end: string) => idsByEnd.get(end) ?? end;
  const keys = new Map([...ids].map(([key, id]) => [id, key]));
  const notCreatedYet = existingIds.find((id) => keys.has(id));
  if (notCreatedYet !== undefined) throw list.notFound(notCreatedYet);

  const changes = new EdgeChanges(list);
  await changes.load(held, existingIds);
  await hooks?.changeExisting(changes, held);
  const now = list.context.storage.clock.now();
  for (const [key, spec] of specs) changes.set(newTask(idOf(key), key, spec, now));
  const byId = edges.map(({ dependent, blocker }) => ({ dependent: idAt(dependent), blocker: idAt(blocker) }));
  changes.add(byId, highest);
  // `ensure` is exempt, because a program must be able to start again after one of its tasks has failed.
  const givenUp = changes.loaded().find(({ id, failed }) => failed && byId.some(({ blocker }) => blocker === id));
  if (givenUp && !hooks) {
    const message = `Task ${givenUp.id} ${whyGivenUp(givenUp)}, so a task that waits for it would never start.`;
    throw new TeamsError('TASK_BLOCKED', message, { hint: 'Retry it first, or leave that edge out.' });
  }
  const ontoExisting = byId.filter(({ dependent }) => !keys.has(dependent));
  await changes.refuseCycles(ontoExisting, (id) => (keys.has(id) ? `the new ${quote(changes.get(id).subject)}` : id));
  const files = order.map((key) => ({
    key,
    id: idOf(key),
    bytes: list.encode(changes.get(idOf(key)), hooks?.jsonOf(idOf(key))),
  }));
  const { first, last } = changes.changed();
  for (const { task, raw } of last) list.encode(task, raw);

  await list.addMarker();
  // Once anything names an id, a crash must not free that id for another task.
  if (files.length > 1 || (files.length === 1 && (first.length > 0 || hooks))) {
    const reservation = new OwnReservation(list, highest + 1n, files.length);
    await reservation.begin(held);
    progress.reservation = reservation;
  }
  await hooks?.onReserved(ids);
  await list.write(held, first);
  // An existing task seems ready while its new blocker has no file. So such blockers, and their own blockers, are
  // written before the lock is released and anyone can claim.
  const urgent = new Set(ontoExisting.map(({ blocker }) => blocker));
  for (const id of urgent) for (const blocker of changes.get(id).blockedBy) if (keys.has(blocker)) urgent.add(blocker);
  const isNow = ({ id }: NewFile) => files.length <= TASKS_PER_LOCK || urgent.has(id);
  await writeFiles(list, files.filter(isNow), progress, (write) => write(held));
  await list.write(held, last);
  return { files, later: files.filter((file) => !isNow(file)) };
}

/** An edge whose end has no task may be a slip for a key of the same call. */
function refuseMistypedKey(end: string, { specs }: Batch): void {
  const meant = nearMisses(end, [...specs.keys()]);
  if (!isNumericId(end) && meant.length > 0) throw unknownKey(end, meant);
}

export function unknownKey(end: string, keys: string[]): TeamsError {
  const hint = suggestNames(end, keys);
  return new TeamsError('TASK_NOT_FOUND', `An edge names ${quote(end)}, but no task has that key.`, { hint });
}

/** Creates tasks, blockers first, and returns them by key. */
export async function createTasks(
  list: TaskFolder,
  batch: Batch,
  options: WaitOptions,
  hooks?: CreationHooks,
): Promise<Map<string, Task>> {
  const { locker } = list.context;
  const created: string[] = [];
  const progress: Progress = { created, hooks };
  try {
    await waitUntilWritten(list, batch.existingIds, options);
    const { files, later } = await locker.with(list.lock, options, (held) =>
      planAndReserve(list, batch, held, progress),
    );
    // The caller's signal is not passed on, because stopping now would leave half a graph.
    await writeFiles(list, later, progress, (write) => locker.with(list.lock, {}, write));
    const byId = files.toSorted((a, b) => compareIds(a.id, b.id));
    return new Map(byId.map(({ key, id, bytes }) => [key, list.decode(id, bytes)]));
  } catch (error) {
    await progress.reservation?.abandon();
    if (isTeamsError(error, 'TASK_NOT_FOUND') && error.taskId !== undefined) refuseMistypedKey(error.taskId, batch);
    if (!isTeamsError(error) || created.length === 0) throw error;
    const message = `${problemOf(error)} These tasks were created before that, and stay: ${created.join(', ')}.`;
    throw new TeamsError(error.code, message, { cause: error.cause ?? error, path: error.path, hint: error.hint });
  } finally {
    for (const id of created) list.index.readAgain(id);
  }
}
