import type { Task } from '../../../protocol/task-file.js';
import { handlerClaim } from '../../../tasks/claims/handler-claim.js';
import { askGate } from '../../shared/run-gate.js';
import type { TeammateContext } from '../teammate-context.js';
import type { TaskContext } from './task-context.js';
import { progressWriter } from './task-progress.js';

/** Runs `onTask` or the runtime's turn, and returns the result once all progress is written. */
export async function callHandler(
  context: TeammateContext,
  task: Task,
  given: Omit<TaskContext, 'attempt' | 'progress'>,
): Promise<unknown> {
  const { settings, driver } = context;
  const { onTask = driver?.doTask.bind(driver) } = settings;
  const { progress, settled } = progressWriter(context, task);
  try {
    return await handlerClaim.run(task.claimId, () =>
      onTask?.({ ...task }, { ...given, attempt: task.attempts + 1, progress }),
    );
  } finally {
    await settled();
  }
}

/** Throws the reason of a `TaskCompleted` gate that blocks. */
export async function passGate({ agent, settings }: TeammateContext, task: Task, cwd = process.cwd()): Promise<void> {
  const block = await askGate(settings.gates, {
    hook_event_name: 'TaskCompleted',
    task_id: task.id,
    task_subject: task.subject,
    task_description: task.description,
    teammate_name: agent.name,
    team_name: agent.team,
    cwd,
  });
  if (block !== undefined) throw new Error(block);
}
