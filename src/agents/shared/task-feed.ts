import type { TaskFolder } from '../../files/tasks/task-folder.js';
import type { SeenTask } from '../../files/tasks/task-index.js';
import { foldersOf } from '../../protocol/names.js';
import { stemOf } from '../../protocol/paths.js';
import type { Task } from '../../protocol/task-file.js';
import { isOpenBlocker } from '../../protocol/task-readiness.js';
import type { Watch } from '../../storage/types.js';
import { isId } from '../../tasks/task-input.js';
import type { AgentContext } from './agent-context.js';

/** A task that may have changed. `before` is the task as it was last seen unfinished. A deleted task has no `after`. */
export interface TaskChange {
  id: string;
  before: Task | undefined;
  after: Task | undefined;
}

/**
 * Gives an agent what the task index has learnt since the agent last asked. The agent's refresh loop wakes it at the same
 * file events. The feed closes when the agent does.
 */
export class TaskFeed {
  /** The unfinished tasks at the last update. One that could never be read has no value. */
  readonly tasks = new Map<string, Task | undefined>();
  readonly #unreported = new Map<string, SeenTask | undefined>();
  #watches: Watch[] = [];
  #list: TaskFolder | undefined;
  #unfollow: (() => void) | undefined;

  constructor(private readonly agent: AgentContext) {
    agent.signal.addEventListener('abort', () => void this.close());
  }

  /** The first update reports every unfinished task. */
  async update(): Promise<{ list: TaskFolder; changes: TaskChange[] }> {
    const { files, signal } = this.agent;
    const list = await this.agent.openList();
    if (signal.aborted) return { list, changes: [] };
    if (list !== this.#list) this.#follow(list);
    for (const watch of this.#watches) await watch.ready;
    await files.locker.settle({}, () => list.index.catchUp());
    const changes: TaskChange[] = [];
    for (const [id, seen] of this.#unreported) {
      const before = this.tasks.get(id);
      if (isOpenBlocker(seen)) this.tasks.set(id, seen?.task ?? before);
      else this.tasks.delete(id);
      changes.push({ id, before, after: seen && (seen.task ?? before) });
    }
    this.#unreported.clear();
    return { list, changes };
  }

  /** Has the next update read and report a task, whether or not a file event names it. */
  readAgain(id: string): void {
    if (isId(id)) this.#list?.index.readAgain(id);
  }

  /** Stops following, and forgets the tasks. A later update starts afresh. */
  async close(): Promise<void> {
    this.#unfollow?.();
    this.#list = undefined;
    this.tasks.clear();
    this.#unreported.clear();
    for (const watch of this.#watches.splice(0)) await watch.close();
  }

  /** A team's name can lead to two folders, and the list that is in use can move from one to the other. */
  #follow(list: TaskFolder): void {
    const { storage, paths, team } = this.agent;
    if (!this.#list) {
      const onEvent = (name?: string) => this.#noteEvent(name);
      this.#watches = foldersOf(team).map((folder) => storage.watch(paths.taskList(folder), onEvent));
    }
    this.#list = list;
    this.#unfollow?.();
    for (const id of [...this.tasks.keys(), ...this.#unreported.keys()]) this.#unreported.set(id, undefined);
    this.#unfollow = list.index.follow((id, seen) => {
      if (isOpenBlocker(seen) || this.tasks.has(id) || this.#unreported.has(id)) this.#unreported.set(id, seen);
    });
  }

  #noteEvent(name: string | undefined): void {
    if (name === undefined) this.#list?.index.scanAgain();
    else this.#list?.index.noteEvent(stemOf(name));
  }
}
