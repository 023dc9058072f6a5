// A field is required here only if the message means nothing without it. Claude Code writes most of the others too.

/** Sent whenever a task's owner changes, also to oneself. The task's file is the truth; this is only a nudge. */
export interface TaskAssignment {
  type: 'task_assignment';
  taskId: string;
  subject: string;
  description?: string;
  assignedBy?: string;
  timestamp?: string;
}

/** A teammate has ended a turn. It is routine, not an error. */
export interface IdleNotification {
  type: 'idle_notification';
  from: string;
  timestamp?: string;
  /** `available`, `interrupted` or `failed`, so far. */
  idleReason?: string;
  /** `[to bob] …`, after a message to a peer. */
  summary?: string;
  /** The turn's last answer. Old Claude Code sends none. */
  result?: string;
  failureReason?: string;
}

/** Asks a teammate to exit. */
export interface ShutdownRequest {
  type: 'shutdown_request';
  requestId: string;
  from?: string;
  reason?: string;
  timestamp?: string;
}

/** A teammate agrees to exit. An idle notice may still follow. */
export interface ShutdownApproved {
  type: 'shutdown_approved';
  requestId: string;
  from?: string;
  timestamp?: string;
  paneId?: string;
  backendType?: string;
}

/** A teammate declines to exit. */
export interface ShutdownRejected {
  type: 'shutdown_rejected';
  requestId: string;
  from?: string;
  reason?: string;
  timestamp?: string;
}

/** Either answer to a shutdown request, as some other tools write it. It has `requestId` or `request_id`. */
export interface ShutdownResponse {
  type: 'shutdown_response';
  requestId?: string;
  request_id?: string;
  approve: boolean;
  reason?: string;
  content?: string;
}

/** A teammate in plan mode asks the lead to approve its plan. */
export interface PlanApprovalRequest {
  type: 'plan_approval_request';
  requestId: string;
  from?: string;
  timestamp?: string;
  planFilePath?: string;
  planContent: string;
}

/** The lead's answer to a plan. */
export interface PlanApprovalResponse {
  type: 'plan_approval_response';
  requestId: string;
  approved: boolean;
  feedback?: string;
  /** The mode in which the teammate goes on. */
  permissionMode?: string;
  timestamp?: string;
}

/** A teammate asks the lead whether it may call a tool. */
export interface PermissionRequest {
  type: 'permission_request';
  request_id: string;
  /** The teammate's name. */
  agent_id?: string;
  tool_name: string;
  tool_use_id?: string;
  description?: string;
  input: Record<string, unknown>;
  permission_suggestions?: unknown[];
}

/** The lead allows a tool call. */
export interface PermissionAllowed {
  type: 'permission_response';
  request_id: string;
  subtype: 'success';
  response?: { updated_input?: Record<string, unknown>; permission_updates?: unknown[] };
}

/** The lead denies a tool call. */
export interface PermissionDenied {
  type: 'permission_response';
  request_id: string;
  subtype: 'error';
  error: string;
}

/** The lead's answer to a permission request, told apart by `subtype`. */
export type PermissionResponse = PermissionAllowed | PermissionDenied;

/** Asks a teammate to change its permission mode. Only old Claude Code obeys. */
export interface ModeSetRequest {
  type: 'mode_set_request';
  mode: string;
  from?: string;
}

/** Text in a wrapper. The SDK uses it for a string that would otherwise read as a structured message. */
export interface WrappedMessage {
  type: 'message';
  content: string;
  summary?: string;
}

/** Text for everyone, in a wrapper, as some other tools write it. */
export interface WrappedBroadcast {
  type: 'broadcast';
  content: string;
  summary?: string;
}

/** A task is done. */
export interface TaskCompletedMessage {
  type: 'task_completed';
  taskId: string;
  from?: string;
  taskSubject?: string;
  timestamp?: string;
}

/** A teammate's process has ended. It comes from `system`. */
export interface TeammateTerminated {
  type: 'teammate_terminated';
  message: string;
}

/** A sandboxed teammate asks for access. Its other fields are not known, and are kept. */
export interface SandboxPermissionRequest {
  type: 'sandbox_permission_request';
  requestId: string;
}

/** The answer to a sandbox request. Its other fields are not known, and are kept. */
export interface SandboxPermissionResponse {
  type: 'sandbox_permission_response';
  requestId: string;
}

/** Every message that travels as JSON inside `text`. Fields keep their names on the wire. The union can grow. */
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
  type: 'text';
  text: string;
}

/** JSON with a `type` that is new, or with a known one and a broken body. */
export interface UnknownPayload {
  type: 'unknown';
  /** The whole object, as it was written. */
  value: object;
}

/** What a message's `text` means. A `switch` on `type` exhausts it. */
export type Payload = StructuredMessage | TextPayload | UnknownPayload;

/** The payload of one `type`, such as `PayloadOf<'shutdown_request'>`. */
export type PayloadOf<Type extends Payload['type']> = Extract<Payload, { type: Type }>;
