// A field is required here only if the message means nothing without it. Claude Code writes most of the others too.

/** Sent whenever a task's owner changes, also to oneself. The task's file is the truth; this is only a nudge. */
export interface TaskAssignment {
  /** Tells the payloads apart. */
  type: 'task_assignment';
  /** The task's id. */
  taskId: string;
  /** The task's title. */
  subject: string;
  /** What is to be done. */
  description?: string;
  /** Who changed the owner. */
  assignedBy?: string;
  /** ISO 8601, by the sender's clock. */
  timestamp?: string;
}

/** A teammate has ended a turn. It is routine, not an error. */
export interface IdleNotification {
  /** Tells the payloads apart. */
  type: 'idle_notification';
  /** Who the sender says it is. */
  from: string;
  /** ISO 8601, by the sender's clock. */
  timestamp?: string;
  /** `available`, `interrupted` or `failed`, so far. */
  idleReason?: string;
  /** `[to bob] …`, after a message to a peer. */
  summary?: string;
  /** The turn's last answer. Old Claude Code sends none. */
  result?: string;
  /** What went wrong, if the turn failed. */
  failureReason?: string;
}

/** Asks a teammate to exit. */
export interface ShutdownRequest {
  /** Tells the payloads apart. */
  type: 'shutdown_request';
  /** Ties a request to its answer. */
  requestId: string;
  /** Who the sender says it is. */
  from?: string;
  /** Why, in the sender's words. */
  reason?: string;
  /** ISO 8601, by the sender's clock. */
  timestamp?: string;
}

/** A teammate agrees to exit. An idle notice may still follow. */
export interface ShutdownApproved {
  /** Tells the payloads apart. */
  type: 'shutdown_approved';
  /** Ties a request to its answer. */
  requestId: string;
  /** Who the sender says it is. */
  from?: string;
  /** ISO 8601, by the sender's clock. */
  timestamp?: string;
  /** The terminal pane in which the teammate runs. */
  paneId?: string;
  /** How Claude Code runs the teammate. */
  backendType?: string;
}

/** A teammate declines to exit. */
export interface ShutdownRejected {
  /** Tells the payloads apart. */
  type: 'shutdown_rejected';
  /** Ties a request to its answer. */
  requestId: string;
  /** Who the sender says it is. */
  from?: string;
  /** Why, in the sender's words. */
  reason?: string;
  /** ISO 8601, by the sender's clock. */
  timestamp?: string;
}

/** Either answer to a shutdown request, as some other tools write it. It has `requestId` or `request_id`. */
export interface ShutdownResponse {
  /** Tells the payloads apart. */
  type: 'shutdown_response';
  /** Ties a request to its answer. */
  requestId?: string;
  /** Ties a request to its answer. */
  request_id?: string;
  /** Whether the teammate agrees to exit. */
  approve: boolean;
  /** Why, in the sender's words. */
  reason?: string;
  /** The reason, under another name. */
  content?: string;
}

/** A teammate in plan mode asks the lead to approve its plan. */
export interface PlanApprovalRequest {
  /** Tells the payloads apart. */
  type: 'plan_approval_request';
  /** Ties a request to its answer. */
  requestId: string;
  /** Who the sender says it is. */
  from?: string;
  /** ISO 8601, by the sender's clock. */
  timestamp?: string;
  /** Where the teammate has saved the plan. */
  planFilePath?: string;
  /** The plan, as Markdown. */
  planContent: string;
}

/** The lead's answer to a plan. */
export interface PlanApprovalResponse {
  /** Tells the payloads apart. */
  type: 'plan_approval_response';
  /** Ties a request to its answer. */
  requestId: string;
  /** Whether the teammate may go ahead. */
  approved: boolean;
  /** Why not. The teammate's model sees it. */
  feedback?: string;
  /** The mode in which the teammate goes on. */
  permissionMode?: string;
  /** ISO 8601, by the sender's clock. */
  timestamp?: string;
}

