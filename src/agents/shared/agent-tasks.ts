import type { Task } from '../../protocol/task-file.js';
import { TaskQueue } from '../../tasks/task-queue.js';
import type { Seat } from './agent-context.js';
import type { RosterFile } from './agent-roster.js';

/** An agent's public `tasks`. Only `assign` needs the roster, and it is safe to repeat once that is mended. */
export class AgentTasks extends TaskQueue {
  readonly #roster: RosterFile;

  constructor({ store, team, roster }: Seat) {
    super({ store, team });
    this.#roster = roster;
  }

  override assign(...assignment: Parameters<TaskQueue['assign']>): Promise<Task> {
    return this.#roster.mending(() => super.assign(...assignment));
  }
}
