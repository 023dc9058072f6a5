import type { AskReason } from '../verdict.js';

// A field is required here only if the message means nothing without it. Claude Code writes most of the others too.

/**
 * Sent to a task's new owner, even when the owner assigned the task to itself. It is only a notification: the task's
 * file says who owns the task.
 */
export interface TaskAssignment {
  /** The kind of payload. */
  type: 'task_assignment';
  /** The task's id. */
  taskId: string;
  /** The task's title. */
  subject: string;
  /** What is to be done. */
  description?: string | undefined;
  /** Who changed the owner. */
  assignedBy?: string | undefined;
  /** When it was sent, in ISO 8601, by the sender's clock. */
  timestamp?: string | undefined;
}

/** A teammate has ended a turn. It is routine, not an error. */
export interface IdleNotification {
  /** The kind of payload. */
  type: 'idle_notification';
  /** Who the sender says it is. */
  from: string;
  /** When it was sent, in ISO 8601, by the sender's clock. */
  timestamp?: string | undefined;
  /** Why the turn ended. The known values are `available`, `interrupted` and `failed`. */
  idleReason?: string | undefined;
  /** A preview such as `[to bob] …`, if the teammate sent a message to another teammate during the turn. */
  summary?: string | undefined;
  /** The turn's last answer. Older Claude Code sends none. */
  result?: string | undefined;
  /** What went wrong, if the turn failed. */
  failureReason?: string | undefined;
}

/** Asks a teammate to exit. */
export interface ShutdownRequest {
  /** The kind of payload. */
  type: 'shutdown_request';
  /** The id that a request and its answer share. */
  requestId: string;
  /** Who the sender says it is. */
  from?: string | undefined;
  /** The reason, in the sender's words. */
  reason?: string | undefined;
  /** When it was sent, in ISO 8601, by the sender's clock. */
  timestamp?: string | undefined;
}

/** A teammate agrees to exit. An idle notice may still follow. */
export interface ShutdownApproved {
  /** The kind of payload. */
  type: 'shutdown_approved';
  /** The id that a request and its answer share. */
  requestId: string;
  /** Who the sender says it is. */
  from?: string | undefined;
  /** When it was sent, in ISO 8601, by the sender's clock. */
  timestamp?: string | undefined;
  /** The terminal pane in which the teammate runs. */
  paneId?: string | undefined;
  /** How Claude Code runs the teammate. */
  backendType?: string | undefined;
}

/** A teammate declines to exit. */
export interface ShutdownRejected {
  /** The kind of payload. */
  type: 'shutdown_rejected';
  /** The id that a request and its answer share. */
  requestId: string;
  /** Who the sender says it is. */
  from?: string | undefined;
  /** The reason, in the sender's words. */
  reason?: string | undefined;
  /** When it was sent, in ISO 8601, by the sender's clock. */
  timestamp?: string | undefined;
}

/**
 * An approval or a rejection of a shutdown request, as some other tools write it. It has `requestId` or `request_id`.
 */
export interface ShutdownResponse {
  /** The kind of payload. */
  type: 'shutdown_response';
  /** The id that a request and its answer share. */
  requestId?: string | undefined;
  /** The id that a request and its answer share. */
  request_id?: string | undefined;
  /** Whether the teammate agrees to exit. */
  approve: boolean;
  /** The reason, in the sender's words. */
  reason?: string | undefined;
  /** The reason, under another name. */
  content?: string | undefined;
}

/** A teammate in plan mode asks the lead to approve its plan. */
export interface PlanApprovalRequest {
  /** The kind of payload. */
  type: 'plan_approval_request';
  /** The id that a request and its answer share. */
  requestId: string;
  /** Who the sender says it is. */
  from?: string | undefined;
  /** When it was sent, in ISO 8601, by the sender's clock. */
  timestamp?: string | undefined;
  /** Where the teammate has saved the plan. */
  planFilePath?: string | undefined;
  /** The plan, as Markdown. */
  planContent: string;
}

/** The lead's answer to a plan. */
export interface PlanApprovalResponse {
  /** The kind of payload. */
  type: 'plan_approval_response';
  /** The id that a request and its answer share. */
  requestId: string;
  /** Whether the teammate may go ahead. */
  approved: boolean;
  /** The reason for a refusal. The teammate's model sees it. */
  feedback?: string | undefined;
  /** The mode in which the teammate goes on. */
  permissionMode?: string | undefined;
  /** Whether no handler chose the rejection. Only the SDK writes and reads it. */
  unanswered?: boolean | undefined;
  /** When it was sent, in ISO 8601, by the sender's clock. */
  timestamp?: string | undefined;
}

/** A teammate asks the lead whether it may call a tool. */
export interface PermissionRequest {
  /** The kind of payload. */
  type: 'permission_request';
  /** The id that a request and its answer share. */
  request_id: string;
  /** The teammate's name. */
  agent_id?: string | undefined;
  /** The tool's name, such as `Bash`. */
  tool_name: string;
  /** The call's id in the teammate's conversation. */
  tool_use_id?: string | undefined;
  /** What the call is for. */
  description?: string | undefined;
  /** The tool's arguments. */
  input: Record<string, unknown>;
  /** Rules that would allow such calls from now on. */
  permission_suggestions?: unknown[] | undefined;
  /** Why the teammate asks. Only the SDK writes it, as for `headlessClaude()`. */
  reason?: AskReason | undefined;
}

