import type { Task } from '../../protocol/task-file.js';
import { TaskQueue } from '../../tasks/task-queue.js';
import type { AgentContext } from './agent-context.js';
import type { AgentRoster } from './agent-roster.js';

/** An agent's public `tasks`. Only `assign` needs the roster, and it is safe to repeat once that is mended. */
export class AgentTasks extends TaskQueue {
  readonly #roster: AgentRoster;

  constructor({ store, team, roster }: AgentContext) {
    super({ store, team });
    this.#roster = roster;
  }

  override assign(...assignment: Parameters<TaskQueue['assign']>): Promise<Task> {
    return this.#roster.withRepair(() => super.assign(...assignment));
  }
}
