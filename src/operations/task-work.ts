// What a worker does with a task, from the claim to the end, and who may do it.
import type { Task } from '../protocol/task-file.js';
import { readBlockerResults } from '../tasks/blocker-results.js';
import type { ClaimNextOptions, FailOptions, OwnerOptions } from '../tasks/task-input.js';
import { TaskQueue } from '../tasks/task-queue.js';
import { internalsOf } from '../teams/store-internals.js';
import type { TeamStore } from '../teams/team-store.js';

/** Who changes a task. */
export interface Actor {
  name: string;
  /** Whether the user gave no name and `name` is the default one. That is most likely a person, and not a worker. */
  isAnonymous?: boolean | undefined;
  /** Whether to change the task whoever owns it, and to complete it whatever blocks it, as the lead may. */
  force?: boolean | undefined;
  /** The claim that must still hold the task. */
  claimId?: string | undefined;
}

/** One task, and who changes it. */
export interface TaskAction {
  team: string;
  id: string;
  actor: Actor;
}

/** Runs a change with the owner that the task must have, which is `undefined` where any owner will do. */
async function asOwner(
  store: TeamStore,
  { team, id, actor }: TaskAction,
  change: (queue: TaskQueue, caller: OwnerOptions) => Promise<Task>,
): Promise<Task> {
  const queue = new TaskQueue({ store, team });
  // A claim's id says whose the task is, so it needs no name beside it.
  if (actor.claimId !== undefined)
    return change(queue, { owner: actor.isAnonymous ? undefined : actor.name, claimId: actor.claimId });
  // A person who ticks off a task that has no owner takes nothing from anyone.
  const isUnowned = actor.isAnonymous === true && (await queue.get(id)).owner === undefined;
  return change(queue, { owner: actor.force === true || isUnowned ? undefined : actor.name });
}

/** Claims the task `id`, or with no id, the next task that is ready. It gives `undefined` if none is ready. */
export function claimWork(
  store: TeamStore,
  { team, id, owner, leaseMs, filter }: ClaimNextOptions & { team: string; id?: string | undefined; owner: string },
): Promise<Task | undefined> {
  const queue = new TaskQueue({ store, team });
  return id === undefined ? queue.claimNext(owner, { leaseMs, filter }) : queue.claim(id, owner, { leaseMs });
}

/** Claims the next task that is ready, and waits for one if need be. */
export function takeWork(
  store: TeamStore,
  { team, owner, ...options }: ClaimNextOptions & { team: string; owner: string },
): Promise<Task> {
  return new TaskQueue({ store, team }).take(owner, options);
}

/** The results of a task's blockers, by key or else by id. */
export async function inputsOf(store: TeamStore, team: string, task: Task): Promise<Record<string, unknown>> {
  const { list } = await internalsOf(store).taskFolders.open(team, {});
  return readBlockerResults(list, task, {});
}

export function renewWork(store: TeamStore, action: TaskAction, leaseMs?: number): Promise<Task> {
  return asOwner(store, action, (queue, caller) => queue.renew(action.id, { ...caller, leaseMs }));
}

export function completeWork(store: TeamStore, action: TaskAction, result?: unknown): Promise<Task> {
  return asOwner(store, action, (queue, caller) =>
    queue.complete(action.id, { ...caller, result, force: action.actor.force }),
  );
}

export function failWork(
  store: TeamStore,
  action: TaskAction,
  error?: string,
  next: Pick<FailOptions, 'retry' | 'retryDelayMs'> = {},
): Promise<Task> {
  return asOwner(store, action, (queue, caller) => queue.fail(action.id, { ...caller, ...next, error }));
}

export function releaseWork(store: TeamStore, action: TaskAction): Promise<Task> {
  return asOwner(store, action, (queue, caller) => queue.release(action.id, caller));
}
