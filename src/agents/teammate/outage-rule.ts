// When a bot pauses, and for how long. Every function is pure.
import type { Outage } from '../../protocol/members.js';

const LONGEST_PAUSE_MS = 5 * 60_000;
/** A pause of nothing would never grow. */
const SHORTEST_PAUSE_MS = 10;
const SAME_FAILURES_TO_PAUSE = 3;

export interface OutageState {
  /** It lasts through all its pauses, until the bot gets some work done again. */
  outage?: Outage & { pauses: number };
  /** The tasks that have failed in a row with one error. */
  streak?: { error: string; taskIds: string[] };
}

export interface Timing {
  now: number;
  retryDelayMs: number;
}

export function isPaused({ outage }: OutageState, now: number): boolean {
  return outage !== undefined && now < outage.retryAt;
}

/** Pauses until `retryAt` if that is still to come, and otherwise for twice as long as the last time. */
export function afterUnavailable(
  state: OutageState,
  { reason, retryAt = 0 }: { reason: string; retryAt?: number | undefined },
  { now, retryDelayMs }: Timing,
): OutageState {
  const isKnown = new Date(retryAt).getTime() > now;
  const { since = now, pauses = 0, retryAt: pausedUntil = 0 } = state.outage ?? {};
  // Work that was already running when the pause began does not make the pause grow.
  if (pausedUntil > (isKnown ? retryAt : now)) return state;
  const pauseMs = Math.min(Math.max(retryDelayMs, SHORTEST_PAUSE_MS) * 2 ** pauses, LONGEST_PAUSE_MS);
  return { ...state, outage: { reason, since, retryAt: isKnown ? retryAt : now + pauseMs, pauses: pauses + 1 } };
}

/** Work that was already running when the pause began does not show that the outage is over. */
export function afterSuccess(state: OutageState, now: number): OutageState {
  return isPaused(state, now) ? state : {};
}

/** One error from several different tasks is probably trouble of the runtime that it did not recognise. */
export function afterFailure(state: OutageState, taskId: string, error: string, timing: Timing): OutageState {
  if (state.streak?.error !== error)
    return { ...afterSuccess(state, timing.now), streak: { error, taskIds: [taskId] } };
  const taskIds = [...new Set([...state.streak.taskIds, taskId])].slice(0, SAME_FAILURES_TO_PAUSE);
  const next = { ...state, streak: { error, taskIds } };
  if (taskIds.length < SAME_FAILURES_TO_PAUSE) return next;
  const reason = `${SAME_FAILURES_TO_PAUSE} tasks in a row failed with the same error: ${error}`;
  return afterUnavailable(next, { reason }, timing);
}
