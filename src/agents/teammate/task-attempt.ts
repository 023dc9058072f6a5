import { isTeamsError, messageOf } from '../../errors.js';
import type { Task } from '../../protocol/task-file.js';
import { preview } from '../../util/text.js';
import { insist } from '../shared/retry-write.js';
import { askGate } from '../shared/run-gate.js';
import type { Workbench } from './teammate-context.js';

export function rethrowUnlessLost(error: unknown): undefined {
  if (!isTeamsError(error, 'CLAIM_LOST', 'TASK_TAKEN', 'TASK_BLOCKED', 'TASK_NOT_FOUND', 'TEAM_NOT_FOUND')) throw error;
  return undefined;
}

/** Work that is done must not be done again because a lock was busy or a disk full. */
function record({ seat }: Workbench, write: () => Promise<Task>, signal: AbortSignal): Promise<Task | undefined> {
  return insist(seat, 'record the end of a task', write, signal).catch(rethrowUnlessLost);
}

async function complete(bench: Workbench, task: Task, signal: AbortSignal): Promise<void> {
  const { seat, settings, tasks, turn } = bench;
  const { id, subject, description } = task;
  const result: unknown = await settings.onTask?.(task, { signal });
  signal.throwIfAborted();
  const block = await seat.attempt('run its TaskCompleted gate', () =>
    askGate(settings.gates, {
      hook_event_name: 'TaskCompleted',
      task_id: id,
      task_subject: subject,
      task_description: description,
      teammate_name: seat.name,
      team_name: seat.team,
      cwd: process.cwd(),
    }),
  );
  signal.throwIfAborted();
  if (block !== undefined) throw new Error(block);
  if (await record(bench, () => tasks.complete(id, { owner: seat.name, result }), signal)) {
    turn.note(`Completed task ${id} (${preview(subject)})${typeof result === 'string' ? `: ${preview(result)}` : ''}`);
  }
}

async function fail(bench: Workbench, { id }: Task, error: string, signal: AbortSignal): Promise<void> {
  const task = await record(bench, () => bench.tasks.fail(id, { owner: bench.seat.name, error }), signal);
  if (!task) return;
  const summary = `Task ${id} failed${task.failed ? ' for good' : ''}`;
  const text = `${summary} (${task.subject}), attempt ${task.attempts} of ${task.maxAttempts}: ${error}`;
  await bench.turn.report(text, summary);
}

/** One attempt at a claimed task. Once the signal has aborted it records nothing, whatever the handler does. */
export async function attemptTask(bench: Workbench, task: Task, signal: AbortSignal): Promise<void> {
  try {
    signal.throwIfAborted();
    await complete(bench, task, signal);
  } catch (error) {
    // A failing command can throw megabytes of output, which would go into the task's file and the lead's context.
    if (!signal.aborted) await fail(bench, task, messageOf(error).slice(0, 4000) || 'Failed with no message.', signal);
  }
}
