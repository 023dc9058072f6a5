import { isInternal } from '../../protocol/task-file.js';
import type { TaskFolder } from '../tasks/task-folder.js';
import type { TaskRead } from '../tasks/task-read.js';
import { markIn } from './result-record.js';
import { hasEnded } from './record-write.js';

/** What the last search of a list saw. It only sets the order of the next, so it may be out of date. */
interface Search {
  unfinishedId?: string;
  finishedIds: Set<string>;
}

const lastSearches = new WeakMap<TaskFolder, Search>();

const isUnfinished = (found: TaskRead | undefined) => found?.task && !hasEnded(found.task) && !isInternal(found.task);

/**
 * The tasks of `ensure` in a list, or `undefined` if the list still has an unfinished task. It reads the tasks that are
 * most likely unfinished first, so that asking after each completion does not make a long list quadratic.
 */
export async function readIfFinished(list: TaskFolder): Promise<TaskRead[] | undefined> {
  const last = lastSearches.get(list);
  if (last?.unfinishedId !== undefined && isUnfinished(await list.read(last.unfinishedId))) return undefined;
  const newestFirst = (await list.ids()).reverse();
  const finishedIds = new Set(newestFirst.filter((id) => last?.finishedIds.has(id)));
  const search: Search = { finishedIds };
  lastSearches.set(list, search);
  const marked: TaskRead[] = [];
  for (const id of [...newestFirst.filter((each) => !finishedIds.has(each)), ...finishedIds]) {
    const found = await list.read(id);
    if (isUnfinished(found)) {
      search.unfinishedId = id;
      return undefined;
    }
    finishedIds.add(id);
    if (found?.task && markIn(found.raw)) marked.push(found);
  }
  return marked;
}
