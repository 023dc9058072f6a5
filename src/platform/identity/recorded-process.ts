import type { ProcessIdentity } from '../../protocol/team-config.js';

/** What a record gains on some systems. The roster's schema keeps these keys and does not check them. */
export interface RecordedProcess extends ProcessIdentity {
  /** Names a Mac, or one boot of Linux, whatever its host name. */
  machine?: unknown;
  /** When the process started: as `ps` writes it in UTC on macOS, and in milliseconds since the epoch on Windows. */
  startTime?: unknown;
}

/** How far the clock may have been set back between the start of a process and the making of its record. */
export const CLOCK_CORRECTION_MS = 60_000;

/** A process made its record while it ran, so one that started later is another. This needs no recorded start time. */
export function startedAfterClaim({ claimedAt = Infinity }: ProcessIdentity, startedAt: number): boolean {
  return startedAt > claimedAt + CLOCK_CORRECTION_MS;
}
