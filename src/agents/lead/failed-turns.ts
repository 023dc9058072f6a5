import { TeamsError } from '../../errors.js';
import { repeatKey } from '../../files/inbox/inbox-snapshot.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { withoutEmpty } from '../../util/objects.js';
import { cutText, quote } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';
import { failedMessageIdOf } from '../shared/handle-message.js';
import type { ReportProblem } from './problems/teammate-problem.js';

const LONGEST_REASON = 5000;
const REMEMBERED_FAILURES = 1000;

/** A turn of a teammate, or a bot's handling of one message, that did not run to its end. */
export interface TurnFailure {
  /** The message that says so. */
  message: InboxMessage;
  kind: 'failed' | 'interrupted';
  reason: string | undefined;
  /** The message that was being handled, if the teammate names it. */
  questionId: string | undefined;
}

export function failureOf(message: InboxMessage): TurnFailure | undefined {
  const { payload, replyTo, body } = message;
  if (payload.type !== 'idle_notification') {
    const questionId = failedMessageIdOf(message);
    return questionId === undefined ? undefined : { message, kind: 'failed', reason: body, questionId };
  }
  const { idleReason: kind, failureReason: reason } = payload;
  return kind === 'failed' || kind === 'interrupted' ? { message, kind, reason, questionId: replyTo } : undefined;
}

function describeFailure({ message, kind, reason }: TurnFailure): string {
  const what = `turn of ${quote(message.from)} ${kind === 'failed' ? 'failed' : 'was interrupted'}`;
  // The reason is another program's text, and may be printed to a terminal.
  return reason ? `${what}: ${cutText(reason, LONGEST_REASON).replace(/\p{Cc}+/gu, ' ')}` : `${what}.`;
}

/**
 * Sees to it that each failed turn is heard of. `onProblem` hears of every one. Without that handler, a failure that no
 * `ask` rejects with is a warning.
 */
export class FailedTurns {
  /** For each teammate with an open question, the failures that may yet prove to be that question's. */
  readonly #open = new Map<string, { id: string; held: TurnFailure[] }>();
  /** An `ask` can read of a failure before a refresh does. */
  readonly #rejectedWith = new BoundedMap<string, true>(REMEMBERED_FAILURES);

  /** With `hasMessageHandler`, a bot's report reaches the lead's program as a message, and needs no warning. */
  constructor(
    private readonly agent: AgentContext,
    private readonly hasMessageHandler: boolean,
    private readonly reportProblem: ReportProblem | undefined,
  ) {}

  /** Takes in the lead's new mail from one refresh. */
  update(mail: InboxMessage[]): void {
    for (const failure of mail.flatMap((message) => failureOf(message) ?? [])) {
      const { kind, reason, questionId: messageId, message } = failure;
      const question = this.#open.get(message.from);
      if (this.reportProblem) {
        if (kind === 'failed')
          this.reportProblem({ type: 'failed-turn', member: message.from, ...withoutEmpty({ reason, messageId }) });
      } else if (question && (failure.questionId ?? question.id) === question.id) question.held.push(failure);
      else this.#report(failure);
    }
  }

  /** Runs the wait for the answer to question `id`, and rejects with `TURN_FAILED` if it gives a failure. */
  async answerOf(name: string, id: string, wait: () => Promise<string | TurnFailure>): Promise<string> {
    const held: TurnFailure[] = [];
    this.#open.set(name, { id, held });
    try {
      const outcome = await wait();
      if (typeof outcome === 'string') return outcome;
      this.#rejectedWith.set(repeatKey(outcome.message), true);
      throw new TeamsError('TURN_FAILED', `The ${describeFailure(outcome)}`);
    } finally {
      this.#open.delete(name);
      for (const failure of held) this.#report(failure);
    }
  }

  #report(failure: TurnFailure): void {
    const { from, payload } = failure.message;
    if (failure.kind !== 'failed' || this.#rejectedWith.get(repeatKey(failure.message))) return;
    if (this.hasMessageHandler && payload.type !== 'idle_notification') return;
    this.agent.warn('TURN_FAILED', `heard that a ${describeFailure(failure)}`, { member: from });
  }
}
