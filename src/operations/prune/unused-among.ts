import type { TeamPlace } from '../../files/config/config-files.js';
import type { Files } from '../../files/open-files.js';
import type { Candidate, Leftover } from './leftover.js';
import { allTeams } from './signs-of-use.js';

/** Something that no lock guards, and that may be a leftover. */
export interface Unguarded extends Leftover {
  isUsed: (teams: TeamPlace[]) => Promise<boolean> | boolean;
  /** Why it stays, if it comes into use between the listing and the removal. */
  whyKept: string;
  remove: () => Promise<void>;
}

/** Those of the things that are not in use. The removal of each asks once more, with the teams as they are by then. */
export async function unusedAmong(files: Files, teams: TeamPlace[], things: Unguarded[]): Promise<Candidate[]> {
  const found: Candidate[] = [];
  for (const { isUsed, whyKept, remove, ...leftover } of things) {
    if (await isUsed(teams)) continue;
    const removeIfUnused = async () => {
      if (await isUsed(await allTeams(files))) return whyKept;
      await remove();
      return undefined;
    };
    found.push({ ...leftover, remove: removeIfUnused });
  }
  return found;
}
