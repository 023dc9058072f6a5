import type { Task } from '../../../protocol/task-file.js';
import { CLOCK_SLACK_MS, obstacleTo, scheduledUntil } from '../../../protocol/task-readiness.js';
import { backoff } from '../../shared/retry-write.js';

export interface Chooser {
  name: string;
  retryDelayMs: number;
  now: number;
  /** When the machine last woke from sleep. */
  wokeAt: number;
  /** Whether an owner is a bot, which renews its leases by itself as soon as it wakes. */
  isBot: (owner: string) => boolean;
}

/**
 * From when a bot may start a task, in milliseconds since the epoch: `Infinity` if nothing but a change to the task
 * would allow it. Whether its blockers are done is left to the claim.
 */
export function availableAt(task: Task, bot: Chooser, wants: () => boolean): number {
  const obstacle = obstacleTo(task, bot.name);
  if (obstacle) {
    if (obstacle.until === Infinity || !wants()) return Infinity;
    // After a sleep, a bot gets one lease's time to show that it is still there. Any other lease ends by the clock, so
    // that a test can end it with a fake date.
    const { owner, lease } = task;
    return owner && lease && bot.isBot(owner)
      ? Math.max(obstacle.until, bot.wokeAt + lease.durationMs)
      : obstacle.until;
  }
  const scheduled = scheduledUntil(task, bot.now) ?? 0;
  if (task.owner === bot.name) return scheduled;
  const failure = task.attempts > 0 ? task.failure : undefined;
  // A failure frees the task, also one that was assigned. The bot that failed it still owes the other attempts.
  if (failure?.by !== bot.name && !wants()) return Infinity;
  if (!failure || failure.retryAt !== undefined) return scheduled;
  // A failure that set no pause, such as one by version 0.1.0 or by an agent's own tool, gets this bot's pause.
  const failedAt = Date.parse(failure.at);
  // A failure in the future means that the clock was set back, and then no one knows how much of the pause is left.
  const retryAt = failedAt <= bot.now + CLOCK_SLACK_MS ? failedAt + backoff(bot.retryDelayMs, task.attempts) : 0;
  return Math.max(scheduled, retryAt);
}

/** Whether a lease was last renewed in the future, so that it would outlast its owner by as much as the clock was set back. */
export function isLeaseAhead({ lease }: Task, now: number): boolean {
  return lease !== undefined && lease.expiresAt - lease.durationMs > now + CLOCK_SLACK_MS;
}
