import { z } from 'zod';
import { readConnection } from '../../files/connection.js';
import type { InboxClient } from '../../inbox/inbox-client.js';
import { isLeadNotPolling } from '../../protocol/member-kind.js';
import { build } from '../../protocol/messages/build-message.js';
import { askReasonSchema } from '../../protocol/messages/message-schema.js';
import type { PermissionRequest, PlanApprovalRequest } from '../../protocol/messages/message-types.js';
import type { ToolCall, Verdict } from '../../protocol/verdict.js';
import { internalsOf } from '../../teams/store-internals.js';
import { unlessAborted } from '../../util/async/deadline.js';
import { checkInput } from '../../util/check-input.js';
import { lazy } from '../../util/lazy.js';
import { withoutEmpty } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';

// The schema is strict, because with a misspelt `input` the lead would approve a call that it has not seen.
const toolCallSchema = lazy(() =>
  z.strictObject({
    toolName: z.string().min(1),
    input: z.record(z.string(), z.unknown()).optional(),
    description: z.string().optional(),
    toolUseId: z.string().optional(),
    reason: askReasonSchema().optional(),
  }),
);

export function permissionRequestFor(from: string, call: ToolCall): PermissionRequest {
  return build.permissionRequest({ ...checkInput(toolCallSchema(), call, 'tool call { toolName, input }'), from });
}

/** A connected session's hook leaves permission requests unread, since only Claude Code may ask its user. */
async function warnIfUnanswered(agent: AgentContext, { tool_name }: PermissionRequest): Promise<void> {
  if (!isLeadNotPolling(await agent.roster.get(), agent.lead)) return;
  if (!(await readConnection(internalsOf(agent.store), agent.team))) return;
  const problem =
    `asked for permission to use ${quote(tool_name)}, but no one will answer: a connected session shows such a request ` +
    'to its user only while it has a teammate of its own. The call goes on waiting. Give it a timeoutMs, or ask in a message.';
  agent.warn(problem, undefined, undefined, 'REQUEST_UNANSWERED');
}

/** Sends a request to the lead, and waits for the lead's own answer to it. */
export async function askLead(
  { agent, inbox, awaited }: { agent: AgentContext; inbox: InboxClient; awaited: Set<string> },
  request: PlanApprovalRequest | PermissionRequest,
  signal: AbortSignal,
): Promise<Verdict> {
  const isPlan = request.type === 'plan_approval_request';
  const requestId = isPlan ? request.requestId : request.request_id;
  const type = isPlan ? 'plan_approval_response' : 'permission_response';
  awaited.add(requestId);
  try {
    await inbox.send(agent.lead, request, { signal });
    if (!isPlan) {
      const check = agent.attempt('check that its lead will answer', () => warnIfUnanswered(agent, request));
      await unlessAborted(check, signal);
    }
    const { payload } = await inbox.waitFor({ type, requestId, from: agent.lead, signal });
    if (payload.type === 'plan_approval_response') {
      const { approved, feedback: reason, permissionMode, unanswered } = payload;
      return withoutEmpty({ approved, reason, permissionMode, unanswered });
    }
    if (payload.subtype === 'error')
      return withoutEmpty({ approved: false, reason: payload.error, unanswered: payload.unanswered });
    return withoutEmpty({ approved: true, reason: payload.reason, updatedInput: payload.response?.updated_input });
  } finally {
    awaited.delete(requestId);
    // This also acks an answer that came just as the wait ended, which the bot's own loop has passed over.
    const ack = async () => inbox.ack(await inbox.read({ unread: true, type, requestId }));
    await unlessAborted(agent.attempt('ack an answer', ack), signal).catch(() => null);
  }
}
