import { isDeepStrictEqual } from 'node:util';
import { ignoring, isTeamsError } from '../../errors.js';
import { cloneJson } from '../../files/json/json-file.js';
import type { TaskFolder } from '../../files/tasks/task-folder.js';
import type { StoredTask } from '../../files/tasks/task-read.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { isRetry, type Retry } from '../../locking/retry.js';
import { lockOf } from '../../protocol/paths.js';
import type { Task } from '../../protocol/task-file.js';
import { isOpenTo } from '../../protocol/task-readiness.js';
import { isFileFault } from '../../storage/io.js';
import { checkAnswer } from '../../util/check-input.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { ClaimNextOptions } from '../task-input.js';
import { firstOpenBlocker } from '../blocker-checks.js';
import { writeClaim } from './claim-task.js';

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

/** Whether this task's own file is all that decides a claim of it. */
const standsAlone = ({ status, blockedBy }: Task) => status === 'pending' && blockedBy.length === 0;

/** A bot follows its list, so it can say which tasks are worth trying, and its claims need no scan. */
type SearchOptions = ClaimNextOptions & { among?: ReadonlySet<string> };

/** One call's search for the next task. */
class NextClaim {
  private readonly isWanted: (task: Task) => boolean;
  private readonly unusable = new Set<string>();

  constructor(
    private readonly list: TaskFolder,
    private readonly owner: string,
    private readonly options: SearchOptions,
  ) {
    this.isWanted = cachedFilter(options.filter);
  }

  /**
   * This search takes no lock, so idle workers never hold up Claude Code. It also fills the index, which leaves little
   * to read under a lock.
   */
  async findCandidate(): Promise<Task | undefined> {
    const { index } = this.list;
    const { among } = this.options;
    const find = () => index.find((task) => this.isCandidate(task), among);
    if (among) return find();
    const found = index.isScanDue() ? undefined : await find();
    if (found) return found;
    await index.scan();
    return find();
  }

  /**
   * Tries once to claim a task that stands alone, under its own lock only. That is enough, since the SDK locks each
   * task that it changes under the list's lock. If a lock is taken or a file fails, `claimInList` takes over.
   */
  async claimAlone(id: string, signal: AbortSignal | undefined): Promise<Task | undefined> {
    const { list } = this;
    const { storage, locker } = list.context;
    const claim = async (held: HeldLocks) => {
      const stored = await lockForWork(list, held, id);
      const isReady = stored && standsAlone(stored.task) && (await this.isClaimable(stored.task, 'read'));
      return isReady ? this.write(held, stored) : undefined;
    };
    try {
      // The list's lock is checked before the task's is taken, since a claim in the list passes over a locked task.
      if (await storage.stat(list.lock)) return undefined;
      return await locker.with(lockOf(list.pathOf(id)), { signal, timeoutMs: 0 }, claim);
    } catch (error) {
      if (isTeamsError(error, 'LOCK_TIMEOUT', 'TEAM_NOT_FOUND') || isFileFault(error)) return undefined;
      throw error;
    }
  }

  /** Needs the list's lock. One task that is locked, or that cannot be written, must not hold up the others. */
  async claimInList(held: HeldLocks): Promise<Task | undefined> {
    const { list } = this;
    const attempt: { task?: Task; busy?: Retry } = {};
    const tryClaim = async (candidate: Task) => {
      if (!(await this.isCandidate(candidate))) return false;
      const stored = await lockForWork(list, held, candidate.id).catch((error: unknown) => {
        if (isRetry(error)) attempt.busy = error;
        else if (!isFileFault(error)) throw error;
        else {
          this.unusable.add(candidate.id);
          list.warnOfSkipped(candidate.id, error);
        }
      });
      if (stored && (await this.isClaimable(stored.task, 'read'))) {
        attempt.task = await this.write(held, stored);
      } else if (stored) await list.index.read(candidate.id);
      return stored !== undefined;
    };
    await list.index.find(tryClaim, this.options.among);
    if (!attempt.task && attempt.busy) throw attempt.busy;
    return attempt.task;
  }

  private async isCandidate(task: Task): Promise<boolean> {
    return !this.unusable.has(task.id) && this.isClaimable(task, 'refresh');
  }

  private async isClaimable(task: Task, how: 'read' | 'refresh'): Promise<boolean> {
    return (
      isOpenTo(task, this.owner, this.list.context.storage.clock.now()) &&
      (await firstOpenBlocker(this.list, task, how)) === undefined &&
      this.isWanted(task)
    );
  }

  private write(held: HeldLocks, stored: StoredTask): Promise<Task> {
    const hasCrashed = stored.task.status === 'in_progress';
    return writeClaim(this.list, held, stored, { owner: this.owner, leaseMs: this.options.leaseMs, hasCrashed });
  }
}

/** Who claims, and what it does when a claim finds one crash too many and gives the task up. */
export interface Claimant {
  name: string;
  onGivenUp: (task: Task) => Promise<void> | void;
}

export async function claimNextTask(list: TaskFolder, claimant: Claimant, options: SearchOptions, wait: WaitOptions) {
  const { locker } = list.context;
  const next = new NextClaim(list, claimant.name, options);
  for (;;) {
    const candidate = await locker.settle(wait, () => next.findCandidate());
    if (!candidate) return undefined;
    const alone = standsAlone(candidate) ? await next.claimAlone(candidate.id, wait.signal) : undefined;
    if (alone) return alone;
    const task = await locker.with(list.lock, wait, (held) => next.claimInList(held)).catch(ignoring('TEAM_NOT_FOUND'));
    if (task?.failed) await claimant.onGivenUp(task);
    else if (task) return task;
  }
}
