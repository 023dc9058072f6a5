// Bun's global `performance` has no `eventLoopUtilization`.
import { performance } from 'node:perf_hooks';
import type { Task } from '../../../protocol/task-file.js';
import { sleep, type Clock } from '../../../util/async/clock.js';
import type { TeammateContext } from '../teammate-context.js';
import { rethrowUnlessLost } from './lost-claim.js';

export interface KeptLease {
  stop: () => void;
  /** Why the lease ran out before it was renewed, if it ever did. */
  lapse: () => string | undefined;
}

const STALLED = 'it stalled for longer than its lease. Avoid synchronous work, or raise leaseMs.';
const SUSPENDED = 'its lease ran out while the machine slept, the process was stopped or the clock jumped.';
const EITHER = 'it stalled or was stopped for longer than its lease. Avoid synchronous work, or raise leaseMs.';

/** Starts measuring. The result says what has kept the program's timers from running since. */
function measureDelay(clock: Clock, leaseMs: number): () => string {
  const [loop, startedAt] = [performance.eventLoopUtilization(), clock.elapsed()];
  return () => {
    // A process that sleeps or is stopped spends that time idle, and one that works synchronously does not.
    const { active, idle } = performance.eventLoopUtilization(loop);
    if (active + idle > 0) return active >= leaseMs / 2 ? STALLED : SUSPENDED;
    // Bun and Deno measure neither. There only time that the steady clock has missed shows a sleep or a jump.
    return clock.elapsed() - startedAt >= leaseMs / 2 ? EITHER : SUSPENDED;
  };
}

/** Renews a task's lease until it is stopped. */
export function keepLease({ agent, settings, tasks }: TeammateContext, { id, lease, claimId }: Task): KeptLease {
  const stop = new AbortController();
  let [expiresAt, whyLate] = [lease?.expiresAt ?? Infinity, measureDelay(agent.clock, settings.leaseMs)];
  let cause: string | undefined;
  const lapse = () => (cause ??= agent.clock.now() < expiresAt ? undefined : whyLate());
  const renew = async () => {
    const renewed = await tasks.renew(id, { owner: agent.name, claimId }).catch(rethrowUnlessLost);
    lapse();
    whyLate = measureDelay(agent.clock, settings.leaseMs);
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
