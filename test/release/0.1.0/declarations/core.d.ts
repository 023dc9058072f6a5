import { z } from "zod";
type TeamsErrorCode = "TEAM_NOT_FOUND" | "TEAM_EXISTS" | "TEAM_ACTIVE" | "AMBIGUOUS_TEAM" | "MEMBER_NOT_FOUND" | "MEMBER_EXISTS" | "INVALID_NAME" | "INVALID_INPUT" | "TASK_NOT_FOUND" | "TASK_BLOCKED" | "TASK_TAKEN" | "TASK_CYCLE" | "CLAIM_LOST" | "LOCK_TIMEOUT" | "MESSAGE_LOST" | "CORRUPT_FILE" | "TOO_LARGE" | "TIMEOUT" | "CLOSED" | "SPAWN_FAILED" | "IO_ERROR";
interface FilePosition {
    line: number;
    column: number;
    offset: number;
}
interface TeamsErrorDetails {
    cause?: unknown;
    path?: string;
    position?: FilePosition;
}
declare class TeamsError extends Error {
    readonly name = "TeamsError";
    readonly code: TeamsErrorCode;
    readonly path?: string;
    readonly position?: FilePosition;
    constructor(code: TeamsErrorCode, message: string, { cause, path, position }?: TeamsErrorDetails);
}
declare function isTeamsError<Code extends TeamsErrorCode = TeamsErrorCode>(error: unknown, ...codes: Code[]): error is TeamsError & Record<"code", Code>;
type TeamsWarningCode = "INVALID_ENTRY" | "INVALID_TASK" | "INVALID_MEMBER" | "FILE_REPAIRED" | "FILE_SKIPPED" | "STALE_LOCK" | "SPLIT_TEAM" | "MESSAGE_LOST" | "DUPLICATE_ID" | "LEAD_NOT_LISTENING" | "ARCHIVE_SKIPPED" | "BACKGROUND_ERROR";
declare class TeamsWarning extends Error {
    readonly name = "TeamsWarning";
    readonly code: TeamsWarningCode;
    readonly path?: string;
    constructor(code: TeamsWarningCode, message: string, { cause, path }?: TeamsErrorDetails);
}
interface TaskAssignment {
    type: "task_assignment";
    taskId: string;
    subject: string;
    description?: string;
    assignedBy?: string;
    timestamp?: string;
}
interface IdleNotification {
    type: "idle_notification";
    from: string;
    timestamp?: string;
    idleReason?: string;
    summary?: string;
    result?: string;
    failureReason?: string;
}
interface ShutdownRequest {
    type: "shutdown_request";
    requestId: string;
    from?: string;
    reason?: string;
    timestamp?: string;
}
interface ShutdownApproved {
    type: "shutdown_approved";
    requestId: string;
    from?: string;
    timestamp?: string;
    paneId?: string;
    backendType?: string;
}
interface ShutdownRejected {
    type: "shutdown_rejected";
    requestId: string;
    from?: string;
    reason?: string;
    timestamp?: string;
}
interface ShutdownResponse {
    type: "shutdown_response";
    requestId?: string;
    request_id?: string;
    approve: boolean;
    reason?: string;
    content?: string;
}
interface PlanApprovalRequest {
    type: "plan_approval_request";
    requestId: string;
    from?: string;
    timestamp?: string;
    planFilePath?: string;
    planContent: string;
}
interface PlanApprovalResponse {
    type: "plan_approval_response";
    requestId: string;
    approved: boolean;
    feedback?: string;
    permissionMode?: string;
    timestamp?: string;
}
interface PermissionRequest {
    type: "permission_request";
    request_id: string;
    agent_id?: string;
    tool_name: string;
    tool_use_id?: string;
    description?: string;
    input: Record<string, unknown>;
    permission_suggestions?: unknown[];
}
interface PermissionAllowed {
    type: "permission_response";
    request_id: string;
    subtype: "success";
    response?: {
        updated_input?: Record<string, unknown>;
        permission_updates?: unknown[];
    };
}
interface PermissionDenied {
    type: "permission_response";
    request_id: string;
    subtype: "error";
    error: string;
}
type PermissionResponse = PermissionAllowed | PermissionDenied;
interface ModeSetRequest {
    type: "mode_set_request";
    mode: string;
    from?: string;
}
interface WrappedMessage {
    type: "message";
    content: string;
    summary?: string;
}
interface WrappedBroadcast {
    type: "broadcast";
    content: string;
    summary?: string;
}
interface TaskCompletedMessage {
    type: "task_completed";
    taskId: string;
    from?: string;
    taskSubject?: string;
    timestamp?: string;
}
interface TeammateTerminated {
    type: "teammate_terminated";
    message: string;
}
interface SandboxPermissionRequest {
    type: "sandbox_permission_request";
    requestId: string;
}
interface SandboxPermissionResponse {
    type: "sandbox_permission_response";
    requestId: string;
}
type StructuredMessage = TaskAssignment | IdleNotification | ShutdownRequest | ShutdownApproved | ShutdownRejected | ShutdownResponse | PlanApprovalRequest | PlanApprovalResponse | PermissionRequest | PermissionResponse | ModeSetRequest | WrappedMessage | WrappedBroadcast | TaskCompletedMessage | TeammateTerminated | SandboxPermissionRequest | SandboxPermissionResponse;
interface TextPayload {
    type: "text";
    text: string;
}
interface UnknownPayload {
    type: "unknown";
    value: object;
}
type Payload = StructuredMessage | TextPayload | UnknownPayload;
type PayloadOf<Type extends Payload["type"]> = Extract<Payload, Record<"type", Type>>;
interface Member {
    name: string;
    agentId: string;
    agentType?: string;
    color?: string;
    model?: string;
    prompt?: string;
    mode?: string;
    planModeRequired?: boolean;
    joinedAt?: number;
    tmuxPaneId?: string;
    cwd?: string;
    subscriptions?: unknown[];
    backendType?: string;
    isActive?: boolean;
    [field: string]: unknown;
}
interface ProcessIdentity {
    pid: number;
    pidSpace?: string;
    procStart?: string;
    claimedAt?: number;
}
interface TeamConfig {
    name: string;
    description?: string;
    createdAt?: number;
    leadAgentId?: string;
    leadSessionId?: string;
    leadProcess?: ProcessIdentity;
    members: Member[];
    [field: string]: unknown;
}
declare const memberSchema: z.ZodType<Member>;
declare const teamConfigSchema: z.ZodType<TeamConfig>;
interface Envelope {
    from: string;
    text: string;
    summary?: string;
    timestamp: string;
    color?: string;
    msgV?: number;
    msg_id?: string;
    messageId?: string;
    type?: string;
    read?: boolean;
}
declare const envelopeSchema: z.ZodType<Envelope>;
interface InboxMessage<P extends Payload = Payload> {
    id: string;
    from: string;
    text: string;
    body: string;
    timestamp: string;
    read: boolean;
    summary?: string;
    color?: string;
    payload: P;
    raw: Record<string, unknown>;
}
interface Lease {
    owner: string;
    expiresAt: number;
    durationMs: number;
}
interface TaskFailure {
    error: string;
    at: string;
    by?: string;
}
interface TaskState {
    lease?: Lease;
    attempts: number;
    maxAttempts: number;
    failed: boolean;
    failure?: TaskFailure;
    result?: unknown;
}
type TaskStatus = "pending" | "in_progress" | "completed";
interface TaskFile {
    id: string;
    subject: string;
    description: string;
    activeForm?: string;
    status: TaskStatus;
    blocks: string[];
    blockedBy: string[];
    owner?: string;
    metadata?: Record<string, unknown>;
}
interface Task extends TaskFile, TaskState {
}
declare const taskSchema: z.ZodType<TaskFile>;
interface WaitOptions {
    signal?: AbortSignal | undefined;
    timeoutMs?: number | undefined;
}
interface Limits {
    messageBytes: number;
    fileBytes: number;
    depth: number;
}
type Liveness = "alive" | "dead" | "unknown";
interface TeamSummary {
    name: string;
    config?: TeamConfig;
    inboxes: string[];
    lead: Liveness;
}
interface TeamQuery extends WaitOptions {
    cwd?: string | undefined;
    sessionId?: string | undefined;
}
interface TeamStoreOptions {
    root?: string | undefined;
    fsync?: boolean | undefined;
    lockTimeoutMs?: number | undefined;
    limits?: Partial<Limits> | undefined;
    onWarning?: ((warning: TeamsWarning) => void) | undefined;
}
type NewMember = Partial<Member> & Pick<Member, "name">;
type MemberPatch = {
    [Field in keyof Member]?: Member[Field] | null;
};
declare class TeamStore {
    #private;
    readonly root: string;
    constructor(options?: TeamStoreOptions);
    create(team: string, options?: WaitOptions & {
        description?: string;
    }): Promise<TeamConfig>;
    get(team: string, options?: WaitOptions): Promise<TeamConfig>;
    list(options?: WaitOptions): Promise<TeamSummary[]>;
    find(query?: TeamQuery): Promise<TeamSummary | undefined>;
    taskLists(): Promise<string[]>;
    addMember(team: string, member: NewMember, options?: WaitOptions): Promise<Member>;
    updateMember(team: string, name: string, patch: MemberPatch, options?: WaitOptions): Promise<Member>;
    removeMember(team: string, name: string, options?: WaitOptions): Promise<void>;
    delete(team: string, options?: WaitOptions & {
        force?: boolean;
    }): Promise<void>;
}
export { taskSchema as $, type TaskFile as A, type TaskState as B, type TeamQuery as C, type TeamStoreOptions as D, type Envelope as E, type FilePosition as F, type TeamSummary as G, type TeammateTerminated as H, type IdleNotification as I, type TeamsErrorCode as J, type TeamsErrorDetails as K, type Lease as L, type ModeSetRequest as M, type NewMember as N, TeamsWarning as O, type PlanApprovalRequest as P, type TeamsWarningCode as Q, type TextPayload as R, type ShutdownRequest as S, type TaskAssignment as T, type UnknownPayload as U, type WrappedBroadcast as V, type WaitOptions as W, type WrappedMessage as X, envelopeSchema as Y, isTeamsError as Z, memberSchema as _, type TaskCompletedMessage as a, teamConfigSchema as a0, type ShutdownApproved as b, type ShutdownRejected as c, type PlanApprovalResponse as d, type PermissionRequest as e, type PermissionAllowed as f, type PermissionDenied as g, type StructuredMessage as h, type Payload as i, type InboxMessage as j, type PayloadOf as k, TeamsError as l, TeamStore as m, type Task as n, type TaskStatus as o, type Member as p, type TeamConfig as q, type Limits as r, type Liveness as s, type MemberPatch as t, type PermissionResponse as u, type ProcessIdentity as v, type SandboxPermissionRequest as w, type SandboxPermissionResponse as x, type ShutdownResponse as y, type TaskFailure as z };
