// Bun's global `performance` has no `eventLoopUtilization`.
import { performance } from 'node:perf_hooks';
import { isTeamsError } from '../../errors.js';
import type { Task } from '../../protocol/task-file.js';
import { sleep } from '../../util/clock.js';
import type { TeammateContext } from './teammate-context.js';

export interface KeptLease {
  stop: () => void;
  /** Why the lease ran out before it was renewed, if it ever did. */
  lapse: () => 'blocked' | 'suspended' | undefined;
}

/** Renews a task's lease until it is stopped. */
export function keepLease({ agent, settings, tasks }: TeammateContext, { id, lease, claimId }: Task): KeptLease {
  const stop = new AbortController();
  let [expiresAt, loopAtRenewal] = [lease?.expiresAt ?? Infinity, performance.eventLoopUtilization()];
  let cause: ReturnType<KeptLease['lapse']>;
  const lapse = () => {
    if (cause !== undefined || agent.clock.now() < expiresAt) return cause;
    // A process that sleeps or is stopped spends that time idle, and one that works synchronously does not.
    const busyMs = performance.eventLoopUtilization(loopAtRenewal).active;
    return (cause = busyMs >= settings.leaseMs / 2 ? 'blocked' : 'suspended');
  };
  const renew = async () => {
    const renewed = await tasks.renew(id, { owner: agent.name, claimId }).catch(rethrowUnlessLost);
    lapse();
    loopAtRenewal = performance.eventLoopUtilization();
    // A task that was taken away in good time has no lease left to lapse.
    expiresAt = renewed?.lease?.expiresAt ?? Infinity;
  };
  void (async () => {
    for (;;) {
      await sleep(agent.clock, settings.leaseMs / 3, stop.signal);
      await agent.attempt(`renew its lease on task ${id}`, renew, { taskId: id });
    }
  })().catch(() => null);
  return { stop: () => stop.abort(), lapse };
}

export function rethrowUnlessLost(error: unknown): undefined {
  if (!isTeamsError(error, 'CLAIM_LOST', 'TASK_TAKEN', 'TASK_BLOCKED', 'TASK_NOT_FOUND', 'TEAM_NOT_FOUND')) throw error;
  return undefined;
}
