import { isNumericId, type Task } from '../protocol/task-file.js';
import { few, quote } from '../util/text.js';
import type { TentativeFinding } from './finding.js';

/** A list's tasks by id. One that has a file but cannot be read has no value. */
type Tasks = ReadonlyMap<string, Task | undefined>;

const SIDES = [
  ['blockedBy', 'blocks'],
  ['blocks', 'blockedBy'],
] as const;

/** The edges that lead nowhere, or are written on one end only. Ids up to `highWater` were wiped or deleted. */
export function brokenEdges(
  tasks: Tasks,
  highWater: bigint | undefined,
  pathOf: (id: string) => string,
): TentativeFinding[] {
  const findings: TentativeFinding[] = [];
  const wasRemoved = (id: string) => isNumericId(id) && (highWater === undefined || BigInt(id) <= highWater);
  for (const [id, task] of tasks) {
    for (const [side, opposite] of SIDES) {
      for (const otherId of new Set(task?.[side])) {
        const other = tasks.get(otherId);
        const edge = `Its "${side}" names task ${quote(otherId)}`;
        const waiter = side === 'blockedBy' ? task : other;
        const report = (isFault: boolean, problem: string, cure: string) => {
          const severity = isFault && waiter?.status !== 'completed' ? 'fault' : 'note';
          findings.push({ code: 'BROKEN_EDGE', severity, path: pathOf(id), problem, cure, sign: problem });
        };
        if (!tasks.has(otherId) && !wasRemoved(otherId)) {
          const harm = side === 'blockedBy' ? ' It blocks nothing now, and will block if a task gets that id.' : '';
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
export function cycles(tasks: Tasks, pathOf: (id: string) => string): TentativeFinding[] {
  const blockersOf = (id: string) => (tasks.get(id)?.status === 'completed' ? [] : (tasks.get(id)?.blockedBy ?? []));
  const findings: TentativeFinding[] = [];
  const seen = new Set<string>();
  const reported = new Set<string>();
  for (const root of tasks.keys()) {
    if (seen.has(root)) continue;
    seen.add(root);
    // A stack of our own, since a chain can be longer than the call stack is deep.
    const path = [{ id: root, next: 0 }];
    const depths = new Map([[root, 0]]);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const blocker = blockersOf(top.id)[top.next++];
      if (blocker === undefined) {
        depths.delete(top.id);
        path.pop();
      } else if (!seen.has(blocker)) {
        seen.add(blocker);
        depths.set(blocker, path.push({ id: blocker, next: 0 }) - 1);
      } else if (depths.has(blocker)) {
        const ids = path.slice(depths.get(blocker)).map(({ id }) => id);
        if (ids.some((id) => reported.has(id))) continue;
        for (const id of ids) reported.add(id);
        const who = ids.length > 1 ? `The tasks ${few(ids)} wait for each other` : `Task ${blocker} waits for itself`;
        const problem = `${who}, so that work can never start.`;
        const cure = `Remove ${quote(blocker)} from this task's "blockedBy", or another edge of the cycle.`;
        findings.push({ code: 'TASK_CYCLE', severity: 'fault', path: pathOf(top.id), problem, cure, sign: problem });
      }
    }
  }
  return findings;
}
