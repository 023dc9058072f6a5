// Bun's global `performance` has no `eventLoopUtilization`.
import { performance } from 'node:perf_hooks';
import type { Task } from '../../../protocol/task-file.js';
import { sleep, type Clock } from '../../../util/async/clock.js';
import type { TeammateContext } from '../teammate-context.js';
import { rethrowUnlessLost } from './lost-claim.js';

export interface KeptLease {
  stop: () => void;
  /** Why the lease ran out before it was renewed, if it ever did. */
  lapse: () => 'blocked' | 'suspended' | undefined;
}

/** Starts measuring. The result says how long the program has since kept its timers from running by its own doing. */
function measureBusyTime(clock: Clock): () => number {
  const [loop, startedAt] = [performance.eventLoopUtilization(), clock.elapsed()];
  return () => {
    // A process that sleeps or is stopped spends that time idle, and one that works synchronously does not.
    const { active, idle } = performance.eventLoopUtilization(loop);
    // Bun and Deno measure neither. There only time that the steady clock has missed shows a sleep or a jump.
    return active + idle > 0 ? active : clock.elapsed() - startedAt;
  };
}

/** Renews a task's lease until it is stopped. */
export function keepLease({ agent, settings, tasks }: TeammateContext, { id, lease, claimId }: Task): KeptLease {
  const stop = new AbortController();
  let [expiresAt, busyMs] = [lease?.expiresAt ?? Infinity, measureBusyTime(agent.clock)];
  let cause: ReturnType<KeptLease['lapse']>;
  const lapse = () => {
    if (cause !== undefined || agent.clock.now() < expiresAt) return cause;
    return (cause = busyMs() >= settings.leaseMs / 2 ? 'blocked' : 'suspended');
  };
  const renew = async () => {
    const renewed = await tasks.renew(id, { owner: agent.name, claimId }).catch(rethrowUnlessLost);
    lapse();
    busyMs = measureBusyTime(agent.clock);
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
