import { TeamsError } from '../errors.js';
import type { Task } from '../protocol/task-file.js';
import { dependentsAmong } from '../protocol/task-readiness.js';

export function cycleError(cycle: string[]): TeamsError {
  const shown = cycle.length > 12 ? [...cycle.slice(0, 6), '…', ...cycle.slice(-5)] : cycle;
  return new TeamsError('TASK_CYCLE', `Tasks would wait for each other: ${shown.join(' waits for ')}.`, {
    hint: 'Drop one of these edges.',
  });
}

/**
 * Searches depth first from each of `roots` through its blockers, and returns every node that it reached, with
 * blockers ahead of what they block. In a cycle given to `onCycle`, each node waits for the next, and the last for
 * the first.
 */
export function searchBlockers(
  roots: Iterable<string>,
  blockersOf: (node: string) => readonly string[],
  onCycle: (cycle: string[]) => void,
): string[] {
  const order = new Set<string>();
  for (const root of roots) {
    if (order.has(root)) continue;
    // The search keeps its own stack, since a chain can be longer than the call stack is deep.
    const path = [{ node: root, next: 0 }];
    const depths = new Map([[root, 0]]);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const blocker = blockersOf(top.node)[top.next++];
      if (blocker === undefined) {
        order.add(top.node);
        depths.delete(top.node);
        path.pop();
      } else if (depths.has(blocker)) {
        onCycle(path.slice(depths.get(blocker)).map(({ node }) => node));
      } else if (!order.has(blocker)) {
        depths.set(blocker, path.push({ node: blocker, next: 0 }) - 1);
      }
    }
  }
  return [...order];
}

/** The keys of `blockers`, with every blocker ahead of what it blocks. A cycle among them is `TASK_CYCLE`. */
export function blockersFirst(
  blockers: ReadonlyMap<string, readonly string[]>,
  label: (node: string) => string,
): string[] {
  const refuse = (cycle: string[]) => {
    throw cycleError([...cycle, ...cycle.slice(0, 1)].map(label));
  };
  return searchBlockers(blockers.keys(), (node) => blockers.get(node) ?? [], refuse).filter((node) =>
    blockers.has(node),
  );
}

/**
 * The shortest cycle that one new edge closes, if there is one. It asks only for the tasks that the blocker waits for,
 * so a long list is not read whole. Other cycles, which Claude Code allows, do not count.
 */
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

/** `id` and the unfinished tasks that wait for it, directly or through others. Each comes after all that wait for it. */
export function dependentsFirst(id: string, tasks: Task[]): string[] {
  const dependents = dependentsAmong(tasks.filter(({ status }) => status !== 'completed'));
  return searchBlockers(
    [id],
    (node) => dependents.get(node) ?? [],
    () => undefined,
  );
}
