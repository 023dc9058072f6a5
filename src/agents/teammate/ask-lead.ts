import * as z from 'zod';
import { messageOf } from '../../errors.js';
import { readConnection } from '../../session/records/connection.js';
import type { InboxClient } from '../../inbox/inbox-client.js';
import { livenessOf } from '../../platform/identity/process-identity.js';
import { isLeadNotPolling, mayBeClaudeCode, memberKind } from '../../protocol/member-kind.js';
import { build } from '../../protocol/messages/build-message.js';
import { askReasonSchema } from '../../protocol/messages/message-schema.js';
import type { PermissionRequest, PlanApprovalRequest } from '../../protocol/messages/message-types.js';
import type { ToolCall, Verdict } from '../../protocol/verdict.js';
import { sleep } from '../../util/async/clock.js';
import { unlessAborted } from '../../util/async/deadline.js';
import { checkInput } from '../../util/check-input.js';
import { withoutEmpty } from '../../util/objects.js';
import type { AgentContext } from '../shared/agent-context.js';
import { readMarker } from '../shared/interrupts.js';

const CHECK_LEAD_EVERY_MS = 1000;

// The schema is strict, because with a misspelt `input` the lead would approve a call that it has not seen.
const toolCallSchema = z.strictObject({
  toolName: z.string().min(1),
  input: z.record(z.string(), z.unknown()).optional(),
  description: z.string().optional(),
  toolUseId: z.string().optional(),
  reason: askReasonSchema.optional(),
});

export function permissionRequestFor(from: string, call: ToolCall): PermissionRequest {
  return build.permissionRequest({ ...checkInput(toolCallSchema, call, 'tool call { toolName, input }'), from });
}

export function cannotAnswer(cause: unknown): Verdict {
  return { approved: false, reason: `The lead cannot answer: ${messageOf(cause)}`, unanswered: true };
}

async function whyNoAnswer(agent: AgentContext, isPlan: boolean, mustBeOnRecord: boolean): Promise<string | undefined> {
  const { team, lead } = agent;
  const config = await agent.roster.get();
  if (livenessOf(config.leadProcess) === 'dead') return 'its process has ended';
  if (isLeadNotPolling(config, lead)) {
    // The hooks of a connected session hand over plans, but only Claude Code itself may ask its user for a permission.
    if (isPlan && (await readConnection(agent.files, team))) return undefined;
    return 'a Claude Code session reads such requests only while it has a teammate of its own';
  }
  if (!mustBeOnRecord || config.leadProcess || mayBeClaudeCode(memberKind(config, lead))) return undefined;
  // A lead from `launchCommand` records nothing but its process id, in this file.
  const marker = await readMarker(agent, agent.paths.session(team, lead));
  const pid = Number(marker);
  return marker === undefined || (pid > 0 && livenessOf({ pid }) === 'dead') ? 'no lead is running' : undefined;
}

/**
 * Sends a request to the lead, and waits for the lead's own answer to it. Once it is clear that none will come, the
 * verdict is a no. A lead that is not on record may be about to start, or be a plain `InboxClient`, so it gets `graceMs`.
 */
export async function askLead(
  { agent, inbox, awaited }: { agent: AgentContext; inbox: InboxClient; awaited: Set<string> },
  request: PlanApprovalRequest | PermissionRequest,
  { signal, graceMs }: { signal: AbortSignal; graceMs: number },
): Promise<Verdict> {
  const isPlan = request.type === 'plan_approval_request';
  const requestId = isPlan ? request.requestId : request.request_id;
  const type = isPlan ? 'plan_approval_response' : 'permission_response';
  const startedAt = agent.clock.elapsed();
  const ended = new AbortController();
  const wait = AbortSignal.any([signal, ended.signal]);
  const checkLead = async () => {
    const isGraceOver = agent.clock.elapsed() - startedAt >= graceMs;
    const why = await agent.attempt('check that its lead will answer', () => whyNoAnswer(agent, isPlan, isGraceOver));
    if (why !== undefined) ended.abort(new Error(why));
  };
  const watchLead = async () => {
    for (;;) await sleep(agent.clock, CHECK_LEAD_EVERY_MS, wait).then(checkLead);
  };
  awaited.add(requestId);
  try {
    await unlessAborted(checkLead(), signal);
    watchLead().catch(() => null);
    await inbox.send(agent.lead, request, { signal: wait });
    const { payload } = await inbox.waitFor({ type, requestId, from: agent.lead, signal: wait });
    if (payload.type === 'plan_approval_response') {
      const { approved, feedback: reason, permissionMode, unanswered } = payload;
      return withoutEmpty({ approved, reason, permissionMode, unanswered });
    }
    if (payload.subtype === 'error')
      return withoutEmpty({ approved: false, reason: payload.error, unanswered: payload.unanswered });
    return withoutEmpty({ approved: true, reason: payload.reason, updatedInput: payload.response?.updated_input });
  } catch (error) {
    if (signal.aborted || !ended.signal.aborted) throw error;
    return cannotAnswer(ended.signal.reason);
  } finally {
    ended.abort();
    awaited.delete(requestId);
    // This also acks an answer that came just as the wait ended, which the bot's own loop has passed over.
    const ack = async () => inbox.ack(await inbox.read({ unread: true, type, requestId }));
    await unlessAborted(agent.attempt('ack an answer', ack), signal).catch(() => null);
  }
}
