import type { AskReason } from '../../protocol/verdict.js';
import { withoutEmpty } from '../../util/objects.js';
import type { RuntimeHost } from '../runtime.js';
import type { ControlRequest } from './stream-json.js';

/** The tool with which the model hands in a plan. */
export const PLAN_TOOL = 'ExitPlanMode';

const deny = (message: string) => ({ behavior: 'deny', message });

interface Approval {
  host: RuntimeHost;
  /** The mode in which to carry out a plan, unless the lead names one. */
  modeAfterPlan: string;
  signal: AbortSignal;
}

async function decidePlan(input: Record<string, unknown>, { host, modeAfterPlan, signal }: Approval): Promise<object> {
  const { plan } = input;
  if (typeof plan !== 'string' || plan.trim() === '') {
    return deny(`There is no plan to show to the lead. Write it to your plan file, and call ${PLAN_TOOL} again.`);
  }
  const { approved, reason, permissionMode: mode = modeAfterPlan } = await host.requestPlanApproval(plan, { signal });
  if (!approved) return deny(`The plan was not approved. ${reason ?? ''}`.trim());
  const updatedPermissions = [{ type: 'setMode', mode, destination: 'session' }];
  return { behavior: 'allow', updatedInput: input, updatedPermissions };
}

function reasonOf(request: ControlRequest['request']): AskReason | undefined {
  const {
    decision_reason_type: type,
    decision_reason: text,
    blocked_path: blockedPath,
    matched_ask_rule: asked,
  } = request;
  const rule = asked?.rule_content === undefined ? asked?.tool_name : `${asked.tool_name}(${asked.rule_content})`;
  const reason = withoutEmpty({ type, text, blockedPath, rule });
  return Object.keys(reason).length > 0 ? reason : undefined;
}

/** Puts a tool call that Claude Code asks about to the lead, and gives the answer in Claude Code's form. */
export async function decideToolCall(request: ControlRequest['request'], approval: Approval): Promise<object> {
  const { tool_name: toolName, input, description } = request;
  if (toolName === undefined) return deny('The request names no tool.');
  if (toolName === PLAN_TOOL) return decidePlan(input, approval);
  // A yes from the lead would give the model an empty set of answers.
  if (toolName === 'AskUserQuestion') return deny('No person is at this session. Ask your lead with SendMessage.');
  const { host, signal } = approval;
  const call = { toolName, input, description, reason: reasonOf(request) };
  const { approved, reason, updatedInput } = await host.requestPermission(call, { signal });
  if (!approved) return deny(reason ?? 'The lead did not allow this call.');
  return { behavior: 'allow', updatedInput: updatedInput ?? input };
}
