import type { InboxMessage } from '../../protocol/envelope.js';
import { build } from '../../protocol/messages/build-message.js';
import type {
  Payload,
  PermissionRequest,
  PlanApprovalRequest,
  SandboxPermissionRequest,
} from '../../protocol/messages/message-types.js';
import { DECIDED_REQUEST_TYPES, requestIdOf } from '../../protocol/messages/parse-message.js';
import { LEAD } from '../../protocol/names.js';
import type { Member } from '../../protocol/team-config.js';
import { quote } from '../../util/text.js';
import { decide, type CheckedVerdict, type RequestHandler } from '../shared/decision.js';
import { idFrom } from '../shared/handle-message.js';
import type { LeadSettings } from './lead-options.js';

const REQUEST_TYPES = [
  'permission_request',
  'plan_approval_request',
  'sandbox_permission_request',
  'shutdown_request',
  'mode_set_request',
] as const;

/** What the lead does about a request. */
export interface Answer {
  /** The response that Claude Code expects. There is none if the request has no id. */
  response?: Payload | undefined;
  /** A reason that Claude Code would not show its model from the response, and so must get as a message. */
  note?: string | undefined;
  /** Why no handler could be asked. */
  problem?: string;
}

interface Asking {
  member: Member;
  settings: Partial<Pick<LeadSettings, 'onPermission' | 'onPlan' | 'onSandbox' | 'permissionMode'>>;
  signal: AbortSignal;
}

/** The type of a request, whether it is whole or broken. Any other payload has none. */
export function requestTypeOf(payload: Payload): (typeof REQUEST_TYPES)[number] | undefined {
  const fields: object = payload.type === 'unknown' ? payload.value : payload;
  return REQUEST_TYPES.find((type) => 'type' in fields && fields.type === type);
}

/** Whether a teammate waits for its lead's yes or no to this message. */
export const needsDecision = ({ payload }: InboxMessage) => DECIDED_REQUEST_TYPES.some((type) => type === payload.type);

/** Whether a lead with a desk leaves a message to its client. It refuses by itself the requests that need no decision. */
export const isForLeadsDesk = (message: InboxMessage) => needsDecision(message) || !requestTypeOf(message.payload);

/** Every lead gives the answer to a member's request this id, so that a repeated request gets no second answer. */
export const answerIdOf = ({ name, joinedAt }: Member, { id, payload }: InboxMessage) =>
  idFrom(name, joinedAt, requestIdOf(payload) ?? id);

function noteOn(what: string, { approved, reason }: CheckedVerdict): string | undefined {
  return reason?.trim() ? `The lead ${approved ? 'approved' : 'declined'} ${what}, and said: ${reason}` : undefined;
}

async function askHandler<Request>(
  name: string,
  handler: RequestHandler<Request> | undefined,
  request: Request,
  { member, signal }: Asking,
): Promise<CheckedVerdict> {
  if (handler) return decide(name, () => handler(request, { from: member.name, signal }));
  return {
    approved: false,
    reason: `The lead has no ${name} handler, so it declines all such requests.`,
    unanswered: true,
  };
}

async function answerPermission(request: PermissionRequest, asking: Asking): Promise<Answer> {
  const requestId = request.request_id;
  const verdict = await askHandler('onPermission', asking.settings.onPermission, request, asking);
  if (!verdict.approved) return { response: build.permissionDenied({ requestId, ...verdict }) };
  const input = verdict.updatedInput ?? request.input;
  return {
    response: build.permissionAllowed({ requestId, input, reason: verdict.reason }),
    note: noteOn(`your call of ${quote(request.tool_name)}`, verdict),
  };
}

async function answerPlan(request: PlanApprovalRequest, asking: Asking): Promise<Answer> {
  const { member, settings } = asking;
  const verdict = await askHandler('onPlan', settings.onPlan, request, asking);
  const { approved, reason: feedback, unanswered } = verdict;
  // An approved plan that left the teammate in plan mode could never be carried out.
  const usualMode = [member.mode, settings.permissionMode].find((mode) => mode !== undefined && mode !== 'plan');
  const permissionMode = approved ? (verdict.permissionMode ?? usualMode ?? 'default') : undefined;
  return {
    response: build.planApprovalResponse({
      requestId: request.requestId,
      approved,
      feedback,
      permissionMode,
      unanswered,
    }),
    note: approved ? noteOn('your plan', verdict) : undefined,
  };
}

async function answerSandbox(request: SandboxPermissionRequest, asking: Asking): Promise<Answer> {
  const host = request.hostPattern?.host;
  if (host === undefined) return refuse(request, 'it names no host.');
  const verdict = await askHandler('onSandbox', asking.settings.onSandbox, request, asking);
  return {
    response: build.sandboxPermissionResponse({ requestId: request.requestId, host, allow: verdict.approved }),
    note: noteOn(`your access to ${quote(host)}`, verdict),
  };
}

/** Says no to a request that no handler can decide, so that its sender does not wait for ever. */
function refuse(request: Payload, problem: string): Answer {
  const [type, requestId] = [requestTypeOf(request), requestIdOf(request)];
  if (requestId === undefined || type === undefined || type === 'mode_set_request') return { problem };
  const reason = `The lead declines this request: ${problem}`;
  const responses = {
    permission_request: build.permissionDenied({ requestId, reason, unanswered: true }),
    plan_approval_request: build.planApprovalResponse({
      requestId,
      approved: false,
      feedback: reason,
      unanswered: true,
    }),
    sandbox_permission_request: build.sandboxPermissionResponse({ requestId, host: '', allow: false }),
    shutdown_request: build.shutdownRejected({ requestId, from: LEAD, reason }),
  };
  return { response: responses[type], problem };
}

/** Asks the lead's handler for this type of request, and turns its decision into an answer. */
export async function answerRequest(request: Payload, asking: Asking): Promise<Answer> {
  if (request.type === 'permission_request') return answerPermission(request, asking);
  if (request.type === 'plan_approval_request') return answerPlan(request, asking);
  if (request.type === 'sandbox_permission_request') return answerSandbox(request, asking);
  if (request.type === 'unknown') return refuse(request, 'a field is missing or has the wrong type.');
  return refuse(request, 'a lead takes no such request from a teammate.');
}
