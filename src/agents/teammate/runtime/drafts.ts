import { changeTask } from '../../../files/tasks/change-task.js';
import { freed, type Task } from '../../../protocol/task-file.js';
import { isTaskOfTurn } from '../../../tasks/agent-tasks.js';
import type { AgentContext } from '../../shared/agent-context.js';
import { rethrowUnlessLost } from '../tasks/lost-claim.js';

/** The tasks that a runtime's agent has created in a turn, and that are its own until that turn ends. */
export class Drafts {
  #highestId: bigint | undefined;

  constructor(private readonly agent: AgentContext) {}

  /** Lets any member take those that are unfinished. It never rejects. */
  async release(): Promise<void> {
    const { locker } = this.agent.files;
    const { name } = this.agent;
    const isLeft = (task: Task) => task.isDraft === true && task.owner === name && !isTaskOfTurn(task, name);
    await this.agent.attempt('free the tasks that its agent created', async () => {
      const list = await this.agent.openList();
      // A scan after each turn would make a long list quadratic, and most turns create nothing.
      const highestId = await locker.settle({}, () => list.highestId());
      if (highestId === this.#highestId) return;
      for (const { id } of (await locker.settle({}, () => list.index.unfinished())).filter(isLeft))
        await changeTask(list, id, {}, (task) => (isLeft(task) ? freed(task) : task)).catch(rethrowUnlessLost);
      this.#highestId = highestId;
    });
  }
}
