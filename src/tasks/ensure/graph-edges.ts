// Which edges the graph has gained and lost since the last call.
import type { EdgeEntry } from '../../files/results/result-record.js';
import type { Batch } from '../create-tasks.js';
import { edgesOf, type Edge } from '../edge-changes.js';

const nameOf = ({ dependent, blocker }: Edge) => JSON.stringify([dependent, blocker]);

/**
 * The recorded edges, after a call with these tasks. An edge that is not `isWritten` is to be added, and one that no key
 * names is to be removed. A call speaks only for its own keys, so it keeps the edges that other keys name.
 */
export function mergeEdges(recorded: EdgeEntry[], specs: Batch['specs'], exists: (edge: Edge) => boolean): EdgeEntry[] {
  const edges = new Map<string, EdgeEntry>(
    recorded.map((edge) => [nameOf(edge), { ...edge, namedBy: edge.namedBy.filter((key) => !specs.has(key)) }]),
  );
  for (const [key, { blockedBy, blocks }] of specs) {
    for (const named of edgesOf(key, blockedBy, blocks)) {
      const edge = edges.get(nameOf(named)) ?? { ...named, namedBy: [], isOwn: !exists(named), isWritten: false };
      edges.set(nameOf(edge), { ...edge, namedBy: [...edge.namedBy, key].sort() });
    }
  }
  return [...edges.values()].filter(({ namedBy, isOwn }) => namedBy.length > 0 || isOwn);
}
