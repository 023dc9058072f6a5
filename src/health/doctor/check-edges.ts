import { isNumericId, wasGivenOut } from '../../protocol/task-file.js';
import type { TasksById } from '../../protocol/task-readiness.js';
import { searchBlockers } from '../../tasks/task-graph.js';
import { few, quote } from '../../util/text.js';
import type { TentativeFinding } from './finding.js';

const SIDES = [
  ['blockedBy', 'blocks'],
  ['blocks', 'blockedBy'],
] as const;

/** The edges that lead nowhere, or are written on one end only. Ids up to `highWater` were wiped or deleted. */
export function brokenEdges(
  tasks: TasksById,
  highWater: bigint | undefined,
  pathOf: (id: string) => string,
): TentativeFinding[] {
  const findings: TentativeFinding[] = [];
  const wasRemoved = (id: string) => (highWater === undefined ? isNumericId(id) : wasGivenOut(id, highWater));
  const highest = BigInt([...tasks.keys()].findLast(isNumericId) ?? 0);
  for (const [id, task] of tasks) {
    for (const [side, opposite] of SIDES) {
      for (const otherId of new Set(task?.[side])) {
        const other = tasks.get(otherId);
        const edge = `Its "${side}" names task ${quote(otherId)}`;
        const waiter = side === 'blockedBy' ? task : other;
        const report = (isFault: boolean, problem: string, cure: string) => {
          const severity = isFault && waiter?.status !== 'completed' ? 'fault' : 'note';
          findings.push({ code: 'BROKEN_EDGE', severity, path: pathOf(id), problem, cure, fingerprint: problem });
        };
        if (!tasks.has(otherId) && !wasRemoved(otherId)) {
          const effect = wasGivenOut(otherId, highest) ? ' It counts as deleted.' : ' So this task cannot start.';
          const harm = side === 'blockedBy' ? effect : '';
          report(
            side === 'blockedBy',
            `${edge}, which does not exist.${harm}`,
            `Correct or remove the id in "${side}".`,
          );
        } else if (other && otherId !== id && !other[opposite].includes(id)) {
          // Only `blockedBy` holds a task back.
          const isFault = side === 'blocks' && task?.status !== 'completed';
          const harm = isFault ? ' So that task does not wait for this one.' : '';
          const cure = `Add ${quote(id)} to that task's "${opposite}", or remove the edge here.`;
          report(isFault, `${edge}, whose "${opposite}" does not name it back.${harm}`, cure);
        }
      }
    }
  }
  return findings;
}

/** Unfinished tasks that wait for each other. Cycles that share a task are one finding. */
export function cycles(tasks: TasksById, pathOf: (id: string) => string): TentativeFinding[] {
  const blockersOf = (id: string) => (tasks.get(id)?.status === 'completed' ? [] : (tasks.get(id)?.blockedBy ?? []));
  const findings: TentativeFinding[] = [];
  const reported = new Set<string>();
  searchBlockers(tasks.keys(), blockersOf, (ids) => {
    if (ids.some((id) => reported.has(id))) return;
    for (const id of ids) reported.add(id);
    const [first = '', last = ''] = [ids[0], ids.at(-1)];
    const who = ids.length > 1 ? `The tasks ${few(ids)} wait for each other` : `Task ${first} waits for itself`;
    const problem = `${who}, so that work can never start.`;
    const cure = `Remove ${quote(first)} from this task's "blockedBy", or another edge of the cycle.`;
    findings.push({ code: 'TASK_CYCLE', severity: 'fault', path: pathOf(last), problem, cure, fingerprint: problem });
  });
  return findings;
}
