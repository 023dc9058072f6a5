import { messageOf } from '../../../errors.js';
import { changeTask } from '../../../files/tasks/change-task.js';
import type { Task } from '../../../protocol/task-file.js';
import { failureReport } from '../../../tasks/failure-report.js';
import { isPermanentError, PermanentError } from '../../../tasks/permanent-error.js';
import { released } from '../../../tasks/task-transitions.js';
import type { UnavailableError } from '../../../tasks/unavailable-error.js';
import { shorten } from '../../../util/text.js';
import { backoff, retryWrite } from '../../shared/retry-write.js';
import type { TeammateContext } from '../teammate-context.js';
import { failedSince, type Attempt } from './attempt.js';
import { claimLost, rethrowUnlessLost } from './lost-claim.js';

type Write = (id: string, caller: { owner: string; claimId: string | undefined }) => Promise<Task>;

/** The write is retried, so that work is not done again because a lock was busy or a disk full. */
async function record({ agent }: TeammateContext, attempt: Attempt, write: Write): Promise<Task | undefined> {
  const { controller, task } = attempt;
  attempt.isRecording = true;
  const once = () => write(task.id, { owner: agent.name, claimId: task.claimId });
  const written = await retryWrite(agent, 'record the end of a task', once, controller.signal).catch(rethrowUnlessLost);
  if (!written) controller.abort(claimLost(task.id));
  return written;
}

export async function recordCompletion(context: TeammateContext, attempt: Attempt, result: unknown): Promise<void> {
  const { settings, tasks, outage, idleReporter } = context;
  outage.noteSuccess();
  const complete: Write = (id, caller) => tasks.complete(id, { ...caller, result });
  const completed = await record(context, attempt, complete).catch((cause: unknown) => {
    throw new PermanentError(`The work ran, but its result could not be stored: ${messageOf(cause)}`, { cause });
  });
  if (!completed) return;
  idleReporter.noteCompleted(completed);
  settings.onWorkEnd?.({ taskId: completed.id, outcome: completed.submission ? 'awaits approval' : 'done' });
}

/** Counts a failed attempt, and sets the pause before the next. */
export async function recordFailure(context: TeammateContext, attempt: Attempt, cause: unknown): Promise<void> {
  const { settings, tasks, outage, driver } = context;
  const failure = {
    error: shorten(messageOf(cause)) || 'Failed with no message.',
    retry: !isPermanentError(cause),
    retryDelayMs: backoff(settings.retryDelayMs, attempt.task.attempts + 1),
  };
  const failed = await record(context, attempt, (id, caller) => tasks.fail(id, { ...caller, ...failure }));
  attempt.failed ??= failed;
  if (driver) await outage.noteRuntimeFailure(attempt.task.id, failure.error);
}

/** Frees the task with no attempt counted, and pauses the bot. */
export async function putBack(context: TeammateContext, attempt: Attempt, error: UnavailableError): Promise<void> {
  const { agent, settings, outage } = context;
  const release: Write = async (id, caller) => {
    const list = await agent.openList();
    return changeTask(list, id, {}, (task) => ({ ...released(task, caller), freedFrom: agent.name }));
  };
  await Promise.all([outage.noteUnavailable(error), record(context, attempt, release)]);
  settings.onWorkEnd?.({ taskId: attempt.task.id, outcome: 'put off', error: error.message });
}

/** Tells the lead if the attempt has failed. A runtime's agent can fail its task with its own tools. */
export async function reportFailure(context: TeammateContext, { task: claimed, failed }: Attempt): Promise<void> {
  const { agent, settings, tasks, idleReporter, driver } = context;
  const task =
    failed ?? (driver && failedSince(claimed, await tasks.get(claimed.id).catch(rethrowUnlessLost), agent.name));
  if (task) settings.onWorkEnd?.({ taskId: task.id, outcome: 'failed', error: task.failure?.error });
  // The call that gives a task up has told the lead already.
  if (!task || task.failed) return;
  const { text, summary } = failureReport(task);
  await idleReporter.report(text, summary);
}
