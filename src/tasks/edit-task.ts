import { recordDeletion } from '../files/results/task-ends.js';
import { keepCopy } from '../files/json/json-file.js';
import { changeTask } from '../files/tasks/change-task.js';
import { waitUntilWritten } from '../files/tasks/reservations.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import { isNumericId, type Task } from '../protocol/task-file.js';
import { FORCE_COMPLETION, refuseIfAwaited, refuseIfBlocked } from './blocker-checks.js';
import { EdgeChanges, edgesOf, endsOf } from './edge-changes.js';
import type { ForceOptions, TaskPatch } from './task-input.js';
import { updated } from './task-transitions.js';

export async function updateTask(
  list: TaskFolder,
  id: string,
  patch: TaskPatch,
  { force, ...options }: ForceOptions,
): Promise<Task> {
  const added = edgesOf(id, patch.addBlockedBy, patch.addBlocks);
  const removed = edgesOf(id, patch.removeBlockedBy, patch.removeBlocks);
  const update = async (task: Task) => {
    const next = updated(task, patch, list.context.storage.clock.now());
    if (patch.status === 'completed' && !force) await refuseIfBlocked(list, task, FORCE_COMPLETION);
    return next;
  };
  if (added.length + removed.length === 0) return changeTask(list, id, options, update);
  await waitUntilWritten(list, endsOf(added), options);
  // This takes the list's lock, so that two calls cannot each add one half of a cycle.
  return list.locked(id, options, async (held) => {
    const changes = new EdgeChanges(list);
    await changes.load(held, [id, ...endsOf(added)], endsOf(removed));
    changes.remove(removed);
    changes.add(added, await list.highestId());
    await changes.refuseCycles(added);
    changes.set(await update(changes.get(id)));
    const { first, last } = changes.changed();
    const written = await list.write(held, [...first, ...last]);
    return written.find((task) => task.id === id) ?? changes.get(id);
  });
}

export async function deleteTask(list: TaskFolder, id: string, { force, ...options }: ForceOptions): Promise<void> {
  const { storage, locker } = list.context;
  const readTaskFile = async () => {
    const found = await list.tryRead(id);
    if (!found) throw list.notFound(id);
    if (found.damage && !found.bytes) throw found.damage;
    return found;
  };
  const seen = await locker.settle(options, readTaskFile);
  // The task's own `blocks` may not name all that wait for it: its file may be unreadable, or theirs written by hand.
  const findDependents = async () =>
    (await list.index.unfinished()).flatMap((task) => (task.blockedBy.includes(id) ? task.id : []));
  const dependents = seen.task?.status === 'completed' ? [] : await locker.settle(options, findDependents);
  await list.locked(id, options, async (held) => {
    const edgesIn = (task?: Task) => edgesOf(id, task?.blockedBy, [...(task?.blocks ?? []), ...dependents]);
    const changes = new EdgeChanges(list);
    await changes.load(held, [], [id, ...endsOf(edgesIn(seen.task))]);
    const found = await readTaskFile();
    const { task, bytes } = found;
    await changes.load(held, [], endsOf(edgesIn(task)));
    if (task?.status !== 'completed' && !force) refuseIfAwaited(id, changes.loaded());
    changes.remove(edgesIn(task));
    if (!task && bytes) await keepCopy(storage, list.pathOf(id), bytes);
    if (isNumericId(id)) await list.reserve(held, BigInt(id));
    await recordDeletion(list, held, found);
    await held.remove(list.pathOf(id));
    await list.write(held, changes.changed(id).last);
  });
}
