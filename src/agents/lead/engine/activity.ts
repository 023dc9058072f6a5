import { claudeGenerationOf } from '../../../protocol/claude-generation.js';
import type { InboxMessage } from '../../../protocol/envelope.js';
import { predates } from '../../../protocol/members.js';
import type { InboxView, Reading, TeammateState } from './state.js';
import type { Delivery } from './turns.js';

// Claude Code handles messages of these types itself, and its model never sees them.
const TYPES_WITHOUT_TURN = ['permission_response', 'sandbox_permission_response', 'mode_set_request'];

const startsTurn = ({ type }: { type: string }) => !TYPES_WITHOUT_TURN.includes(type);
const isNotice = ({ payload }: InboxMessage) => payload.type === 'idle_notification';

export const countsTurns = ({ kind }: TeammateState) => kind === 'turns' || kind === 'unknown';

/** Whether a teammate has no unread mail, and has ended its turns. A program that owes an answer is still at work. */
export function isIdle(teammate: TeammateState): boolean {
  if (!teammate.inbox?.messages.every(({ read }) => read)) return false;
  return countsTurns(teammate)
    ? teammate.turns.open === 0
    : !teammate.member.isActive && teammate.questions.length === 0;
}

/** Whether a teammate may be a Claude Code that drops what it sends to a locked inbox. */
export function mayDropSends({ member, listedAs, generation }: TeammateState): boolean {
  // A Claude Code that was added with no backend still writes `isActive` on its entry.
  const mayBeClaudeCode = listedAs === 'claude-code' || (listedAs === 'other-program' && member.isActive !== undefined);
  return mayBeClaudeCode && generation !== 'newer';
}

/** The roster does not tell a Claude Code from `launchCommand` from a program with an `InboxClient`, but their files do. */
export function withKind(teammate: TeammateState, reading: Reading, mail: InboxMessage[], now: number): TeammateState {
  const { member, listedAs, kind } = teammate;
  if (listedAs === 'bot') return { ...teammate, kind: 'bot' };
  const written = [...reading.history, ...mail].filter((message) => !predates(message, member, now));
  const generation = claudeGenerationOf(written) ?? teammate.generation;
  if (kind === 'turns' || listedAs === 'claude-code' || reading.hasSessionFile || written.some(isNotice))
    return { ...teammate, generation, kind: 'turns' };
  // Newer Claude Code removes what it takes, so it leaves neither a read message nor an archive.
  const hasAcked = reading.hasArchive === true || reading.inbox?.messages.some(({ read }) => read);
  return { ...teammate, generation, kind: hasAcked ? 'acks' : kind };
}

/** What a teammate has taken from its inbox since the reading `before`. */
export function deliveriesSince(before: InboxView, { inbox, sent, isSending }: Reading, now: number): Delivery[] {
  if (!inbox) return [];
  const wasRead = new Set(before.messages.filter(({ read }) => read).map(({ id }) => id));
  const isUnread = new Set(inbox.messages.filter(({ read }) => !read).map(({ id }) => id));
  const known = [
    ...sent,
    ...[...before.messages, ...inbox.messages].map(({ id, payload: { type } }) => ({ id, type })),
  ];
  const ids = known
    .filter((one) => startsTurn(one) && !wasRead.has(one.id) && !isUnread.has(one.id))
    .map(({ id }) => id);
  // Newer Claude Code can take a peer's message between two readings. The only trace is that the empty file has changed.
  const isRewritten = known.length === 0 && !isSending && before.stamp && inbox.stamp && before.stamp !== inbox.stamp;
  return ids.length > 0 || isRewritten ? [{ at: Math.floor(inbox.modifiedAt ?? now), ids }] : [];
}

/** Guesses whether a teammate is in a turn when the lead first sees it, such as one that an earlier lead started. */
export function seemsInTurn({ member }: TeammateState, { inbox, history }: Reading): boolean {
  const idleAt = Math.max(Date.parse(history.findLast(isNotice)?.timestamp ?? '') || 0, member.joinedAt ?? 0);
  const delivered = inbox?.messages.filter(({ read, payload }) => read && startsTurn(payload)) ?? [];
  if (delivered.length === 0) return inbox?.stamp !== undefined && member.isActive === true;
  return delivered.some(({ timestamp }) => Date.parse(timestamp) > idleAt);
}