/** A teammate asks the lead whether it may call a tool. */
export interface PermissionRequest {
  /** Tells the payloads apart. */
  type: 'permission_request';
  /** Ties a request to its answer. */
  request_id: string;
  /** The teammate's name. */
  agent_id?: string;
  /** Such as `Bash`. */
  tool_name: string;
  /** The call's id in the teammate's conversation. */
  tool_use_id?: string;
  /** What the call is for. */
  description?: string;
  /** The tool's arguments. */
  input: Record<string, unknown>;
  /** Rules that would allow such calls from now on. */
  permission_suggestions?: unknown[];
}

/** The lead allows a tool call. */
export interface PermissionAllowed {
  /** Tells the payloads apart. */
  type: 'permission_response';
  /** Ties a request to its answer. */
  request_id: string;
  /** Tells a yes from a no. */
  subtype: 'success';
  /** How the call goes ahead. */
  response?: {
    /** The arguments that the tool gets. */
    updated_input?: Record<string, unknown>;
    /** Rules to add for later calls. */
    permission_updates?: unknown[];
  };
}

/** The lead denies a tool call. */
export interface PermissionDenied {
  /** Tells the payloads apart. */
  type: 'permission_response';
  /** Ties a request to its answer. */
  request_id: string;
  /** Tells a yes from a no. */
  subtype: 'error';
  /** Why not. The teammate's model sees it. */
  error: string;
}

/** The lead's answer to a permission request, told apart by `subtype`. */
export type PermissionResponse = PermissionAllowed | PermissionDenied;

/** Asks a teammate to change its permission mode. Only old Claude Code obeys. */
export interface ModeSetRequest {
  /** Tells the payloads apart. */
  type: 'mode_set_request';
  /** The permission mode, such as `acceptEdits`. */
  mode: string;
  /** Who the sender says it is. */
  from?: string;
}

/** Text in a wrapper. The SDK uses it for a string that would otherwise read as a structured message. */
export interface WrappedMessage {
  /** Tells the payloads apart. */
  type: 'message';
  /** What the sender wrote. */
  content: string;
  /** A short preview. */
  summary?: string;
}

/** Text for everyone, in a wrapper, as some other tools write it. */
export interface WrappedBroadcast {
  /** Tells the payloads apart. */
  type: 'broadcast';
  /** What the sender wrote. */
  content: string;
  /** A short preview. */
  summary?: string;
}

/** A task is done. */
export interface TaskCompletedMessage {
  /** Tells the payloads apart. */
  type: 'task_completed';
  /** The task's id. */
  taskId: string;
  /** Who the sender says it is. */
  from?: string;
  /** The task's title. */
  taskSubject?: string;
  /** ISO 8601, by the sender's clock. */
  timestamp?: string;
}

/** A teammate's process has ended. It comes from `system`. */
export interface TeammateTerminated {
  /** Tells the payloads apart. */
  type: 'teammate_terminated';
  /** Says who ended. */
  message: string;
}

/** A sandboxed teammate asks for access. Its other fields are not known, and are kept. */
export interface SandboxPermissionRequest {
  /** Tells the payloads apart. */
  type: 'sandbox_permission_request';
  /** Ties a request to its answer. */
  requestId: string;
}

/** The answer to a sandbox request. Its other fields are not known, and are kept. */
export interface SandboxPermissionResponse {
  /** Tells the payloads apart. */
  type: 'sandbox_permission_response';
  /** Ties a request to its answer. */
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
  /** Tells the payloads apart. */
  type: 'text';
  /** The text as it stands in the file. */
  text: string;
}

/** JSON with a `type` that is new, or with a known one and a broken body. */
export interface UnknownPayload {
  /** Tells the payloads apart. */
  type: 'unknown';
  /** The whole object, as it was written. */
  value: object;
}

/** What a message's `text` means. A `switch` on `type` exhausts it. */
export type Payload = StructuredMessage | TextPayload | UnknownPayload;

/** The payload of one `type`, such as `PayloadOf<'shutdown_request'>`. */
export type PayloadOf<Type extends Payload['type']> = Extract<Payload, Record<'type', Type>>;
