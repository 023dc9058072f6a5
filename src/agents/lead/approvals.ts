import * as z from 'zod';
import { isTeamsError, messageOf } from '../../errors.js';
import { changeTask } from '../../files/tasks/change-task.js';
import type { TaskFolder } from '../../files/tasks/task-folder.js';
import { approvalDigest, AWAITING_OWNER, type Task } from '../../protocol/task-file.js';
import { stateOfTask } from '../../protocol/task-readiness.js';
import { approveTask, rejectTask } from '../../tasks/approve-task.js';
import { onAbort } from '../../util/async/abort-listener.js';
import { unlessAborted } from '../../util/async/deadline.js';
import { checkInput } from '../../util/check-input.js';
import type { AgentContext } from '../shared/agent-context.js';
import { retryWrite } from '../shared/retry-write.js';
import { TaskFeed } from '../shared/task-feed.js';

type Answer = boolean | { approved: boolean; reason?: string | undefined } | undefined;

/** Decides on a task that awaits approval, or leaves it to a person with `undefined`. `signal` aborts when the answer is no longer wanted. */
export type ApprovalHandler = (task: Task, context: { signal: AbortSignal }) => Answer | Promise<Answer>;

const verdictSchema = z.object({ approved: z.boolean(), reason: z.string().optional() }).optional();

/** Keeps the tasks that await approval away from Claude Code, and asks `onApproval` about them. */
export class Approvals {
  readonly #feed: TaskFeed;
  /** The waiting tasks that `onApproval` has yet to be asked about. */
  readonly #unasked = new Set<string>();
  readonly #questions = new Map<string, { digest: string; controller: AbortController }>();
  readonly #running = new Set<Promise<unknown>>();

  constructor(
    private readonly agent: AgentContext,
    private readonly onApproval: ApprovalHandler | undefined,
  ) {
    this.#feed = new TaskFeed(agent);
    onAbort(agent.signal, () => {
      for (const { controller } of this.#questions.values()) controller.abort(agent.signal.reason);
    });
  }

  async update(): Promise<void> {
    const { agent, onApproval } = this;
    const { list, changes } = await this.#feed.update();
    for (const { id, after } of changes) {
      const digest = after?.awaitsApproval && approvalDigest(after);
      const question = this.#questions.get(id);
      if (question?.digest === digest) continue;
      question?.controller.abort(new Error(`Task ${id} has changed.`));
      this.#questions.delete(id);
      if (digest) this.#unasked.add(id);
    }
    for (const { id, after } of changes)
      if (after?.awaitsApproval) await agent.attempt(`hold task ${id} for approval`, () => this.#hold(list, id));
    for (const id of this.#unasked) {
      const task = this.#feed.tasks.get(id);
      if (!onApproval || !task?.awaitsApproval || task.deferred === approvalDigest(task)) this.#unasked.delete(id);
      else if (stateOfTask(task, this.#feed.tasks, agent.clock.now()) === 'awaiting-approval') {
        this.#unasked.delete(id);
        const asking = agent.attempt(`record the decision on task ${id}`, () => this.#ask(list, task, onApproval));
        this.#running.add(asking);
        void asking.then(() => this.#running.delete(asking));
      }
    }
  }

  /** Resolves once the decisions under way are written. */
  async settled(): Promise<void> {
    await Promise.all(this.#running);
  }

  /** Claude Code may have completed or edited the task by itself. It would then go on by the file, or wipe it. */
  async #hold(list: TaskFolder, id: string): Promise<void> {
    const found = await list.read(id);
    if (found?.task?.awaitsApproval && (found.raw.owner !== AWAITING_OWNER || found.raw.status !== 'pending'))
      await changeTask(list, id, {}, (task) => ({ ...task }));
  }

  async #ask(list: TaskFolder, task: Task, onApproval: ApprovalHandler): Promise<void> {
    const { agent } = this;
    const { id } = task;
    if (agent.signal.aborted) return;
    const [digest, controller] = [approvalDigest(task), new AbortController()];
    const { signal } = controller;
    this.#questions.set(id, { digest, controller });
    let verdict: z.infer<typeof verdictSchema>;
    try {
      const answer = await unlessAborted(Promise.resolve(onApproval(structuredClone(task), { signal })), signal);
      const given = typeof answer === 'boolean' ? { approved: answer } : answer;
      verdict = checkInput(verdictSchema, given, 'decision (return true, false, { approved } or undefined)');
    } catch (cause) {
      const problem = `leaves task ${id} to a person, since onApproval failed: ${messageOf(cause)}`;
      if (!signal.aborted) agent.warn('HANDLER_FAILED', problem, { cause, taskId: id });
      return;
    }
    const write = () => {
      if (!verdict) return changeTask(list, id, {}, (now) => (now.awaitsApproval ? { ...now, deferred: digest } : now));
      return verdict.approved ? approveTask(list, id, {}, digest) : rejectTask(list, id, verdict.reason, {}, digest);
    };
    await retryWrite(agent, 'record a decision on a task', write, signal).catch((error: unknown) => {
      // Someone else has decided, edited or deleted the task meanwhile.
      const isOvertaken = isTeamsError(error, 'INVALID_INPUT', 'TASK_NOT_FOUND');
      if (!isOvertaken && !signal.aborted) throw error;
    });
  }
}
