import type { PollingState } from './records/connection-record.js';

/** Claude Code drops its last teammate from the roster before it removes the batch that it is taking. */
const AFTER_POLLING_MS = 2000;
/** Claude Code polls each second, so what stays unread for this long is not being polled for. */
const UNTAKEN_MS = 3000;
/** A spawn and a shutdown take several requests to the model, so both do not fit between two looks this close. */
const LONGEST_GAP_MS = 2000;

/** What one look at the roster showed. */
export interface RosterLook {
  at: number;
  hasClaudeTeammate: boolean;
  changedAt: number;
}

/**
 * Keeps the hook from taking a message that Claude Code takes too. The config's age alone would do, but a bot changes
 * the config at each turn, which would hold back each of its answers.
 */
export class PollingGuard {
  private firstSeenAt = new Map<string, number>();

  constructor(public state: PollingState | undefined) {}

  look({ at, hasClaudeTeammate, changedAt }: RosterLook): void {
    const last = this.state;
    const wasWatching = last && at >= last.lookedAt && at - last.lookedAt <= LONGEST_GAP_MS;
    // If the last look saw a teammate or was long ago, a teammate may have been there until the config last changed.
    const isKnown = wasWatching && last.polledAt < last.lookedAt;
    const polledAt = isKnown ? last.polledAt : Math.min(at - 1, Math.max(changedAt, last?.polledAt ?? 0));
    this.state = { polledAt: hasClaudeTeammate ? at : polledAt, lookedAt: at };
  }

  /** Whether Claude Code was surely not polling at the last look. */
  isAlone(): boolean {
    return this.state !== undefined && this.state.lookedAt - this.state.polledAt >= AFTER_POLLING_MS;
  }

  /** Those of the unread messages that may be taken now. `now` is from a clock that never jumps. */
  takeable<Message extends { id: string }>(unread: readonly Message[], now: number): Message[] {
    this.firstSeenAt = new Map(unread.map(({ id }) => [id, this.firstSeenAt.get(id) ?? now]));
    return unread.filter(({ id }) => this.isAlone() || now - (this.firstSeenAt.get(id) ?? now) >= UNTAKEN_MS);
  }
}
