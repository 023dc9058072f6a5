import { sleep } from '../../../util/async/clock.js';
import type { AgentContext } from '../../shared/agent-context.js';
import type { ReportProblem } from './teammate-problem.js';

// A stall shows in no file event, and a snapshot reads every task.
const SLOWEST_CHECK_MS = 5000;
const FASTEST_CHECK_MS = 100;

/** Reports each teammate as it becomes stalled, and again only after it has recovered. It ends with the agent. */
export async function watchStalls(agent: AgentContext, report: ReportProblem, stalledAfterMs: number): Promise<void> {
  const { store, team, signal, clock } = agent;
  let known = new Set<string>();
  const check = async () => {
    const { members } = await store.snapshot(team, { stalledAfterMs, signal });
    signal.throwIfAborted();
    const stalled = members.filter(({ name, health }) => name !== agent.name && health === 'stalled');
    for (const { name, reason = 'It has stalled.', workingOn } of stalled) {
      if (!known.has(name)) report({ type: 'stall', member: name, reason, taskIds: workingOn });
    }
    known = new Set(stalled.map(({ name }) => name));
  };
  while (!signal.aborted) {
    await agent.attempt('look for stalled teammates', check);
    await sleep(clock, Math.max(FASTEST_CHECK_MS, Math.min(stalledAfterMs, SLOWEST_CHECK_MS)), signal);
  }
}
