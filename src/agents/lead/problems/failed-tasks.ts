import type { Task } from '../../../protocol/task-file.js';
import type { AgentContext } from '../../shared/agent-context.js';
import { TaskFeed } from '../../shared/task-feed.js';
import type { ReportProblem } from './teammate-problem.js';

/** Reports each task that is given up after the first update, once. */
export class FailedTasks {
  /** The given-up tasks, each with the time of its last claim, which tells a failure after a retry from the one before. */
  readonly #known = new Map<string, number | undefined>();
  readonly #feed: TaskFeed;
  #isFirst = true;

  constructor(
    private readonly agent: AgentContext,
    private readonly report: ReportProblem,
  ) {
    this.#feed = new TaskFeed(agent);
  }

  /** With `isLast`, it checks every task, since file events may still be on their way. */
  async update({ isLast = false } = {}): Promise<void> {
    const { list, changes } = await this.#feed.update();
    for (const { id, after } of changes) this.#note(id, after);
    const all = isLast ? await this.agent.files.locker.settle({}, () => list.index.unfinished()) : [];
    for (const task of all) this.#note(task.id, task);
    this.#isFirst = false;
  }

  #note(id: string, task: Task | undefined): void {
    if (!task?.failed || task.cancelled || task.status === 'completed') return void this.#known.delete(id);
    const { failure, startedAt } = task;
    if (this.#known.has(id) && this.#known.get(id) === startedAt) return;
    this.#known.set(id, startedAt);
    if (this.#isFirst) return;
    const reason = failure?.error ?? 'Its attempts are used up.';
    this.report({ type: 'task-failed', member: failure?.by ?? this.agent.name, taskId: id, reason });
  }
}
