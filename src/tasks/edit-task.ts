import { keepCopy } from '../files/json/json-file.js';
import { changeTask } from '../files/tasks/change-task.js';
import type { TaskList } from '../files/tasks/task-folder.js';
import { isNumericId, type Task } from '../protocol/task-file.js';
import type { WaitOptions } from '../util/wait-options.js';
import { EdgeWork, type Edge } from './edge-changes.js';
import type { TaskPatch } from './task-input.js';
import { updated } from './task-rules.js';

function edgesOf(id: string, blockedBy: readonly string[] = [], blocks: readonly string[] = []): Edge[] {
  return [
    ...blockedBy.map((blocker) => ({ dependent: id, blocker })),
    ...blocks.map((dependent) => ({ dependent, blocker: id })),
  ];
}

const endsOf = (edges: Edge[]) => edges.flatMap(({ dependent, blocker }) => [dependent, blocker]);

export async function updateTask(list: TaskList, id: string, patch: TaskPatch, options: WaitOptions): Promise<Task> {
  const added = edgesOf(id, patch.addBlockedBy, patch.addBlocks);
  const removed = edgesOf(id, patch.removeBlockedBy, patch.removeBlocks);
  if (added.length + removed.length === 0) return changeTask(list, id, options, (task) => updated(task, patch));
  // The list's lock, so that two new edges cannot close a cycle that neither sees.
  return list.locked(id, options, async (hold) => {
    const work = new EdgeWork(list);
    await work.load(hold, [id, ...endsOf(added)], endsOf(removed));
    work.set(updated(work.get(id), patch));
    work.remove(removed);
    work.add(added, await list.highestId());
    await work.refuseCycles(added);
    const { first, last } = work.changed();
    const written = await list.write(hold, [...first, ...last]);
    return written.find((task) => task.id === id) ?? work.get(id);
  });
}

export async function deleteTask(list: TaskList, id: string, options: WaitOptions): Promise<void> {
  const { storage, locker } = list.context;
  const lookAtIt = async () => {
    const look = await list.look(id);
    if (!look) throw list.notFound(id);
    if (look.damage && !look.bytes) throw look.damage;
    return look;
  };
  const seen = await locker.settle(options, lookAtIt);
  await list.locked(id, options, async (hold) => {
    const edgesIn = (task?: Task) => edgesOf(id, task?.blockedBy, task?.blocks);
    const work = new EdgeWork(list);
    await work.load(hold, [], [id, ...endsOf(edgesIn(seen.task))]);
    const { task, bytes } = await lookAtIt();
    await work.load(hold, [], endsOf(edgesIn(task)));
    work.remove(edgesIn(task));
    if (!task && bytes) await keepCopy(storage, list.pathOf(id), bytes);
    if (isNumericId(id)) await list.reserve(hold, BigInt(id));
    await hold.remove(list.pathOf(id));
    await list.write(hold, work.changed(id).last);
  });
}
