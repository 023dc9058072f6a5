// Whoever follows Claude Code's protocol makes and removes a lock in a list's folder for each write, and most writers
// also rename a file there. So while the folder's own version stands, its tasks need no scan. File events, and a rare
// scan all the same, catch a program that writes in place with no lock.

/** A list with no more finished tasks than this is always scanned whole. A quiet one is checked at this rate a second. */
const CHEAP_CHECKS = 32;
/** A little less than the time between a bot's polls, so that each poll of a changing list finds a scan due. */
const LEAST_PAUSE_MS = 900;

/** What a scan checks: every task, or every task that is not known to be finished. */
export type ScanScope = 'all' | 'unfinished';

/** A list at the moment before a scan. */
export interface ListState {
  /** The version of its folder, if that has one. */
  version: string | undefined;
  /** The time by `Clock.elapsed`. */
  at: number;
}

/** Decides how much of a list the bots that follow it have to scan. */
export class ScanSchedule {
  private last: ListState | undefined;
  private lastOfAll: ListState | undefined;

  /** The scan that is due, if any is. */
  due({ version, at }: ListState, finishedCount: number): ScanScope | undefined {
    if (!this.lastOfAll || finishedCount <= CHEAP_CHECKS) return 'all';
    const isAsAt = (state: ListState | undefined) => version !== undefined && version === state?.version;
    const pauseMs = isAsAt(this.lastOfAll) ? (finishedCount / CHEAP_CHECKS) * 1000 : LEAST_PAUSE_MS;
    if (at - this.lastOfAll.at >= pauseMs) return 'all';
    return isAsAt(this.last) ? undefined : 'unfinished';
  }

  /** Call it only once the scan has succeeded. */
  noteScan(state: ListState, scope: ScanScope): void {
    this.last = state;
    if (scope === 'all') this.lastOfAll = state;
  }
}
