import type { Task } from '../../../protocol/task-file.js';
import { isHeldBy, obstacleAt } from '../../../protocol/task-readiness.js';
import { rethrowUnlessLost } from './lost-claim.js';
import type { TeammateContext } from '../teammate-context.js';

/** Counts the crash of the last bot with this name, and says which tasks may have killed a bot. */
export class TaskCrashes {
  /** The claims that the last bot with this name left behind, by task. A claim stored by version 0.1.0 has no id. */
  #leftBehind: Map<string, string | undefined> | undefined;

  constructor(private readonly context: TeammateContext) {}

  /** The first call must come before the bot's first claim. */
  noteTasks(unfinished: Task[]): void {
    // A bot that closes frees its tasks, and a task that a lead set in progress has no lease.
    this.#leftBehind ??= new Map(
      unfinished
        .filter((task) => isHeldBy(task, this.context.agent.name) && task.lease)
        .map((task) => [task.id, task.claimId]),
    );
  }

  /** Whether a task has seen a crash, or its claim would count one. It runs alone, so that another crash is not blamed on other tasks. */
  mustRunAlone(task: Task): boolean {
    const hasLapsed = task.status === 'in_progress' && !obstacleAt(task, undefined, this.context.agent.clock.now());
    return Boolean(task.crashes) || hasLapsed || this.#wasLeftBehind(task);
  }

  /** Claims a task that is in progress in the bot's name. Gives nothing if it is lost, or this crash was one too many. */
  async resume(task: Task): Promise<Task | undefined> {
    const { agent, settings, tasks } = this.context;
    const crashed = this.#wasLeftBehind(task);
    const claimed = await tasks
      .claim(task.id, agent.name, { leaseMs: settings.leaseMs, crashed })
      .catch(rethrowUnlessLost);
    this.#leftBehind?.delete(task.id);
    return claimed;
  }

  #wasLeftBehind({ id, claimId, lease }: Task): boolean {
    return lease !== undefined && this.#leftBehind?.has(id) === true && this.#leftBehind.get(id) === claimId;
  }
}
