import type { TaskFolder } from '../../../files/tasks/task-folder.js';
import { foldersOf } from '../../../protocol/names.js';
import { stemOf } from '../../../protocol/paths.js';
import type { Task } from '../../../protocol/task-file.js';
import { isOpenBlocker } from '../../../protocol/task-readiness.js';
import type { Watch } from '../../../storage/storage.js';
import { internalsOf } from '../../../teams/store-internals.js';
import type { AgentContext } from '../../shared/agent-context.js';

// File events can be missed, so the files are also checked in turn, this many in each period.
const SWEEP_SIZE = 100;
const SWEEP_EVERY_MS = 500;
// Claude Code wipes a list about 5 s after its last task is completed. After a gap this long between two updates, a
// task may have been completed and wiped unseen.
const WIPE_GAP_MS = 4000;

/** A change to one task. `before` is the task as it was last seen unfinished. */
export interface TaskChange {
  id: string;
  before: Task | undefined;
  after: Task | 'deleted' | 'wiped';
}

/** Follows a team's unfinished tasks. After the first update, the cost of one does not grow with the list. */
export class OpenTasks {
  /** The unfinished tasks by id. One that could never be read has no value. */
  readonly tasks = new Map<string, Task | undefined>();
  readonly #versions = new Map<string, string | undefined>();
  readonly #toCheck = new Set<string>();
  readonly #watches: Watch[];
  #toSweep: string[] = [];
  #sweptAt = -Infinity;
  #list: TaskFolder | undefined;

  constructor(
    private readonly agent: AgentContext,
    onChange: () => void,
  ) {
    this.#watches = foldersOf(agent.team).map((folder) =>
      agent.storage.watch(agent.paths.taskList(folder), (name) => {
        const id = name === undefined ? undefined : stemOf(name);
        if (id === undefined) return;
        this.#toCheck.add(id);
        onChange();
      }),
    );
  }

  /** Reports each change since the last update. */
  async update(report: (change: TaskChange) => void): Promise<void> {
    const gap = this.agent.clock.elapsed() - this.#sweptAt;
    const list = this.#list && gap < SWEEP_EVERY_MS ? this.#list : await this.#sweep();
    let mayBeWiped: boolean | undefined;
    for (const id of [...this.#toCheck]) {
      this.#toCheck.delete(id);
      const before = this.tasks.get(id);
      const after = await this.#check(list, id);
      if (after === 'deleted') mayBeWiped ??= gap >= WIPE_GAP_MS && (await list.ids()).length === 0;
      if (after) report({ id, before, after: after === 'deleted' && mayBeWiped ? 'wiped' : after });
    }
  }

  async close(): Promise<void> {
    for (const watch of this.#watches) await watch.close();
  }

  /** Chooses the next files to check. The first time, that is all of them. */
  async #sweep(): Promise<TaskFolder> {
    const { store, team, clock } = this.agent;
    for (const watch of this.#watches) await watch.ready.then(() => watch.check());
    const isFirst = !this.#list;
    if (!this.#list || this.#toSweep.length === 0) {
      const { list } = await internalsOf(store).taskFolders.open(team, {});
      this.#toSweep = [...new Set([...(await list.ids()), ...this.#versions.keys()])];
      this.#list = list;
    }
    for (const id of this.#toSweep.splice(isFirst ? 0 : -SWEEP_SIZE)) this.#toCheck.add(id);
    this.#sweptAt = clock.elapsed();
    return this.#list;
  }

  /** Gives what has become of a task, or nothing if its file is unchanged or cannot be read. */
  async #check(list: TaskFolder, id: string): Promise<Task | 'deleted' | undefined> {
    const { storage, store } = this.agent;
    const known = this.#versions.get(id);
    if (known !== undefined && known === (await storage.stat(list.pathOf(id)))?.version) return undefined;
    const found = await internalsOf(store).locker.settle({}, () => list.tryRead(id));
    if (found) this.#versions.set(id, found.version);
    else this.#versions.delete(id);
    if (isOpenBlocker(found)) this.tasks.set(id, found?.task ?? this.tasks.get(id));
    else this.tasks.delete(id);
    return found ? found.task : 'deleted';
  }
}
