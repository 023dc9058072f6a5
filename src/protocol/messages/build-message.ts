import { randomUUID } from 'node:crypto';
import { withoutEmpty } from '../../util/objects.js';
import { checkName } from '../names.js';
import type { AskReason } from '../verdict.js';
import type {
  IdleNotification,
  ModeSetRequest,
  PermissionAllowed,
  PermissionDenied,
  PermissionRequest,
  PlanApprovalRequest,
  PlanApprovalResponse,
  SandboxPermissionResponse,
  ShutdownApproved,
  ShutdownRejected,
  ShutdownRequest,
  TaskAssignment,
  TaskCompletedMessage,
} from './message-types.js';

let lastTime = 0;

// Claude Code's request ids contain the time in milliseconds. Two requests in one millisecond must still differ.
function uniqueTime(): number {
  lastTime = Math.max(Date.now(), lastTime + 1);
  return lastTime;
}

function withTimestamp<const T extends object>(fields: T): T & { timestamp: string } {
  return withoutEmpty({ ...fields, timestamp: new Date().toISOString() });
}

/**
 * Makes structured messages with every field that Claude Code writes, filling in request ids and timestamps.
 *
 * @example
 * ```ts
 * await inbox.send('alice', build.shutdownRequest({ from: 'team-lead', to: 'alice', reason: 'All done' }));
 * ```
 */
export const build = {
  /** Tells a member that a task is now theirs. `TaskQueue.assign` sends it for you. */
  taskAssignment(fields: {
    taskId: string;
    subject: string;
    description?: string | undefined;
    assignedBy: string;
  }): TaskAssignment {
    const { taskId, subject, description = '', assignedBy } = fields;
    return withTimestamp({ type: 'task_assignment', taskId, subject, description, assignedBy });
  },

  /** Says that a task is done. */
  taskCompleted(fields: { taskId: string; from: string; taskSubject?: string | undefined }): TaskCompletedMessage {
    return withTimestamp({ type: 'task_completed', ...fields });
  },

  /** Says that a turn has ended. `idleReason` defaults to `available`. */
  idleNotification(fields: Omit<IdleNotification, 'type' | 'timestamp'>): IdleNotification {
    return withTimestamp({ type: 'idle_notification', ...fields, idleReason: fields.idleReason ?? 'available' });
  },

  /** Asks `to` to exit. */
  shutdownRequest({ from, to, reason }: { from: string; to: string; reason?: string | undefined }): ShutdownRequest {
    const requestId = `shutdown-${uniqueTime()}@${checkName(to, 'The `to` of a shutdown request')}`;
    return withTimestamp({ type: 'shutdown_request', requestId, from, reason });
  },

  /** Agrees to exit. */
  shutdownApproved(fields: {
    requestId: string;
    from: string;
    paneId?: string | undefined;
    backendType?: string | undefined;
  }): ShutdownApproved {
    return withTimestamp({ type: 'shutdown_approved', ...fields });
  },

  /** Declines to exit. */
  shutdownRejected(fields: { requestId: string; from: string; reason: string }): ShutdownRejected {
    return withTimestamp({ type: 'shutdown_rejected', ...fields });
  },

  /** Asks the lead to approve a plan. */
  planApprovalRequest(fields: {
    from: string;
    team: string;
    planContent: string;
    planFilePath?: string | undefined;
  }): PlanApprovalRequest {
    const { from, team, planContent, planFilePath = '' } = fields;
    const requestId = `plan_approval-${uniqueTime()}@${from}@${checkName(team, 'The `team` of a plan request')}`;
    return withTimestamp({ type: 'plan_approval_request', requestId, from, planFilePath, planContent });
  },

  /** Answers a plan. */
  planApprovalResponse(fields: Omit<PlanApprovalResponse, 'type' | 'timestamp'>): PlanApprovalResponse {
    return withTimestamp({ type: 'plan_approval_response', ...fields });
  },

  /** Asks the lead whether `from` may call a tool. */
  permissionRequest(fields: {
    from: string;
    toolName: string;
    input?: Record<string, unknown> | undefined;
    description?: string | undefined;
    toolUseId?: string | undefined;
    reason?: AskReason | undefined;
  }): PermissionRequest {
    return withoutEmpty({
      type: 'permission_request',
      request_id: `perm-${uniqueTime()}-${randomUUID().slice(0, 8)}`,
      agent_id: fields.from,
      tool_name: fields.toolName,
      tool_use_id: fields.toolUseId ?? randomUUID(),
      description: fields.description ?? '',
      input: fields.input ?? {},
      permission_suggestions: [],
      reason: fields.reason,
    });
  },

  /**
   * Allows a tool call. The tool gets `input` as its arguments, so pass the request's `input` to leave them unchanged.
   */
  permissionAllowed(fields: {
    requestId: string;
    input: Record<string, unknown>;
    reason?: string | undefined;
  }): PermissionAllowed {
    const { requestId, input, reason } = fields;
    const response = { updated_input: input, permission_updates: [] };
    return withoutEmpty({ type: 'permission_response', request_id: requestId, subtype: 'success', response, reason });
  },

  /** Denies a tool call. The teammate's model sees the reason. */
  permissionDenied(fields: { requestId: string; reason: string; unanswered?: boolean | undefined }): PermissionDenied {
    const { requestId, reason: error, unanswered } = fields;
    return withoutEmpty({ type: 'permission_response', request_id: requestId, subtype: 'error', error, unanswered });
  },

  /** Allows or denies a sandboxed teammate's access to a host. */
  sandboxPermissionResponse(fields: { requestId: string; host: string; allow: boolean }): SandboxPermissionResponse {
    return withTimestamp({ type: 'sandbox_permission_response', ...fields });
  },

  /** Asks a teammate to change its permission mode. Only older Claude Code obeys. */
  modeSetRequest({ mode, from }: { mode: string; from: string }): ModeSetRequest {
    return { type: 'mode_set_request', mode, from };
  },
};
