import type { Task } from '../../protocol/task-file.js';
import { obstacleTo } from '../../tasks/task-readiness.js';
import { backoff } from '../shared/retry-write.js';

/**
 * From when a bot may start a task, in milliseconds since the epoch: `Infinity` if nothing but a change to the task
 * would allow it. Whether its blockers are done is left to the claim.
 */
export function availableAt(task: Task, bot: { name: string; retryDelayMs: number }, wants: () => boolean): number {
  const obstacle = obstacleTo(task, bot.name);
  if (obstacle) return obstacle.until < Infinity && wants() ? obstacle.until : Infinity;
  if (task.owner === bot.name) return 0;
  const failure = task.attempts > 0 ? task.failure : undefined;
  // A failure frees the task, also one that was assigned. The bot that failed it still owes the other attempts.
  if (failure?.by !== bot.name && !wants()) return Infinity;
  return failure ? (Date.parse(failure.at) || 0) + backoff(bot.retryDelayMs, task.attempts) : 0;
}
