import { messageOf, TeamsError } from '../../errors.js';
import type { Task } from '../../protocol/task-file.js';
import { readBlockerResults } from '../../tasks/blocker-results.js';
import { internalsOf } from '../../teams/store-internals.js';
import { cutText, preview } from '../../util/text.js';
import { retryWrite } from '../shared/retry-write.js';
import { askGate } from '../shared/run-gate.js';
import { rethrowUnlessLost } from './keep-lease.js';
import type { TeammateContext } from './teammate-context.js';

/** One run of the handler on a task. */
export interface Attempt {
  controller: AbortController;
  /** Set once the bot writes the outcome. Its own write must then not be taken for the loss of the task. */
  isRecording: boolean;
}

export function claimLost(id: string, what = 'is no longer yours'): TeamsError {
  return new TeamsError('CLAIM_LOST', `Task ${id} ${what}.`, { taskId: id });
}

export function isCompletedBy(task: Task | undefined, name: string): boolean {
  return task?.status === 'completed' && task.owner === name;
}

/** The task, if a runtime's agent has completed it with its own tools. */
async function completedByAgent({ agent, tasks, driver }: TeammateContext, id: string): Promise<Task | undefined> {
  const task = driver && (await tasks.get(id).catch(rethrowUnlessLost));
  return isCompletedBy(task, agent.name) ? task : undefined;
}

/** An agent's own word that it is done does not overrule a gate, or make a success of a turn that failed or was stopped. */
export async function undoOwnCompletion(context: TeammateContext, id: string): Promise<void> {
  if (await completedByAgent(context, id)) await context.tasks.update(id, { status: 'in_progress' });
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
  const result: unknown = await onTask?.(task, { signal, attempt: task.attempts + 1, inputs });
  signal.throwIfAborted();
  const block = await agent.attempt('run its TaskCompleted gate', () =>
    askGate(settings.gates, {
      hook_event_name: 'TaskCompleted',
      task_id: id,
      task_subject: subject,
      task_description: description,
      teammate_name: agent.name,
      team_name: agent.team,
      cwd: process.cwd(),
    }),
  );
  signal.throwIfAborted();
  if (block !== undefined) throw new Error(block);
  const write = async () => {
    // A result that the agent gave itself stays, since others may have read it already.
    const own = await completedByAgent(context, id);
    return own?.result === undefined ? tasks.complete(id, { owner: agent.name, result }) : own;
  };
  if (await record(context, id, attempt, write)) {
    idleReporter.note(
      `Completed task ${id} (${preview(subject)})${typeof result === 'string' ? `: ${preview(result)}` : ''}`,
    );
  }
}

/** Counts a failed attempt, and tells the lead. */
export async function failAttempt(
  context: TeammateContext,
  { id }: Task,
  error: string,
  attempt: Attempt,
): Promise<void> {
  const task = await record(context, id, attempt, async () => {
    await undoOwnCompletion(context, id);
    return context.tasks.fail(id, { owner: context.agent.name, error });
  });
  if (!task) return;
  const summary = `Task ${id} failed${task.failed ? ' for good' : ''}`;
  const text = `${summary} (${task.subject}), attempt ${task.attempts} of ${task.maxAttempts}: ${error}`;
  await context.idleReporter.report(text, summary);
}

/** One attempt at a claimed task. Once the signal has aborted it records nothing, whatever the handler does. */
export async function attemptTask(context: TeammateContext, task: Task, attempt: Attempt): Promise<void> {
  const { signal } = attempt.controller;
  try {
    signal.throwIfAborted();
    await complete(context, task, attempt);
  } catch (error) {
    // A failing command can throw megabytes of output, which would go into the task's file and the lead's context.
    if (!signal.aborted)
      await failAttempt(context, task, cutText(messageOf(error), 4000) || 'Failed with no message.', attempt);
  }
}
