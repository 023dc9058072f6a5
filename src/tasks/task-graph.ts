import { TeamsError } from '../errors.js';
import type { Task } from '../protocol/task-file.js';

export function cycleError(cycle: string[]): TeamsError {
  const shown = cycle.length > 12 ? [...cycle.slice(0, 6), '…', ...cycle.slice(-5)] : cycle;
  return new TeamsError(
    'TASK_CYCLE',
    `Tasks would wait for each other: ${shown.join(' waits for ')}. Drop one of these edges.`,
  );
}

/** The nodes with every blocker ahead of what it blocks. Blockers that are no nodes do not count. */
export function blockersFirst(
  blockers: ReadonlyMap<string, readonly string[]>,
  label: (node: string) => string,
): string[] {
  const order = new Set<string>();
  for (const root of blockers.keys()) {
    // A stack of our own, since a chain can be longer than the call stack is deep.
    const path = order.has(root) ? [] : [{ node: root, next: 0 }];
    const onPath = new Set([root]);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const blocker = blockers.get(top.node)?.[top.next++];
      if (blocker === undefined) {
        order.add(top.node);
        onPath.delete(top.node);
        path.pop();
      } else if (onPath.has(blocker)) {
        const nodes = path.map(({ node }) => node);
        throw cycleError([...nodes.slice(nodes.indexOf(blocker)), blocker].map(label));
      } else if (blockers.has(blocker) && !order.has(blocker)) {
        path.push({ node: blocker, next: 0 });
        onPath.add(blocker);
      }
    }
  }
  return [...order];
}

/** The cycle that an edge closes, if it does. Older cycles elsewhere, which Claude Code allows, do not count. */
export async function cycleThrough(
  dependent: string,
  blocker: string,
  blockersOf: (id: string) => Promise<readonly string[]>,
): Promise<string[] | undefined> {
  const reachedFrom = new Map<string, string | undefined>([[blocker, undefined]]);
  for (const id of reachedFrom.keys()) {
    if (id !== dependent) {
      for (const next of await blockersOf(id)) if (!reachedFrom.has(next)) reachedFrom.set(next, id);
      continue;
    }
    const path = [];
    for (let at: string | undefined = id; at !== undefined; at = reachedFrom.get(at)) path.push(at);
    return [dependent, ...path.reverse()];
  }
  return undefined;
}

/** The pending tasks that wait, directly or not, for one that is given up on. */
export function blockedByFailure(tasks: Task[]): Set<string> {
  const dependents = new Map<string, string[]>();
  for (const { id, blockedBy } of tasks.filter(({ status }) => status === 'pending')) {
    for (const blocker of blockedBy) if (dependents.get(blocker)?.push(id) === undefined) dependents.set(blocker, [id]);
  }
  const found = new Set(tasks.filter(({ failed }) => failed).flatMap(({ id }) => dependents.get(id) ?? []));
  for (const id of found) for (const next of dependents.get(id) ?? []) found.add(next);
  return found;
}
