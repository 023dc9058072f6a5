import type { InboxMessage } from '../../../protocol/envelope.js';
import { withoutEmpty } from '../../../util/objects.js';
import type { AgentContext } from '../../shared/agent-context.js';
import { isConversation } from '../../shared/handle-message.js';
import { describeFailure, failureOf } from '../engine/replies.js';
import type { LeadSettings } from '../lead-options.js';
import type { ReportProblem } from './teammate-problem.js';

/** Tells `onProblem` of each failed turn. Without that handler, a failure that no `ask` or `onMessage` gets is a warning. */
export function reportFailedTurns(
  agent: AgentContext,
  { onMessage }: LeadSettings,
  report: ReportProblem | undefined,
  { mail, answers }: { mail: InboxMessage[]; answers: InboxMessage[] },
): void {
  for (const message of mail) {
    const failure = failureOf(message);
    if (failure?.kind !== 'failed') continue;
    const { from: member, replyTo: messageId } = message;
    const isHeardOf =
      answers.some(({ id }) => id === message.id) || (onMessage !== undefined && isConversation(message));
    if (report) report({ type: 'failed-turn', member, ...withoutEmpty({ reason: failure.reason, messageId }) });
    else if (!isHeardOf) agent.warn('TURN_FAILED', `heard that a ${describeFailure(member, failure)}`, { member });
  }
}
