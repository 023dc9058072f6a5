import { build } from '../../protocol/messages/build-message.js';
import type {
  PermissionRequest,
  PermissionResponse,
  PlanApprovalRequest,
  PlanApprovalResponse,
} from '../../protocol/messages/message-types.js';
import type { Member } from '../../protocol/team-config.js';
import { decide, type CheckedVerdict, type RequestContext, type RequestHandler } from '../shared/decision.js';
import type { LeadSettings } from './lead-options.js';

function askHandler<Request>(
  name: string,
  handler: RequestHandler<Request> | undefined,
  request: Request,
  context: RequestContext,
) {
  const unhandled: CheckedVerdict = {
    approved: false,
    reason: `The lead has no ${name} handler, so it declines all such requests.`,
  };
  return decide(name, () => (handler ? handler(request, context) : unhandled));
}

/** Asks the lead's handler, and turns its decision into the response that Claude Code expects. */
export async function answerRequest(
  request: PermissionRequest | PlanApprovalRequest,
  { member, settings, signal }: { member: Member; settings: LeadSettings; signal: AbortSignal },
): Promise<PermissionResponse | PlanApprovalResponse> {
  const context = { from: member.name, signal };
  if (request.type === 'permission_request') {
    const requestId = request.request_id;
    const verdict = await askHandler('onPermission', settings.onPermission, request, context);
    if (!verdict.approved) return build.permissionDenied({ requestId, reason: verdict.reason });
    return build.permissionAllowed({ requestId, input: verdict.updatedInput ?? request.input });
  }
  const {
    approved,
    reason: feedback,
    permissionMode: chosenMode,
  } = await askHandler('onPlan', settings.onPlan, request, context);
  // An approved plan that left the teammate in plan mode could never be carried out.
  const usualMode = [member.mode, settings.permissionMode].find((mode) => mode !== undefined && mode !== 'plan');
  const permissionMode = approved ? (chosenMode ?? usualMode ?? 'default') : undefined;
  return build.planApprovalResponse({ requestId: request.requestId, approved, feedback, permissionMode });
}
