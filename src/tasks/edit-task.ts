import { recordDeletion } from '../files/ensured/task-ends.js';
import { keepCopy } from '../files/json/json-file.js';
import { changeTask } from '../files/tasks/change-task.js';
import { waitUntilWritten } from '../files/tasks/reservations.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import { isNumericId, type Task } from '../protocol/task-file.js';
import type { WaitOptions } from '../util/wait-options.js';
import { warnOfDependents } from './blocker-warnings.js';
import { EdgeChanges, type Edge } from './edge-changes.js';
import type { TaskPatch } from './task-input.js';
import { updated } from './task-transitions.js';

function edgesOf(id: string, blockedBy: readonly string[] = [], blocks: readonly string[] = []): Edge[] {
  return [
    ...blockedBy.map((blocker) => ({ dependent: id, blocker })),
    ...blocks.map((dependent) => ({ dependent, blocker: id })),
  ];
}

const endsOf = (edges: Edge[]) => edges.flatMap(({ dependent, blocker }) => [dependent, blocker]);

export async function updateTask(list: TaskFolder, id: string, patch: TaskPatch, options: WaitOptions): Promise<Task> {
  const added = edgesOf(id, patch.addBlockedBy, patch.addBlocks);
  const removed = edgesOf(id, patch.removeBlockedBy, patch.removeBlocks);
  const update = (task: Task) => updated(task, patch, list.context.storage.clock.now());
  if (added.length + removed.length === 0) return changeTask(list, id, options, update);
  await waitUntilWritten(list, endsOf(added), options);
  // This takes the list's lock, so that two calls cannot each add one half of a cycle.
  return list.locked(id, options, async (held) => {
    const changes = new EdgeChanges(list);
    await changes.load(held, [id, ...endsOf(added)], endsOf(removed));
    changes.set(update(changes.get(id)));
    changes.remove(removed);
    changes.add(added, await list.highestId());
    await changes.refuseCycles(added);
    const { first, last } = changes.changed();
    const written = await list.write(held, [...first, ...last]);
    return written.find((task) => task.id === id) ?? changes.get(id);
  });
}

export async function deleteTask(list: TaskFolder, id: string, options: WaitOptions): Promise<void> {
  const { storage, locker } = list.context;
  const readTaskFile = async () => {
    const found = await list.tryRead(id);
    if (!found) throw list.notFound(id);
    if (found.damage && !found.bytes) throw found.damage;
    return found;
  };
  const seen = await locker.settle(options, readTaskFile);
  const { task, neighbours } = await list.locked(id, options, async (held) => {
    const edgesIn = (task?: Task) => edgesOf(id, task?.blockedBy, task?.blocks);
    const changes = new EdgeChanges(list);
    await changes.load(held, [], [id, ...endsOf(edgesIn(seen.task))]);
    const found = await readTaskFile();
    const { task, bytes } = found;
    await changes.load(held, [], endsOf(edgesIn(task)));
    changes.remove(edgesIn(task));
    if (!task && bytes) await keepCopy(storage, list.pathOf(id), bytes);
    if (isNumericId(id)) await list.reserve(held, BigInt(id));
    await recordDeletion(list, held, found);
    await held.remove(list.pathOf(id));
    await list.write(held, changes.changed(id).last);
    return { task, neighbours: changes.loaded() };
  });
  if (task?.status === 'completed') return;
  // A file that could not be read does not say who waited for it. The delete has happened, so this read may not fail it.
  const others = task ? neighbours : await list.readAll({}).catch(() => []);
  warnOfDependents(list, id, [...others.values()]);
}
