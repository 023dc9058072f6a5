import type { Liveness } from '../platform/identity/process-identity.js';
import { describeOutage, type Outage } from '../protocol/members.js';
import type { Task } from '../protocol/task-file.js';
import { shortDuration } from '../util/text.js';
import type { MemberOverview, OpenRequest } from './overview.js';

export const STALLED_AFTER_MS = 15 * 60_000;

export interface MemberFacts {
  process: Liveness;
  isBot: boolean;
  /** Whether it is in a turn, or `undefined` if it does not say so reliably. */
  isInTurn: boolean | undefined;
  /** The tasks that are in progress in its name. */
  held: Task[];
  unreadSince: number | undefined;
  request: OpenRequest | undefined;
  outage: Outage | undefined;
  /** Which limit of the team's budget is reached, if one is. */
  overBudget?: string | undefined;
  now: number;
  stalledAfterMs: number;
}

const ASKED_FOR = {
  plan_approval_request: 'approve its plan',
  permission_request: 'allow a tool',
  sandbox_permission_request: 'allow network access',
};

/** The one rule for a member's health. The length of a task or a turn is never evidence of a stall. */
export function memberHealth(facts: MemberFacts): Pick<MemberOverview, 'health' | 'reason' | 'retryAt'> {
  const { process, isBot, isInTurn, held, unreadSince, request, outage, overBudget, now, stalledAfterMs } = facts;
  const ago = (time: number) => shortDuration(now - time);
  if (process === 'dead') return { health: 'dead', reason: 'Its process has ended.' };
  for (const { id, lease } of held) {
    if (lease && lease.expiresAt <= now)
      return { health: 'stalled', reason: `Its lease on task ${id} ran out ${ago(lease.expiresAt)} ago.` };
  }
  if (request) {
    const reason = `It has waited ${ago(request.since)} for the lead to ${ASKED_FOR[request.type]}.`;
    return { health: 'waiting', reason };
  }
  if (outage && outage.retryAt > now)
    return { health: 'unavailable', reason: `It ${describeOutage(outage)}`, retryAt: outage.retryAt };
  if (held.some(({ lease }) => lease)) return { health: 'working' };
  // Mail is meant to wait during an outage.
  if (
    isInTurn === false &&
    unreadSince !== undefined &&
    now - Math.max(unreadSince, outage?.retryAt ?? 0) >= stalledAfterMs
  ) {
    if (isBot && overBudget) return { health: 'unavailable', reason: `Its mail waits for the budget. ${overBudget}` };
    return { health: 'stalled', reason: `It is not in a turn, but has left mail unread for ${ago(unreadSince)}.` };
  }
  // A member that was killed leaves its last word on the roster, so that word counts only while its process runs.
  if (process !== 'alive' || isInTurn === undefined) return { health: 'unknown' };
  return { health: isInTurn || (isBot && held.length > 0) ? 'working' : 'idle' };
}
