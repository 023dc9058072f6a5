import { readOverview } from '../../../health/read-overview.js';
import { sortIds } from '../../../protocol/task-file.js';
import { sleep } from '../../../util/async/clock.js';
import type { AgentContext } from '../../shared/agent-context.js';
import { TaskFeed } from '../../shared/task-feed.js';
import type { ReportProblem } from './teammate-problem.js';

// A stall shows in no file event, so the lead looks for one at intervals.
const SLOWEST_CHECK_MS = 5000;
const FASTEST_CHECK_MS = 100;

/** Reports each teammate as it becomes stalled, and again only after it has recovered. It ends with the agent. */
export async function watchStalls(agent: AgentContext, report: ReportProblem, stalledAfterMs: number): Promise<void> {
  const { files, team, signal, clock } = agent;
  let known = new Set<string>();
  const feed = new TaskFeed(agent);
  const running = new Set<string>();
  const readRunning = async () => {
    // A missed renewal would look like a stall, so the running tasks are always read afresh.
    for (const id of running) feed.readAgain(id);
    for (const { id, after } of (await feed.update()).changes) {
      if (after?.status === 'in_progress') running.add(id);
      else running.delete(id);
    }
    return new Map(sortIds([...running]).map((id) => [id, feed.tasks.get(id)]));
  };
  const check = async () => {
    const { members } = await readOverview(files, team, { stalledAfterMs, signal }, readRunning);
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
