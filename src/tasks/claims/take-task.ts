import type { TaskFolder } from '../../files/tasks/task-folder.js';
import { stemOf } from '../../protocol/paths.js';
import type { Task } from '../../protocol/task-file.js';
import { isHeldBy, obstacleAt } from '../../protocol/task-readiness.js';
import { ChangeSignal } from '../../storage/watch/change-signal.js';
import { claimNextTask, type Claimant } from './claim-next.js';
import type { ClaimNextOptions } from '../task-input.js';

/** When the clock alone next opens a task to `owner`: at the end of a schedule, a pause or a lease. */
function nextOpening(list: TaskFolder, owner: string, now: number): number {
  const ends = list.index.lastRead().map((task) => obstacleAt(task, isHeldBy(task, owner) ? undefined : owner, now));
  return ends.reduce((soonest, obstacle) => Math.min(soonest, obstacle?.until ?? Infinity), Infinity);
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
      const untilOpening = nextOpening(list, claimant.name, searchedAt) - storage.clock.now();
      await changes.next([list.path], signal, Math.max(1, Math.ceil(untilOpening)));
    }
  } finally {
    await changes.close();
  }
}
