import { randomUUID } from 'node:crypto';
import { withoutEmpty } from '../../util/objects.js';
import type {
  IdleNotification,
  ModeSetRequest,
  PermissionAllowed,
  PermissionDenied,
  PermissionRequest,
  PlanApprovalRequest,
  PlanApprovalResponse,
  ShutdownApproved,
  ShutdownRejected,
  ShutdownRequest,
  TaskAssignment,
  TaskCompletedMessage,
} from './message-types.js';

let lastStamp = 0;

// Claude Code's request ids hold the time in milliseconds; two requests within one must still differ.
function stamp(): number {
  lastStamp = Math.max(Date.now(), lastStamp + 1);
  return lastStamp;
}

function dated<const T extends object>(fields: T): T & { timestamp: string } {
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
    description?: string;
    assignedBy: string;
  }): TaskAssignment {
    const { taskId, subject, description = '', assignedBy } = fields;
    return dated({ type: 'task_assignment', taskId, subject, description, assignedBy });
  },

  /** Says that a task is done. */
  taskCompleted(fields: { taskId: string; from: string; taskSubject?: string }): TaskCompletedMessage {
    return dated({ type: 'task_completed', ...fields });
  },

  /** Says that a turn has ended. `idleReason` defaults to `available`. */
  idleNotification(fields: Omit<IdleNotification, 'type' | 'timestamp'>): IdleNotification {
    return dated({ type: 'idle_notification', ...fields, idleReason: fields.idleReason ?? 'available' });
  },

  /** Asks `to` to exit. */
  shutdownRequest({ from, to, reason }: { from: string; to: string; reason?: string }): ShutdownRequest {
    return dated({ type: 'shutdown_request', requestId: `shutdown-${stamp()}@${to}`, from, reason });
  },

  /** Agrees to exit. */
  shutdownApproved(fields: {
    requestId: string;
    from: string;
    paneId?: string;
    backendType?: string;
  }): ShutdownApproved {
    return dated({ type: 'shutdown_approved', ...fields });
  },

  /** Declines to exit. */
  shutdownRejected(fields: { requestId: string; from: string; reason: string }): ShutdownRejected {
    return dated({ type: 'shutdown_rejected', ...fields });
  },

  /** Asks the lead to approve a plan. */
  planApprovalRequest(fields: {
    from: string;
    team: string;
    planContent: string;
    planFilePath?: string;
  }): PlanApprovalRequest {
    const { from, team, planContent, planFilePath = '' } = fields;
    const requestId = `plan_approval-${stamp()}@${from}@${team}`;
    return dated({ type: 'plan_approval_request', requestId, from, planFilePath, planContent });
  },

  /** Answers a plan. */
  planApprovalResponse(fields: Omit<PlanApprovalResponse, 'type' | 'timestamp'>): PlanApprovalResponse {
    return dated({ type: 'plan_approval_response', ...fields });
  },

  /** Asks the lead whether `from` may call a tool. */
  permissionRequest(fields: {
    from: string;
    toolName: string;
    input?: Record<string, unknown>;
    description?: string;
    toolUseId?: string;
  }): PermissionRequest {
    return {
      type: 'permission_request',
      request_id: `perm-${stamp()}-${randomUUID().slice(0, 8)}`,
      agent_id: fields.from,
      tool_name: fields.toolName,
      tool_use_id: fields.toolUseId ?? randomUUID(),
      description: fields.description ?? '',
      input: fields.input ?? {},
      permission_suggestions: [],
    };
  },

  /** Allows a tool call, with `input` as the tool will get it: pass the request's own to leave it unchanged. */
  permissionAllowed({ requestId, input }: { requestId: string; input: Record<string, unknown> }): PermissionAllowed {
    const response = { updated_input: input, permission_updates: [] };
    return { type: 'permission_response', request_id: requestId, subtype: 'success', response };
  },

  /** Denies a tool call. The teammate's model sees the reason. */
  permissionDenied({ requestId, reason }: { requestId: string; reason: string }): PermissionDenied {
    return { type: 'permission_response', request_id: requestId, subtype: 'error', error: reason };
  },

  /** Asks a teammate to change its permission mode. Only old Claude Code obeys. */
  modeSetRequest({ mode, from }: { mode: string; from: string }): ModeSetRequest {
    return { type: 'mode_set_request', mode, from };
  },
};
