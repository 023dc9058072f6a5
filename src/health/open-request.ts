import type { InboxMessage } from '../protocol/envelope.js';
import { DECIDED_REQUEST_TYPES, requestIdOf } from '../protocol/messages/parse-message.js';
import type { OpenRequest } from './overview.js';

export interface RequestEvidence {
  /** What the member has sent to the lead since it joined, oldest first. */
  sent: InboxMessage[];
  /** Reads the request ids that the messages in the member's inbox name. */
  answeredIds: () => Set<string | undefined>;
  /** Whether an answer would still be in that inbox. Claude Code deletes what it has read, and a bot archives it. */
  keepsAnswers: boolean;
  isBot: boolean;
}

/** The oldest request that is known to have no answer. */
export function openRequest({ sent, answeredIds, keepsAnswers, isBot }: RequestEvidence): OpenRequest | undefined {
  let laterIdleNotices = sent.filter(({ payload }) => payload.type === 'idle_notification').length;
  let answered: Set<string | undefined> | undefined;
  for (const { payload, read, timestamp } of sent) {
    if (payload.type === 'idle_notification') laterIdleNotices--;
    const type = DECIDED_REQUEST_TYPES.find((each) => each === payload.type);
    const [requestId, since] = [requestIdOf(payload), Date.parse(timestamp)];
    if (!type || requestId === undefined || Number.isNaN(since) || (read && !keepsAnswers)) continue;
    // The end of a turn shows that the wait is over, but Claude Code can also end the turn in which it sent its plan.
    if (laterIdleNotices > Number(!isBot && type === 'plan_approval_request')) continue;
    if (!(answered ??= answeredIds()).has(requestId)) return { type, requestId, since };
  }
  return undefined;
}
