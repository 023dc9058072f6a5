import type { InboxMessage } from '../../protocol/envelope.js';
import { memberKind } from '../../protocol/member-kind.js';
import { isSameMember, predates } from '../../protocol/members.js';
import { LEAD } from '../../protocol/names.js';
import type { Member, TeamConfig } from '../../protocol/team-config.js';
import type { Clock } from '../../util/async/clock.js';

// Claude Code 2.1.47 drops what it sends while the inbox is locked, and its writes come in bursts: a request or a reply,
// and then an idle notice. So an ack that waits is made when the inbox has been quiet for a moment, and at the latest
// after `LONGEST_ACK_DELAY_MS`.
const QUIET_MS = 300;
const LONGEST_ACK_DELAY_MS = 5000;

/** Only newer Claude Code writes `msgV` without `messageId`. The SDK writes both, and may do so in anyone's name. */
export const isFromNewerClaude = ({ raw }: InboxMessage) => raw.msgV !== undefined && raw.messageId === undefined;

function mayBeClaudeCode(config: TeamConfig, { name, isActive }: Member): boolean {
  const kind = memberKind(config, name);
  // A Claude Code that was added with no backend still writes `isActive` on its entry.
  return name !== LEAD && (kind === 'claude-code' || (kind === 'other-program' && isActive !== undefined));
}

/** Says when the lead may lock its inbox for an ack. */
export class AckTiming {
  /** Whether a teammate may be a Claude Code that drops its sends at a locked inbox. */
  mustWait = false;
  /** The teammates whose mail has shown that they try again at a locked inbox. */
  #newerClaudes: Member[] = [];
  #lastMailAt = 0;
  #dueSince: number | undefined;

  constructor(private readonly clock: Clock) {}

  update(config: TeamConfig, mail: InboxMessage[]): void {
    if (mail.length > 0) this.#lastMailAt = this.clock.elapsed();
    const claudes = config.members.filter((member) => mayBeClaudeCode(config, member));
    this.#newerClaudes = claudes.filter(
      (member) =>
        this.#newerClaudes.some((known) => isSameMember(known, member)) ||
        mail.some(
          (message) =>
            message.from === member.name && isFromNewerClaude(message) && !predates(message, member, this.clock.now()),
        ),
    );
    this.mustWait = claudes.length > this.#newerClaudes.length;
  }

  /** How many milliseconds the acks that are owed have still to wait. */
  untilDue(): number {
    const now = this.clock.elapsed();
    this.#dueSince ??= now;
    return Math.min(this.#lastMailAt + QUIET_MS, this.#dueSince + LONGEST_ACK_DELAY_MS) - now;
  }

  noteAck(): void {
    this.#dueSince = undefined;
  }
}
