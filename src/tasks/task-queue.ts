import * as z from 'zod';
import { recordFinishedList } from '../files/results/task-ends.js';
import type { Files } from '../files/open-files.js';
import { changeTask } from '../files/tasks/change-task.js';
import { memberKind } from '../protocol/member-kind.js';
import { checkName, LEAD } from '../protocol/names.js';
import { isInternal, type Task } from '../protocol/task-file.js';
import { readyAmong } from '../protocol/task-readiness.js';
import { NO_HOOKS, type ClientHooks } from '../teams/client-hooks.js';
import { MemberNames } from '../teams/refuse-slips.js';
import { checkClientOptions, internalsOf } from '../teams/store-internals.js';
import type { TeamStore } from '../teams/team-store.js';
import { CallTracker } from '../util/async/call-tracker.js';
import { checkInput, copyJson } from '../util/check-input.js';
import { isObject } from '../util/objects.js';
import type { WaitOptions } from '../util/wait-options.js';
import { approveTask, rejectTask } from './approve-task.js';
import { assignTask } from './assign-task.js';
import { cancelTasks } from './cancel-tasks.js';
import { claimNextTask, type Claimant } from './claims/claim-next.js';
import { claimTask } from './claims/claim-task.js';
import { takeTask } from './claims/take-task.js';
import { createTasks, SINGLE_TASK_KEY, toBatch } from './create-tasks.js';
import { deleteTask, updateTask } from './edit-task.js';
import { completeTask, failTask } from './end-task.js';
import { ensureTasks, type EnsuredTask, type EnsureOptions } from './ensure/ensure-tasks.js';
import { failureReport, reportGivenUp } from './failure-report.js';
import { fitResult } from './result-schema.js';
import { TaskFolderFinder } from './task-folder-finder.js';
import {
  asStored,
  checkId,
  checkOptions,
  keyedTasksSchema,
  newTaskSchema,
  patchSchema,
  withOwnMetadata,
  type CancelOptions,
  type ClaimNextOptions,
  type ClaimOptions,
  type FailOptions,
  type ForceOptions,
  type NewTask,
  type OwnerOptions,
  type TaskFilter,
  type TaskPatch,
} from './task-input.js';
import * as transitions from './task-transitions.js';
import { TaskWait, type TaskOutcome } from './task-wait.js';
import type { Graph, KeyedTask, NewTypedTask, TaskFrom, TasksByKey } from './typed-task.js';

/** Which list a {@link TaskQueue} works on. */
export interface TaskQueueOptions {
  /** Where the list lies. */
  store: TeamStore;
  /** A team's name, or the id of any task list. */
  team: string;
}

/** The task and the member that a call is about, as the caller gave them. They have not been checked yet. */
interface CallSubject {
  id?: unknown;
  member?: unknown;
}

const CALLER_KEYS = ['owner', 'claimId'];

const ownersCall = (id: unknown, options: unknown) => ({ id, member: isObject(options) ? options.owner : undefined });
const idOf = (given: unknown) => (isObject(given) ? given.id : given);
const textOf = (given: unknown) => (typeof given === 'string' || typeof given === 'number' ? String(given) : undefined);

/**
 * A team's tasks, shared safely with Claude Code and with other processes.
 *
 * A task can start once its blockers, the tasks in its `blockedBy`, are completed or deleted. A blocker that cannot be
 * read, or that the list has never had, still blocks. Each such dependency is called an edge.
 *
 * Claude Code wipes a list whose tasks are all completed. What the SDK has completed keeps its result for waits,
 * `ensure` and `inputs`, but `get` and `list` go by the files.
 *
 * @example
 * ```ts
 * const tasks = new TaskQueue({ store, team: 'review' });
 * await tasks.create({ subject: 'Lint' });
 * const task = await tasks.claimNext('bot', { leaseMs: 60_000 });
 * if (task) await tasks.complete(task.id, { owner: 'bot', result: 'clean' });
 * ```
 */
export class TaskQueue {
  /** The team's name, or the list's id. */
  readonly team: string;
  readonly #files: Files;
  readonly #calls: CallTracker;
  readonly #finder: TaskFolderFinder;
  readonly #owners: MemberNames;
  readonly #hooks: ClientHooks;

