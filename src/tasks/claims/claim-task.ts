import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isTeamsError, TeamsError } from '../../errors.js';
import { cloneJson } from '../../files/json/json-file.js';
import type { TaskFolder } from '../../files/tasks/task-folder.js';
import type { StoredTask } from '../../files/tasks/task-read.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { isRetry, type Retry } from '../../locking/retry.js';
import { crashed, type Task } from '../../protocol/task-file.js';
import { isHeldBy, isOpenBlocker, isOpenTo } from '../../protocol/task-readiness.js';
import { isFileFault } from '../../storage/io.js';
import { checkAnswer } from '../../util/check-input.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { handlerClaim } from './handler-claim.js';
import { isId, type ClaimByIdOptions, type ClaimNextOptions } from '../task-input.js';
import { checkClaim, claimed } from '../task-transitions.js';

/** The first blocker that holds a task back. `read` reads every blocker's file, and `refresh` trusts the index. */
async function firstOpenBlocker({ index }: TaskFolder, { blockedBy }: Task, how: 'read' | 'refresh') {
  for (const id of blockedBy.filter(isId)) if (isOpenBlocker(await index[how](id))) return id;
  return undefined;
}

/** Whether one of these tasks has no blocker that holds it back. It takes no lock, and scans nothing. */
export async function isAnyUnblocked(list: TaskFolder, tasks: Task[]): Promise<boolean> {
  for (const task of tasks) if ((await firstOpenBlocker(list, task, 'refresh')) === undefined) return true;
  return false;
}

/** Writes the claim. If the previous owner's crash was one too many, it writes and returns the task as given up. */
async function writeClaim(
  list: TaskFolder,
  held: HeldLocks,
  { task, raw }: StoredTask,
  { owner, leaseMs, hasCrashed }: { owner: string; leaseMs: number | undefined; hasCrashed: boolean },
) {
  const now = list.context.storage.clock.now();
  const counted = hasCrashed ? crashed(task, now) : task;
  const keptId = !hasCrashed && task.claimId === handlerClaim.getStore() ? task.claimId : undefined;
  const next = counted.failed
    ? counted
    : claimed({ ...task, crashes: counted.crashes }, owner, leaseMs, now, keptId ?? randomUUID());
  const [written = next] = await list.write(held, [{ task: next, raw }]);
  return written;
}

// Claude Code claims under the task's lock alone. This also takes the list's lock, so that no edge is added and the
// list is not wiped in the middle of a claim.
export function claimTask(
  list: TaskFolder,
  id: string,
  owner: string,
  { leaseMs, crashed: hasDied = false }: ClaimByIdOptions,
  options: WaitOptions,
) {
  return list.locked(id, options, async (held) => {
    await list.lockTasks(held, [id]);
    const stored = await list.require(id);
    const { task } = stored;
    checkClaim(task, owner, list.context.storage.clock.now());
    // A member who resumes a task has started it already, so a blocker that was added since does not count.
    const blocker = isHeldBy(task, owner) ? undefined : await firstOpenBlocker(list, task, 'read');
    if (blocker !== undefined) {
      throw new TeamsError('TASK_BLOCKED', `Task ${id} waits for task ${blocker}.`, {
        hint: 'Complete that first, or remove the edge.',
      });
    }
    // A task that someone else is working on got this far only because its lease has run out.
    const hasCrashed = isHeldBy(task, owner) ? hasDied : task.status === 'in_progress';
    const written = await writeClaim(list, held, stored, { owner, leaseMs, hasCrashed });
    if (written.failed) checkClaim(written, owner, list.context.storage.clock.now());
    return written;
  });
}

/** Asks the caller's filter once about each state of a task, and gives it a copy. */
function cachedFilter(filter: ClaimNextOptions['filter']): (task: Task) => boolean {
  if (!filter) return () => true;
  const answers = new Map<string, { task: Task; answer: boolean }>();
  return (task) => {
    const known = answers.get(task.id);
    if (known && isDeepStrictEqual(known.task, task)) return known.answer;
    const answer = checkAnswer(filter(cloneJson(task)), 'filter');
    answers.set(task.id, { task, answer });
    return answer;
  };
}

/** Locks and reads a task, and fails if the outcome of working on it could not be written. */
async function lockForWork(list: TaskFolder, held: HeldLocks, id: string): Promise<StoredTask | undefined> {
  await list.lockTasks(held, [id]);
  const found = await list.tryRead(id);
  if (found?.damage) throw found.damage;
  if (found) list.encode({ ...found.task, attempts: 1 }, found.raw);
  return found;
}

export async function claimNextTask(
  list: TaskFolder,
  owner: string,
  { filter, leaseMs }: ClaimNextOptions,
  options: WaitOptions,
) {
  const { index, context } = list;
  const isWanted = cachedFilter(filter);
  const isClaimable = async (task: Task, how: 'read' | 'refresh') =>
    isOpenTo(task, owner, context.storage.clock.now()) &&
    (await firstOpenBlocker(list, task, how)) === undefined &&
    isWanted(task);
  const unusable = new Set<string>();
  const isCandidate = async (task: Task) => !unusable.has(task.id) && isClaimable(task, 'refresh');
  const find = () => index.find(isCandidate);
  // This search takes no lock, so idle workers never hold up Claude Code. It also fills the index, which leaves little
  // to read under the lock.
  const hasCandidate = async () => {
    if (!index.isScanDue() && (await find())) return true;
    await index.scan();
    return (await find()) !== undefined;
  };
  // One task that is locked, or that cannot be written, must not hold up the others.
  const claimOne = async (held: HeldLocks) => {
    const attempt: { task?: Task; busy?: Retry } = {};
    await index.find(async (candidate) => {
      if (!(await isCandidate(candidate))) return false;
      const stored = await lockForWork(list, held, candidate.id).catch((error: unknown) => {
        if (isRetry(error)) attempt.busy = error;
        else if (!isFileFault(error)) throw error;
        else {
          unusable.add(candidate.id);
          list.warnOfSkipped(candidate.id, error);
        }
      });
      if (stored && (await isClaimable(stored.task, 'read'))) {
        const hasCrashed = stored.task.status === 'in_progress';
        const written = await writeClaim(list, held, stored, { owner, leaseMs, hasCrashed });
        if (!written.failed) attempt.task = written;
      } else if (stored) await index.read(candidate.id);
      return stored !== undefined;
    });
    if (!attempt.task && attempt.busy) throw attempt.busy;
    return attempt.task;
  };
  while (await context.locker.settle(options, hasCandidate)) {
    const task = await context.locker.with(list.lock, options, claimOne).catch((error: unknown) => {
      if (!isTeamsError(error, 'TEAM_NOT_FOUND')) throw error;
    });
    if (task) return task;
  }
  return undefined;
}
