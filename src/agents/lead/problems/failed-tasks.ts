import { stemOf } from '../../../protocol/paths.js';
import type { Task } from '../../../protocol/task-file.js';
import { internalsOf } from '../../../teams/store-internals.js';
import type { AgentContext } from '../../shared/agent-context.js';
import type { ReportProblem } from './teammate-problem.js';

// A check of every unfinished task at each file event would make a long list quadratic.
const FULL_CHECK_EVERY_MS = 1000;

/** Reports each task that is given up after the first update, once. */
export class FailedTasks {
  /** The given-up tasks, each with the time of its last claim, which tells a failure after a retry from the one before. */
  readonly #known = new Map<string, number | undefined>();
  readonly #changedIds = new Set<string>();
  #checkedAt: number | undefined;

  constructor(
    private readonly agent: AgentContext,
    private readonly report: ReportProblem,
  ) {}

  noteFileEvent(name: string): void {
    const id = stemOf(name);
    if (id !== undefined) this.#changedIds.add(id);
  }

  /** With `isLast`, it does not rely on file events that may still be on their way. */
  async update({ isLast = false } = {}): Promise<void> {
    const { store, team, clock } = this.agent;
    const { taskFolders, locker } = internalsOf(store);
    const { index } = (await taskFolders.open(team, {})).list;
    for (const id of [...this.#changedIds]) {
      this.#changedIds.delete(id);
      index.noteEvent(id);
      const task = (await locker.settle({}, () => index.refresh(id)))?.task;
      if (task) this.#note(task);
    }
    if (!isLast && clock.elapsed() - (this.#checkedAt ?? -Infinity) < FULL_CHECK_EVERY_MS) return;
    for (const task of await locker.settle({}, () => index.unfinished())) this.#note(task);
    this.#checkedAt = clock.elapsed();
  }

  #note({ id, failed, cancelled, failure, startedAt }: Task): void {
    if (!failed || cancelled) return void this.#known.delete(id);
    if (this.#known.has(id) && this.#known.get(id) === startedAt) return;
    this.#known.set(id, startedAt);
    if (this.#checkedAt === undefined) return;
    const reason = failure?.error ?? 'Its attempts are used up.';
    this.report({ type: 'task-failed', member: failure?.by ?? this.agent.name, taskId: id, reason });
  }
}
