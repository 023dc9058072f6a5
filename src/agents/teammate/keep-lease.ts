import { isTeamsError } from '../../errors.js';
import type { Task } from '../../protocol/task-file.js';
import { sleep } from '../../util/clock.js';
import type { TeammateContext } from './teammate-context.js';

export interface KeptLease {
  stop: () => void;
  /** Whether this process was ever too busy to renew it in time. */
  hasLapsed: () => boolean;
}

/** Renews a task's lease until it is stopped. */
export function keepLease({ agent, settings, tasks }: TeammateContext, { id, lease }: Task): KeptLease {
  const stop = new AbortController();
  let [expiresAt, isLate] = [lease?.expiresAt ?? Infinity, false];
  const hasLapsed = () => (isLate ||= agent.clock.now() >= expiresAt);
  const renew = async () => {
    const renewed = await tasks.renew(id, { owner: agent.name }).catch(rethrowUnlessLost);
    hasLapsed();
    // A task that was taken away in good time has no lease left to lapse.
    expiresAt = renewed?.lease?.expiresAt ?? Infinity;
  };
  void (async () => {
    for (;;) {
      await sleep(agent.clock, settings.leaseMs / 3, stop.signal);
      await agent.attempt(`renew its lease on task ${id}`, renew, { taskId: id });
    }
  })().catch(() => null);
  return { stop: () => stop.abort(), hasLapsed };
}

export function rethrowUnlessLost(error: unknown): undefined {
  if (!isTeamsError(error, 'CLAIM_LOST', 'TASK_TAKEN', 'TASK_BLOCKED', 'TASK_NOT_FOUND', 'TEAM_NOT_FOUND')) throw error;
  return undefined;
}
