import { randomUUID } from 'node:crypto';
import type { TaskFolder } from '../../files/tasks/task-folder.js';
import type { StoredTask } from '../../files/tasks/task-read.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { crashed, freed } from '../../protocol/task-file.js';
import { isHeldBy } from '../../protocol/task-readiness.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { refuseIfBlocked } from '../blocker-checks.js';
import { handlerClaim } from './handler-claim.js';
import type { ClaimOptions } from '../task-input.js';
import { checkClaim, claimed } from '../task-transitions.js';

/** Writes the claim. If the previous owner's crash was one too many, it writes and returns the task as given up. */
export async function writeClaim(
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
// list is not wiped in the middle of a claim. Like `writeClaim`, it can return the task as given up.
export function claimTask(
  list: TaskFolder,
  id: string,
  owner: string,
  { leaseMs, crashed: hasDied = false }: ClaimOptions & { crashed?: boolean | undefined },
  options: WaitOptions,
) {
  return list.locked(id, options, async (held) => {
    await list.lockTasks(held, [id]);
    const stored = await list.require(id);
    const { task } = stored;
    checkClaim(task, owner, list.context.storage.clock.now());
    const hint = 'Complete that first, or remove the edge.';
    await refuseIfBlocked(list, isHeldBy(task, owner) ? task : freed(task), hint);
    // A task that someone else is working on got this far only because its lease has run out.
    const hasCrashed = isHeldBy(task, owner) ? hasDied : task.status === 'in_progress';
    return writeClaim(list, held, stored, { owner, leaseMs, hasCrashed });
  });
}
