import { isTeamsError } from '../../errors.js';
import { ABANDONED_AFTER_MS } from '../../health/list-age.js';
import { internalsOf } from '../../teams/store-internals.js';
import type { TeamStore } from '../../teams/team-store.js';
import { findDeadLists, findDeadRecords } from './dead-lists.js';
import { findDeadHistories, findDeadLogs } from './dead-logs.js';
import { findDeadTeams } from './dead-teams.js';
import type { Candidate, Leftover } from './leftover.js';
import { allTeams } from './signs-of-use.js';

export interface PruneOptions {
  /** How long a dead team, or something with no team, must be untouched. */
  olderThanMs?: number | undefined;
  /** Whether the histories of teams that are gone count as leftovers. */
  history?: boolean;
}

/** What dead sessions left, in the order in which to remove it. This changes nothing. */
export async function findLeftovers(store: TeamStore, options: PruneOptions): Promise<Candidate[]> {
  const files = internalsOf(store);
  const cutoff = files.storage.clock.now() - (options.olderThanMs ?? ABANDONED_AFTER_MS);
  const teams = await allTeams(files);
  const dead = await findDeadTeams(files, teams, cutoff);
  const going = new Set(dead.filter(({ keptBecause }) => keptBecause === undefined).map(({ path }) => path));
  const staying = teams.filter(({ home }) => !going.has(files.paths.team(home)));
  return [
    ...dead,
    ...(await findDeadLists(files, teams, cutoff)),
    ...(await findDeadRecords(files, teams, cutoff)),
    ...(await findDeadLogs(files, staying, cutoff)),
    ...(options.history ? await findDeadHistories(files, staying) : []),
  ];
}

/** A leftover, and what became of it. One that is `removable` has only been listed. */
export type PruneResult = Leftover & { outcome: 'removable' | 'removed' | 'kept' | 'failed' };

export function listed({ remove, ...leftover }: Candidate): PruneResult {
  return { ...leftover, outcome: leftover.keptBecause === undefined ? 'removable' : 'kept' };
}

/** Removes each leftover that is still unused. A failure with one does not stop the rest. */
export async function removeLeftovers(candidates: Candidate[]): Promise<PruneResult[]> {
  const results: PruneResult[] = [];
  for (const { remove, ...leftover } of candidates) {
    try {
      const keptBecause = leftover.keptBecause ?? (await remove());
      results.push({ ...leftover, keptBecause, outcome: keptBecause === undefined ? 'removed' : 'kept' });
    } catch (error) {
      if (!isTeamsError(error)) throw error;
      results.push({ ...leftover, keptBecause: error.message, outcome: 'failed' });
    }
  }
  return results;
}
