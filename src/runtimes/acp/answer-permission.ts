// Answers an agent's request to run a tool.
import { isDeepStrictEqual } from 'node:util';
import type { PermissionOption, RequestPermissionRequest, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { messageOf } from '../../errors.js';
import type { ToolCall, Verdict } from '../../protocol/verdict.js';
import { quote } from '../../util/text.js';
import type { RuntimeHost } from '../runtime.js';
import type { TurnRecord } from './turn-record.js';

export const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

const choose = (option: PermissionOption | undefined): RequestPermissionResponse =>
  option ? { outcome: { outcome: 'selected', optionId: option.optionId } } : CANCELLED;

/** Why a call must not run, or nothing if it may. */
function objection({ approved, reason, updatedInput = {} }: Verdict, { input }: ToolCall): string | undefined {
  if (!approved) return reason ?? 'no reason was given';
  const isChanged = Object.keys(updatedInput).length > 0 && !isDeepStrictEqual(updatedInput, input);
  return isChanged ? 'the lead allowed it only with another input, which ACP cannot pass on' : undefined;
}

/** Allows the team's own tools, and asks the lead about the rest. No answer holds for more than the one call. */
export async function answerPermission(
  request: RequestPermissionRequest,
  { host, record, signal }: { host: RuntimeHost; record: TurnRecord; signal: AbortSignal },
): Promise<RequestPermissionResponse> {
  if (signal.aborted) return CANCELLED;
  const allow = request.options.find(({ kind }) => kind === 'allow_once');
  const teamTool = record.toolCalls.teamToolOf(request);
  if (allow && teamTool) {
    record.noteTeamCall(request.toolCall.toolCallId, teamTool.name);
    return choose(allow);
  }
  const call = record.toolCalls.describe(request);
  const why = allow
    ? await host.requestPermission(call, { signal }).then((verdict) => objection(verdict, call), messageOf)
    : 'the agent offered no way to allow it only once';
  if (signal.aborted as boolean) return CANCELLED;
  if (why === undefined) return choose(allow);
  record.denial = `its call ${quote(call.description ?? call.toolName)} was denied (${why})`;
  return choose(request.options.find(({ kind }) => kind === 'reject_once'));
}
