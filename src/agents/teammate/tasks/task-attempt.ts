import { messageOf, TeamsError } from '../../../errors.js';
import { changeTask } from '../../../files/tasks/change-task.js';
import type { Task } from '../../../protocol/task-file.js';
import { readBlockerResults } from '../../../tasks/blocker-results.js';
import { handlerClaim } from '../../../tasks/claims/handler-claim.js';
import { failureReport } from '../../../tasks/failure-report.js';
import { isPermanentError, PermanentError } from '../../../tasks/permanent-error.js';
import { released } from '../../../tasks/task-transitions.js';
import { isUnavailableError, type UnavailableError } from '../../../tasks/unavailable-error.js';
import { internalsOf } from '../../../teams/store-internals.js';
import { cutText } from '../../../util/text.js';
import { backoff, retryWrite } from '../../shared/retry-write.js';
import { askGate } from '../../shared/run-gate.js';
import { rethrowUnlessLost } from './lost-claim.js';
import { ProgressWriter } from './task-progress.js';
import type { TeammateContext } from '../teammate-context.js';

/** One run of the handler on a task. */
export interface Attempt {
  controller: AbortController;
  /** Set once the bot writes the outcome. Its own write must then not be taken for the loss of the task. */
  isRecording: boolean;
  /** The claim under which it writes. */
  claimId: string | undefined;
  /** The task as the bot's own failed attempt left it, whether the bot or its runtime's agent recorded that. */
  failed?: Task | undefined;
}

export function claimLost(id: string, what = 'is no longer yours'): TeamsError {
  return new TeamsError('CLAIM_LOST', `Task ${id} ${what}.`, { taskId: id });
}

/** The task, if `name` has failed it since it was `claimed`. */
export function failedSince(claimed: Task, task: Task | undefined, name: string): Task | undefined {
  return task && task.attempts > claimed.attempts && task.failure?.by === name && !task.cancelled ? task : undefined;
}

/** Work that is done must not be done again because a lock was busy or a disk full. */
async function record(
  { agent }: TeammateContext,
  id: string,
  attempt: Attempt,
  write: () => Promise<Task>,
): Promise<Task | undefined> {
  const { controller } = attempt;
  attempt.isRecording = true;
  const task = await retryWrite(agent, 'record the end of a task', write, controller.signal).catch(rethrowUnlessLost);
  if (!task) controller.abort(claimLost(id));
  return task;
}

async function complete(context: TeammateContext, task: Task, attempt: Attempt): Promise<void> {
  const { signal } = attempt.controller;
  const { agent, settings, tasks, idleReporter, driver } = context;
  const { onTask = driver?.doTask.bind(driver) } = settings;
  const { id, subject, description } = task;
  const { list } = await internalsOf(agent.store).taskFolders.open(agent.team, { signal });
  const inputs = await readBlockerResults(list, task, { signal });
  const progress = new ProgressWriter(context, task);
  let result: unknown;
  try {
    result = await handlerClaim.run(attempt.claimId, () =>
      onTask?.(task, { signal, attempt: task.attempts + 1, inputs, progress: progress.report }),
    );
  } finally {
    await progress.settled();
  }
  signal.throwIfAborted();
  const block = await askGate(settings.gates, {
    hook_event_name: 'TaskCompleted',
    task_id: id,
    task_subject: subject,
    task_description: description,
    teammate_name: agent.name,
    team_name: agent.team,
    cwd: process.cwd(),
  });
  signal.throwIfAborted();
  if (block !== undefined) throw new Error(block);
  const write = () => tasks.complete(id, { owner: agent.name, claimId: attempt.claimId, result });
  context.outage.noteSuccess();
  const completed = await record(context, id, attempt, write).catch((cause: unknown) => {
    throw new PermanentError(`The work ran, but its result could not be stored: ${messageOf(cause)}`, { cause });
  });
  if (completed) idleReporter.noteCompleted(completed);
}

/** A failing command can throw megabytes of output, which would go into the task's file and the lead's context. */
const describe = (error: unknown) => cutText(messageOf(error), 4000) || 'Failed with no message.';

/** Counts a failed attempt, and sets the pause before the next. */
export async function failAttempt(
  context: TeammateContext,
  task: Task,
  cause: unknown,
  attempt: Attempt,
): Promise<void> {
  const { agent, settings, tasks } = context;
  const failure = {
    error: describe(cause),
    retry: !isPermanentError(cause),
    retryDelayMs: backoff(settings.retryDelayMs, task.attempts + 1),
  };
  const failed = await record(context, task.id, attempt, () =>
    tasks.fail(task.id, { owner: agent.name, claimId: attempt.claimId, ...failure }),
  );
  attempt.failed ??= failed;
  if (context.driver) await context.outage.noteRuntimeFailure(task.id, failure.error);
}

async function putBack(
  context: TeammateContext,
  { id }: Task,
  error: UnavailableError,
  attempt: Attempt,
): Promise<void> {
  const { agent, outage } = context;
  const caller = { owner: agent.name, claimId: attempt.claimId };
  const release = async () => {
    const { list } = await internalsOf(agent.store).taskFolders.open(agent.team, {});
    return changeTask(list, id, {}, (task) => ({ ...released(task, caller), freedFrom: agent.name }));
  };
  await Promise.all([outage.noteUnavailable(error), record(context, id, attempt, release)]);
}

/** Tells the lead if an attempt that has ended has failed. A runtime's agent can fail its task with its own tools. */
export async function reportFailure(context: TeammateContext, claimed: Task, attempt: Attempt): Promise<void> {
  const { agent, tasks, idleReporter, driver } = context;
  const { id } = claimed;
  const task =
    attempt.failed ?? (driver && failedSince(claimed, await tasks.get(id).catch(rethrowUnlessLost), agent.name));
  // The call that gives a task up has told the lead.
  if (!task || task.failed) return;
  const { text, summary } = failureReport(task);
  await idleReporter.report(text, summary);
}

/** One attempt at a claimed task. Once the signal has aborted it records nothing, whatever the handler does. */
export async function attemptTask(context: TeammateContext, task: Task, attempt: Attempt): Promise<void> {
  const { signal } = attempt.controller;
  try {
    signal.throwIfAborted();
    await complete(context, task, attempt);
  } catch (error) {
    // The bot's closing ends its handler's waits, so an error from then on is not counted against the task.
    if (signal.aborted || (context.agent.signal.aborted && !attempt.isRecording)) return;
    if (isUnavailableError(error)) await putBack(context, task, error, attempt);
    else await failAttempt(context, task, error, attempt);
  }
}