/** The lead allows a tool call. */
export interface PermissionAllowed {
  /** The kind of payload. */
  type: 'permission_response';
  /** The id that a request and its answer share. */
  request_id: string;
  /** `success` allows the call, and `error` denies it. */
  subtype: 'success';
  /** How the call goes ahead. */
  response?:
    | {
        /** The arguments that the tool gets. */
        updated_input?: Record<string, unknown> | undefined;
        /** Rules to add for later calls. */
        permission_updates?: unknown[] | undefined;
      }
    | undefined;
  /** Why the call is allowed. Only the SDK writes and reads it. */
  reason?: string | undefined;
}

/** The lead denies a tool call. */
export interface PermissionDenied {
  /** The kind of payload. */
  type: 'permission_response';
  /** The id that a request and its answer share. */
  request_id: string;
  /** `success` allows the call, and `error` denies it. */
  subtype: 'error';
  /** The reason for a refusal. The teammate's model sees it. */
  error: string;
  /** Whether no handler chose the denial. Only the SDK writes and reads it. */
  unanswered?: boolean | undefined;
}

/** The lead's answer to a permission request, told apart by `subtype`. */
export type PermissionResponse = PermissionAllowed | PermissionDenied;

/** Asks a teammate to change its permission mode. Only older Claude Code obeys. */
export interface ModeSetRequest {
  /** The kind of payload. */
  type: 'mode_set_request';
  /** The permission mode, such as `acceptEdits`. */
  mode: string;
  /** Who the sender says it is. */
  from?: string | undefined;
}

/** Text in a wrapper. The SDK uses it for a string that would otherwise read as a structured message. */
export interface WrappedMessage {
  /** The kind of payload. */
  type: 'message';
  /** What the sender wrote. */
  content: string;
  /** A short preview. */
  summary?: string | undefined;
}

/** Text for everyone, in a wrapper, as some other tools write it. */
export interface WrappedBroadcast {
  /** The kind of payload. */
  type: 'broadcast';
  /** What the sender wrote. */
  content: string;
  /** A short preview. */
  summary?: string | undefined;
}

/** A task is done. */
export interface TaskCompletedMessage {
  /** The kind of payload. */
  type: 'task_completed';
  /** The task's id. */
  taskId: string;
  /** Who the sender says it is. */
  from?: string | undefined;
  /** The task's title. */
  taskSubject?: string | undefined;
  /** When it was sent, in ISO 8601, by the sender's clock. */
  timestamp?: string | undefined;
}

/** A teammate's process has ended. It comes from `system`. */
export interface TeammateTerminated {
  /** The kind of payload. */
  type: 'teammate_terminated';
  /** A sentence that names the teammate. */
  message: string;
}

/** A sandboxed teammate asks for access to a host on the network. Its other fields are kept. */
export interface SandboxPermissionRequest {
  /** The kind of payload. */
  type: 'sandbox_permission_request';
  /** The id that a request and its answer share. */
  requestId: string;
  /** What the teammate wants to reach. */
  hostPattern?:
    | {
        /** The host's name. */
        host: string;
      }
    | undefined;
}

/** The answer to a sandbox request. */
export interface SandboxPermissionResponse {
  /** The kind of payload. */
  type: 'sandbox_permission_response';
  /** The id that a request and its answer share. */
  requestId: string;
  /** The host that the request named. */
  host?: string | undefined;
  /** Whether the teammate may reach the host. */
  allow?: boolean | undefined;
  /** When it was sent, in ISO 8601, by the sender's clock. */
  timestamp?: string | undefined;
}

/**
 * The messages that travel as JSON inside `text`. Their fields have the same names as in the file. This union is fixed:
 * a message of any other type arrives as an {@link UnknownPayload}.
 */
export type StructuredMessage =
  | TaskAssignment
  | IdleNotification
  | ShutdownRequest
  | ShutdownApproved
  | ShutdownRejected
  | ShutdownResponse
  | PlanApprovalRequest
  | PlanApprovalResponse
  | PermissionRequest
  | PermissionResponse
  | ModeSetRequest
  | WrappedMessage
  | WrappedBroadcast
  | TaskCompletedMessage
  | TeammateTerminated
  | SandboxPermissionRequest
  | SandboxPermissionResponse;

/** Plain text. */
export interface TextPayload {
  /** The kind of payload. */
  type: 'text';
  /** The text as it stands in the file. */
  text: string;
}

/** A JSON object whose `type` is not that of a {@link StructuredMessage}, or whose fields do not fit its `type`. */
export interface UnknownPayload {
  /** The kind of payload. */
  type: 'unknown';
  /** The whole object, as it was written, with a `type` of its own. */
  value: {
    /** The type that the message claims. */
    type: string;
    [field: string]: unknown;
  };
}

/**
 * What a message's `text` means. Later versions will not widen this union. Claude Code has more types of message than
 * it lists, and can add others: these arrive as `unknown`, with their own type in `value.type`.
 */
export type Payload = StructuredMessage | TextPayload | UnknownPayload;

/** The payload of one `type`, such as `PayloadOf<'shutdown_request'>`. */
export type PayloadOf<Type extends Payload['type']> = Extract<Payload, Record<'type', Type>>;
