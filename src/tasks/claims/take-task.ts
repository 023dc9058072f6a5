import type { TaskFolder } from '../../files/tasks/task-folder.js';
import { stemOf } from '../../protocol/paths.js';
import type { Task } from '../../protocol/task-file.js';
import { isHeldBy, obstacleAt } from '../../protocol/task-readiness.js';
import { ChangeSignal } from '../../storage/watch/change-signal.js';
import { onDeadline } from '../../util/async/deadline.js';
import { claimNextTask, type Claimant } from './claim-next.js';
import type { ClaimNextOptions } from '../task-input.js';

/** When the clock alone next opens a task to `owner`: at the end of a schedule, a pause or a lease. */
function nextOpening(list: TaskFolder, owner: string, now: number): number {
  const ends = list.index.lastRead().map((task) => obstacleAt(task, isHeldBy(task, owner) ? undefined : owner, now));
  return ends.reduce((soonest, obstacle) => Math.min(soonest, obstacle?.until ?? Infinity), Infinity);
}

async function sleepUntilChange(changes: ChangeSignal, list: TaskFolder, atMostMs: number, signal: AbortSignal) {
  const sleep = new AbortController();
  const deadline = { signals: [signal], timeoutMs: Math.max(1, Math.ceil(atMostMs)) };
  const end = onDeadline(list.context.storage.clock, deadline, () => sleep.abort());
  try {
    await changes.next([list.path], sleep.signal);
  } catch (error) {
    if (error !== sleep.signal.reason) throw error;
  } finally {
    end();
  }
  signal.throwIfAborted();
}

/** Claims the next task, and waits for one if there is none. `open` is asked each time, since a team may come later. */
export async function takeTask(
  open: () => Promise<TaskFolder>,
  claimant: Claimant,
  options: ClaimNextOptions,
  signal: AbortSignal,
): Promise<Task> {
  let list = await open();
  const { storage } = list.context;
  const changes = new ChangeSignal(storage, (name) => stemOf(name) !== undefined);
  try {
    for (; ; list = await open()) {
      const searchedAt = storage.clock.now();
      const task = await claimNextTask(list, claimant, options, { signal, timeoutMs: Infinity });
      if (task) return task;
      await sleepUntilChange(changes, list, nextOpening(list, claimant.name, searchedAt) - storage.clock.now(), signal);
    }
  } finally {
    await changes.close();
  }
}
