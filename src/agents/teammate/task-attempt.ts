import { messageOf } from '../../errors.js';
import type { Task } from '../../protocol/task-file.js';
import { preview } from '../../util/text.js';
import { retryWrite } from '../shared/retry-write.js';
import { askGate } from '../shared/run-gate.js';
import { rethrowUnlessLost } from './keep-lease.js';
import type { TeammateContext } from './teammate-context.js';

/** Work that is done must not be done again because a lock was busy or a disk full. */
function record(
  { agent }: TeammateContext,
  write: () => Promise<Task>,
  signal: AbortSignal,
): Promise<Task | undefined> {
  return retryWrite(agent, 'record the end of a task', write, signal).catch(rethrowUnlessLost);
}

async function complete(context: TeammateContext, task: Task, signal: AbortSignal): Promise<void> {
  const { agent, settings, tasks, idleReporter } = context;
  const { id, subject, description } = task;
  const result: unknown = await settings.onTask?.(task, { signal });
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
  if (await record(context, () => tasks.complete(id, { owner: agent.name, result }), signal)) {
    idleReporter.note(
      `Completed task ${id} (${preview(subject)})${typeof result === 'string' ? `: ${preview(result)}` : ''}`,
    );
  }
}

async function fail(context: TeammateContext, { id }: Task, error: string, signal: AbortSignal): Promise<void> {
  const task = await record(context, () => context.tasks.fail(id, { owner: context.agent.name, error }), signal);
  if (!task) return;
  const summary = `Task ${id} failed${task.failed ? ' for good' : ''}`;
  const text = `${summary} (${task.subject}), attempt ${task.attempts} of ${task.maxAttempts}: ${error}`;
  await context.idleReporter.report(text, summary);
}

/** One attempt at a claimed task. Once the signal has aborted it records nothing, whatever the handler does. */
export async function attemptTask(context: TeammateContext, task: Task, signal: AbortSignal): Promise<void> {
  try {
    signal.throwIfAborted();
    await complete(context, task, signal);
  } catch (error) {
    // A failing command can throw megabytes of output, which would go into the task's file and the lead's context.
    if (!signal.aborted)
      await fail(context, task, messageOf(error).slice(0, 4000) || 'Failed with no message.', signal);
  }
}