  /** Touches no file. */
  constructor(options: TaskQueueOptions);
  /** @internal */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- Only the first signature is published.
  constructor(options: TaskQueueOptions, hooks: ClientHooks);
  constructor(options: TaskQueueOptions, hooks = NO_HOOKS) {
    checkClientOptions('TaskQueue', options);
    this.#files = internalsOf(options.store);
    this.team = checkName(options.team, 'team');
    this.#hooks = hooks;
    const { storage, scriptFailure } = this.#files;
    this.#calls = new CallTracker(storage.clock, 'TaskQueue', { team: this.team }, this.#hooks.signal, scriptFailure);
    this.#owners = new MemberNames(this.#files, this.team, this.#hooks.name);
    this.#finder = new TaskFolderFinder(this.#files, this.team);
  }

  /**
   * Adds a task, under an id that was never used. An edge to an unknown task, or a cycle, writes nothing.
   *
   * @throws `TASK_BLOCKED` if it would wait for a task that is cancelled or given up.
   */
  create<Spec extends NewTypedTask>(task: Spec, options?: WaitOptions): Promise<TaskFrom<Spec>>;
  /** Adds a task that has no type. */
  create(task: NewTask, options?: WaitOptions): Promise<Task>;
  create(task: NewTask, options: WaitOptions = {}): Promise<Task> {
    return this.#call({}, options, [], async (wait) => {
      const key = SINGLE_TASK_KEY;
      return (await this.#create([{ ...checkInput(newTaskSchema, task, 'task'), key }], wait))[key];
    });
  }

  /**
   * Adds a graph of tasks whose edges name each other's keys, and returns them by key. Ids follow the array's order. It
   * refuses what `create` refuses, before anything is written.
   *
   * It is not atomic: if it fails part-way, its error names the tasks that it created. Another call that needs one of
   * its tasks waits until that is written, and fails with `TASK_NOT_FOUND` if this call fails, dies or stalls for 30 s.
   */
  createMany<const Spec extends KeyedTask>(tasks: Graph<Spec>, options?: WaitOptions): Promise<TasksByKey<Spec>>;
  createMany(tasks: readonly KeyedTask[], options: WaitOptions = {}): Promise<Record<string, Task>> {
    return this.#call({}, options, [], (wait) => this.#create(tasks, wait));
  }

  /**
   * Creates the tasks of a graph whose keys have none yet, and returns every task by key, as it is now. Any number of
   * processes may call it at once, and a call after a crash finishes the graph. It matches the keys of earlier `ensure`
   * calls, which an edge may name too, and never those of `createMany`.
   *
   * - A pending task takes the fields and edges that have changed in the graph since the last call, so a restart undoes
   *   no `update`. Only edges that `ensure` made are removed, and a task whose key you leave out is not touched.
   * - A task that has started keeps its text. While it runs, an edit gives the warning `EDIT_NOT_APPLIED`.
   * - A task that `delete` removed unfinished is created again. A failed or cancelled task stays as it is.
   * - Results outlive the list. After Claude Code has removed it, call `ensure` first and use the ids that it gives.
   */
  ensure<const Spec extends KeyedTask>(
    tasks: Graph<Spec>,
    options?: EnsureOptions,
  ): Promise<TasksByKey<Spec, EnsuredTask>>;
  ensure(tasks: readonly KeyedTask[], options: EnsureOptions = {}): Promise<Record<string, EnsuredTask>> {
    return this.#call({}, options, ['redoUnknown'], async (wait) => {
      const list = await this.#finder.make([], wait);
      const ensured = await ensureTasks(this.#files, list, tasks, { ...wait, redoUnknown: options.redoUnknown });
      return Object.fromEntries(ensured);
    });
  }

  /** One task. */
  get(id: string, options: WaitOptions = {}): Promise<Task> {
    return this.#call({ id }, options, [], async (wait) => {
      const list = await this.#finder.open(wait);
      return (await this.#files.locker.settle(wait, () => list.require(checkId(id)))).task;
    });
  }

  /** The tasks, in numeric order. A task that cannot be read is left out, with a warning. */
  list(filter: TaskFilter = {}): Promise<Task[]> {
    return this.#call({}, filter, ['status', 'owner', 'internal'], async (wait) => {
      const list = await this.#finder.open(wait);
      const tasks = [...(await list.readAll(wait)).values()]
        .flatMap((task) => (task && (filter.internal || !isInternal(task)) ? task : []))
        .filter(({ status, owner }) => status === (filter.status ?? status) && owner === (filter.owner ?? owner));
      if (tasks.length === 0) await this.#owners.refuseSlip(filter.owner, wait);
      return tasks;
    });
  }

  /** The tasks that anyone could start: pending, unowned, unblocked, due and not given up on. They are in the order of claims. */
  ready(options: WaitOptions = {}): Promise<Task[]> {
    return this.#call({}, options, [], async (wait) => {
      const list = await this.#finder.open(wait);
      return readyAmong(await list.readAll(wait), this.#files.storage.clock.now());
    });
  }

  /** Changes a task, whoever owns it. Edges are written on both their ends. Completing a blocked task needs `force`. */
  update(id: string, patch: TaskPatch, options: ForceOptions = {}): Promise<Task> {
    return this.#call({ id }, options, ['force'], async (wait) => {
      const checked = withOwnMetadata(checkInput(patchSchema, patch, 'patch'), this.#files.limits.depth);
      const list = await this.#finder.open(wait);
      await this.#owners.refuseSlip(checked.owner ?? undefined, wait);
      const task = await updateTask(list, checkId(id), checked, { ...wait, force: options.force });
      if (checked.status === 'completed') await recordFinishedList(list, task);
      return task;
    });
  }

  /**
   * Makes a member the owner and sends them a `task_assignment` from `by`. That is by default the agent whose `tasks`
   * this is, or else `team-lead`. Assigning a task to oneself sends nothing.
   */
  assign(id: string, owner: string, options: WaitOptions & { by?: string | undefined } = {}): Promise<Task> {
    const attempt = () =>
      this.#call({ id, member: owner }, options, ['by'], async (wait) => {
        const names = { team: this.team, owner: checkName(owner, 'owner'), by: options.by ?? this.#hooks.name ?? LEAD };
        return assignTask(this.#files, await this.#finder.open(wait), checkId(id), names, wait);
      });
    // Only this call needs the roster. It is safe to repeat once an agent has repaired the team's config.
    return this.#hooks.withRepair(attempt);
  }

  /**
   * Starts one task for `owner`, or fails with `TASK_TAKEN` or `TASK_BLOCKED`. An owner may claim its task again, and
   * passes `crashed: true` if its process has died meanwhile. That counts a crash.
   */
  claim(id: string, owner: string, options: ClaimOptions & { crashed?: boolean | undefined } = {}): Promise<Task> {
    return this.#call({ id, member: owner }, options, ['leaseMs', 'crashed'], async (wait) => {
      const list = await this.#finder.open(wait);
      const claimant = await this.#claimant(owner, wait);
      const task = await claimTask(list, checkId(id), claimant.name, options, wait);
      if (!task.failed) return task;
      await claimant.onGivenUp(task);
      throw transitions.errorFor(task, { reason: 'given-up', until: Infinity });
    });
  }

  /**
   * Starts the first unblocked task, by priority and then by id, that is free, is assigned to `owner`, or has a lease
   * that ran out. It skips a task that is locked or cannot be written. It also skips those that `owner` has in
   * progress, until their leases run out: after a restart, find them with `list`.
   */
  claimNext(owner: string, options: ClaimNextOptions = {}): Promise<Task | undefined> {
    return this.#call({ member: owner }, options, ['leaseMs', 'filter'], async (wait) =>
      claimNextTask(await this.#finder.open(wait), await this.#claimant(owner, wait), options, wait),
    );
  }

  /**
   * The same as `claimNext`, but it waits until there is a task to start.
   *
   * @throws `TEAM_NOT_FOUND` if the team is deleted.
   */
  take(owner: string, options: ClaimNextOptions = {}): Promise<Task> {
    const take = async (signal: AbortSignal) => {
      checkOptions(options);
      const claimant = await this.#claimant(owner, { signal });
      // Running the wait as a call too lets `close` wait for a claim that is being written.
      return this.#calls.call({}, () =>
        takeTask(() => this.#finder.openUnlessDeleted({ signal }), claimant, options, signal),
      );
    };
    return this.#calls.runWait(options, () => `a task of ${this.team}`, take, ['leaseMs', 'filter'], { member: owner });
  }

  /** Stores any JSON as the `progress` of a running task. It stays for the next attempt to read. */
  setProgress(id: string, options: OwnerOptions & { progress: unknown }): Promise<Task> {
    return this.#call(ownersCall(id, options), options, [...CALLER_KEYS, 'progress'], (wait) => {
      const progress = copyJson(options.progress, 'progress', this.#files.limits.depth);
      return this.#change(id, wait, (task) => transitions.progressed(task, options, progress));
    });
  }

  /**
   * Completes a task, with any JSON that fits its `resultSchema` as its result. A blocked task is `TASK_BLOCKED`,
   * unless `force` is given. A blocker that was added after the claim does not count.
   */
  complete(id: string, options: OwnerOptions & ForceOptions & { result?: unknown } = {}): Promise<Task> {
    return this.#call(ownersCall(id, options), options, [...CALLER_KEYS, 'result', 'force'], async (wait) => {
      const result = copyJson(options.result, 'result', this.#files.limits.depth);
      return completeTask(await this.#finder.open(wait), checkId(id), { ...options, result });
    });
  }

  /**
   * Counts a failed attempt and frees the task. After `maxAttempts` of them the task is given up, and the team's lead
   * is told. It stays `pending` with `failed: true`, and claims skip it until `retry`.
   */
  fail(id: string, options: FailOptions): Promise<Task> {
    const keys = [...CALLER_KEYS, 'error', 'retry', 'retryDelayMs'];
    return this.#call(ownersCall(id, options), options, keys, async (wait) => {
      const { task, gaveUp } = await failTask(await this.#finder.open(wait), checkId(id), options);
      if (gaveUp) await this.#reportGivenUp(task, this.#hooks.name ?? task.failure?.by);
      return task;
    });
  }

  /** Extends a lease from now, by `leaseMs` or else by the lease's previous duration. */
  renew(id: string, options: OwnerOptions & ClaimOptions = {}): Promise<Task> {
    return this.#call(ownersCall(id, options), options, [...CALLER_KEYS, 'leaseMs'], (wait) =>
      this.#change(id, wait, (task, now) => transitions.renewed(task, options, options.leaseMs, now)),
    );
  }

  /** Frees a task without counting an attempt. */
  release(id: string, options: OwnerOptions = {}): Promise<Task> {
    return this.#call(ownersCall(id, options), options, CALLER_KEYS, (wait) =>
      this.#change(id, wait, (task) => transitions.released(task, options)),
    );
  }

  /**
   * Forgets one task's failures and crashes, and undoes its cancel, so that claims take it again. The bot that failed it
   * takes it too, even with no `claim`.
   */
  retry(id: string, options: WaitOptions = {}): Promise<Task> {
    return this.#call({ id }, options, [], async (wait) => {
      const config = (await this.#files.configs.find(this.team, wait))?.config;
      return this.#change(id, wait, (task) => transitions.retried(task, (name) => memberKind(config, name) === 'bot'));
    });
  }

  /**
   * Cancels a task and every unfinished task that waits for it, and returns them. Each stays `pending`, with `failed`
   * and `cancelled` set, and whoever is working on one gets `CLAIM_LOST`. If the process dies half-way, call it again.
   * Claude Code does not wipe a list that holds a cancelled task.
   *
   * @throws `TASK_TAKEN` if the task is completed.
   */
  cancel(id: string, options: CancelOptions = {}): Promise<Task[]> {
    return this.#call({ id }, options, ['reason'], async (wait) =>
      cancelTasks(await this.#finder.open(wait), checkId(id), options.reason, wait),
    );
  }

  /**
   * Lets a task with `approval: 'before'` start, or completes one whose result awaits approval. A later edit of an
   * unfinished task's subject, description, metadata, type or input voids the approval, and stops whoever works on it.
   *
   * @throws `INVALID_INPUT` if the task does not await approval.
   */
  approve(id: string, options: WaitOptions = {}): Promise<Task> {
    return this.#call({ id }, options, [], async (wait) =>
      approveTask(await this.#finder.open(wait), checkId(id), wait),
    );
  }

  /**
   * Sends a result back as a failed attempt, with the reason in the next prompt. A task with `approval: 'before'` is
   * cancelled, with all that waits for it.
   *
   * @throws `INVALID_INPUT` if the task does not await approval.
   */
  reject(id: string, options: CancelOptions = {}): Promise<Task> {
    return this.#call({ id }, options, ['reason'], async (wait) => {
      const task = await rejectTask(await this.#finder.open(wait), checkId(id), options.reason, wait);
      if (task.failed && !task.cancelled) await this.#reportGivenUp(task, this.#hooks.name);
      return task;
    });
  }

  /** Deletes a task and its edges. Its id is never used again. An unfinished task that others wait for needs `force`. */
  delete(id: string, options: ForceOptions = {}): Promise<void> {
    return this.#call({ id }, options, ['force'], async (wait) =>
      deleteTask(await this.#finder.open(wait), checkId(id), { ...wait, force: options.force }),
    );
  }

  /**
   * Waits until a task is completed, or can no longer be completed without help. A typed task that Claude Code
   * completes with no result is `failed`. The wait rejects if another program has written a result that does not fit.
   */
  waitFor<Given extends string | Task>(task: Given, options?: WaitOptions): Promise<TaskOutcome<Given>>;
  async waitFor(task: string | Task, options: WaitOptions = {}): Promise<TaskOutcome> {
    return ((await this.#waitForAll([task], options, idOf(task))) as [TaskOutcome])[0];
  }

  /** Waits for an outcome for each task or id, in order. What the SDK has completed is known even after Claude Code's wipe. */
  waitForAll<const Given extends readonly (string | Task)[]>(
    tasks: Given,
    options?: WaitOptions,
  ): Promise<{ -readonly [Index in keyof Given]: TaskOutcome<Given[Index]> }>;
  waitForAll(ids: readonly (string | Task)[], options: WaitOptions = {}): Promise<TaskOutcome[]> {
    return this.#waitForAll(ids, options);
  }

  /** Ends every wait with `CLOSED`, and lets the calls under way finish. A queue that never waits needs no closing. */
  close(): Promise<void> {
    return this.#calls.close();
  }

  /** The same as `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #create<Key extends string>(tasks: readonly (NewTask & { key: Key })[], wait: WaitOptions) {
    const specs = checkInput(keyedTasksSchema, tasks, 'tasks');
    const batch = toBatch(specs.map((spec) => asStored(spec, this.#files.limits.depth)));
    const created =
      specs.length > 0 ? await createTasks(await this.#finder.make(batch.existingIds, wait), batch, wait) : [];
    return Object.fromEntries(created) as Record<Key, Task>;
  }

  #waitForAll(given: readonly (string | Task)[], options: WaitOptions, id?: unknown): Promise<TaskOutcome[]> {
    let tasks: TaskWait | undefined;
    const waitingFor = () => `${tasks?.describePending(this.#files.storage.clock.now()) ?? 'tasks'} of ${this.team}`;
    const run = async (signal: AbortSignal) => {
      tasks = new TaskWait(checkInput(z.array(z.unknown()), given, 'ids').map(idOf).map(checkId));
      const outcomes = await tasks.run(await this.#finder.open({ signal }), signal);
      for (const { outcome, task } of outcomes) if (outcome === 'completed') fitResult(task, task.result);
      return outcomes;
    };
    return this.#calls.runWait(options, waitingFor, run, [], { taskId: textOf(id) });
  }

  async #claimant(name: string, wait: WaitOptions): Promise<Claimant> {
    await this.#owners.refuseSlip(checkName(name, 'owner'), wait);
    const onGivenUp = async (task: Task) => {
      const reported = this.#reportGivenUp(task, this.#hooks.name ?? name);
      // A bot tries until the lead is told, and a locked inbox must not keep it from its other tasks.
      if (!this.#hooks.tellLead) await reported;
    };
    return { name, onGivenUp };
  }

  #reportGivenUp(task: Task, from: string | undefined): Promise<unknown> {
    return this.#hooks.tellLead?.(failureReport(task)) ?? reportGivenUp(this.#files, this.team, task, from);
  }

  #call<T>(
    { id, member }: CallSubject,
    options: WaitOptions,
    keys: string[],
    work: (wait: WaitOptions) => Promise<T>,
  ): Promise<T> {
    const run = (wait: WaitOptions) => {
      checkOptions(options);
      return work(wait);
    };
    return this.#calls.call(options, run, keys, { taskId: textOf(id), member });
  }

  async #change(id: string, wait: WaitOptions, edit: (task: Task, now: number) => Task): Promise<Task> {
    const { clock } = this.#files.storage;
    return changeTask(await this.#finder.open(wait), checkId(id), wait, (task) => edit(task, clock.now()));
  }
}
