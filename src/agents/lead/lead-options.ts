import * as z from 'zod';
import type {
  PermissionRequest,
  PlanApprovalRequest,
  SandboxPermissionRequest,
} from '../../protocol/messages/message-types.js';
import { checkName } from '../../protocol/names.js';
import { budgetSchema, type Budget } from '../../protocol/spending.js';
import type { PermissionMode } from '../../protocol/verdict.js';
import { STALLED_AFTER_MS } from '../../health/member-health.js';
import type { TeamStore } from '../../teams/team-store.js';
import { checkInput } from '../../util/check-input.js';
import { callback, type RequestHandler } from '../shared/decision.js';
import type { Desk } from '../shared/desk.js';
import type { MessageHandler } from '../shared/handle-message.js';
import type { ApprovalHandler } from './approvals.js';
import type { ProblemHandler } from './problems/teammate-problem.js';

/** Options of {@link TeamLead}. */
export interface TeamLeadOptions {
  /** Where the team's files are. */
  store: TeamStore;
  /** @internal */
  desk?: Desk | undefined;
  /** The team to create, or to go on leading. */
  team: string;
  /** What a new team is for. */
  description?: string | undefined;
  /** The mode in which teammates start, unless they name one. Default: `default`, whatever the user's settings say. */
  permissionMode?: PermissionMode | undefined;
  /**
   * What the team's runtimes may spend, in all processes, counted since the team was made or {@link TeamLead.resetUsage}.
   * At the budget their turns end and no more start, and their tasks are freed with no attempt counted. Bots with no
   * runtime go on. It holds until another lead starts, with its own budget or none. Default: none.
   */
  budget?: Budget | undefined;
  /**
   * Gets what teammates write to the lead, answers included, one message at a time. After a crash, the message in hand
   * comes again. Notices, such as idle notices, do not come here: a `TeamWatcher` sees them. Without this handler,
   * messages stay unread.
   */
  onMessage?: MessageHandler | undefined;
  /**
   * Decides whether a teammate may call a tool. After a no, Claude Code carries on without the call. If the handler
   * is missing, throws or returns no decision, the call is denied, and a runtime's task is given up. A slow answer
   * holds up no other request.
   */
  onPermission?: RequestHandler<PermissionRequest> | undefined;
  /**
   * Decides on a teammate's plan, as `onPermission` does on a call. After a yes, the teammate works in the verdict's
   * `permissionMode`, or else in the mode that it was spawned with. Default: no.
   */
  onPlan?: RequestHandler<PlanApprovalRequest> | undefined;
  /** Decides whether a sandboxed teammate may reach the host in `hostPattern`. Default: no. */
  onSandbox?: RequestHandler<SandboxPermissionRequest> | undefined;
  /**
   * Decides on each task that awaits approval: once for each result, or once its blockers are done. If it returns
   * `undefined` or throws, the task waits for `tasks.approve` or `tasks.reject`, as it does with no handler. A restarted
   * lead asks again only where the handler threw or had not answered.
   */
  onApproval?: ApprovalHandler | undefined;
  /**
   * Is told once of each death, failed turn, given-up task, outage and stall, and when the budget is reached. The lead
   * does not wait for it, and warns if it throws. Without it, a death, a failed turn that nothing else reports and the
   * budget are warnings, and the lead does not look for stalls.
   */
  onProblem?: ProblemHandler | undefined;
  /** How long an idle teammate may leave mail unread before `onProblem` hears of a stall. Default: 15 minutes. */
  stalledAfterMs?: number | undefined;
  /** The pause after the first failure of `onMessage`. It doubles with the next. Default: 1,000. */
  retryDelayMs?: number | undefined;
  /** Leads the team even if the SDK cannot tell whether its last lead has ended, as when that ran on another host. */
  takeOver?: boolean | undefined;
}

export type LeadSettings = TeamLeadOptions &
  Required<Pick<TeamLeadOptions, 'permissionMode' | 'retryDelayMs' | 'stalledAfterMs'>>;

const schema = z.strictObject({
  store: z.unknown(),
  desk: z.unknown().optional(),
  team: z.unknown().optional(),
  description: z.string().optional(),
  permissionMode: z.string().min(1).default('default'),
  budget: budgetSchema.optional(),
  onMessage: callback,
  onPermission: callback,
  onPlan: callback,
  onSandbox: callback,
  onApproval: callback,
  onProblem: callback,
  stalledAfterMs: z.number().positive().default(STALLED_AFTER_MS),
  retryDelayMs: z.number().nonnegative().default(1000),
  takeOver: z.boolean().optional(),
});

export function checkLeadOptions(options: TeamLeadOptions): LeadSettings {
  const { permissionMode, retryDelayMs, stalledAfterMs } = checkInput(schema, options, 'TeamLead options');
  return { ...options, team: checkName(options.team, 'The team'), permissionMode, retryDelayMs, stalledAfterMs };
}
