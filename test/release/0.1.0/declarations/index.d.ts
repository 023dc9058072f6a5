import { T as TaskAssignment, a as TaskCompletedMessage, I as IdleNotification, S as ShutdownRequest, b as ShutdownApproved, c as ShutdownRejected, P as PlanApprovalRequest, d as PlanApprovalResponse, e as PermissionRequest, f as PermissionAllowed, g as PermissionDenied, M as ModeSetRequest, h as StructuredMessage, i as Payload, W as WaitOptions, j as InboxMessage, k as PayloadOf, l as TeamsError, m as TeamStore, n as Task, o as TaskStatus, p as Member, q as TeamConfig } from "./core.js";
export { E as Envelope, F as FilePosition, L as Lease, r as Limits, s as Liveness, t as MemberPatch, N as NewMember, u as PermissionResponse, v as ProcessIdentity, w as SandboxPermissionRequest, x as SandboxPermissionResponse, y as ShutdownResponse, z as TaskFailure, A as TaskFile, B as TaskState, C as TeamQuery, D as TeamStoreOptions, G as TeamSummary, H as TeammateTerminated, J as TeamsErrorCode, K as TeamsErrorDetails, O as TeamsWarning, Q as TeamsWarningCode, R as TextPayload, U as UnknownPayload, V as WrappedBroadcast, X as WrappedMessage, Y as envelopeSchema, Z as isTeamsError, _ as memberSchema, $ as taskSchema, a0 as teamConfigSchema } from "./core.js";
import { z } from "zod";
import { EventEmitter } from "eventemitter3";
import { G as Gates } from "./gates.js";
export { a as Gate, b as GateBlock, H as HookContext, T as TaskCompletedPayload, d as TaskCreatedPayload, e as TaskHookPayload, f as TeammateIdlePayload } from "./gates.js";
declare const build: {
    taskAssignment(fields: {
        taskId: string;
        subject: string;
        description?: string;
        assignedBy: string;
    }): TaskAssignment;
    taskCompleted(fields: {
        taskId: string;
        from: string;
        taskSubject?: string;
    }): TaskCompletedMessage;
    idleNotification(fields: Omit<IdleNotification, "type" | "timestamp">): IdleNotification;
    shutdownRequest({ from, to, reason }: {
        from: string;
        to: string;
        reason?: string;
    }): ShutdownRequest;
    shutdownApproved(fields: {
        requestId: string;
        from: string;
        paneId?: string;
        backendType?: string;
    }): ShutdownApproved;
    shutdownRejected(fields: {
        requestId: string;
        from: string;
        reason: string;
    }): ShutdownRejected;
    planApprovalRequest(fields: {
        from: string;
        team: string;
        planContent: string;
        planFilePath?: string;
    }): PlanApprovalRequest;
    planApprovalResponse(fields: Omit<PlanApprovalResponse, "type" | "timestamp">): PlanApprovalResponse;
    permissionRequest(fields: {
        from: string;
        toolName: string;
        input?: Record<string, unknown>;
        description?: string;
        toolUseId?: string;
    }): PermissionRequest;
    permissionAllowed({ requestId, input }: {
        requestId: string;
        input: Record<string, unknown>;
    }): PermissionAllowed;
    permissionDenied({ requestId, reason }: {
        requestId: string;
        reason: string;
    }): PermissionDenied;
    modeSetRequest({ mode, from }: {
        mode: string;
        from: string;
    }): ModeSetRequest;
};
declare const structuredMessageSchema: z.ZodType<StructuredMessage>;
declare function toSlug(name: string): string;
declare function toFileName(name: string): string;
declare function parseMessage(text: string): Payload;
interface Witness {
    id: string;
    timestamp: string;
}
interface Receipt {
    id: string;
    to: string;
    team: string;
    timestamp: string;
    witnesses: Witness[];
}
interface MessageFilter<Type extends Payload["type"] = Payload["type"]> extends WaitOptions {
    type?: Type | readonly Type[] | undefined;
    from?: string | undefined;
    requestId?: string | undefined;
    where?: ((message: InboxMessage<PayloadOf<Type>>) => boolean) | undefined;
}
interface ReadOptions<Type extends Payload["type"] = Payload["type"]> extends MessageFilter<Type> {
    unread?: boolean | undefined;
    last?: number | undefined;
    archived?: boolean | undefined;
}
interface BroadcastResult {
    sent: Receipt[];
    failed: {
        to: string;
        error: TeamsError;
    }[];
}
interface LostEvent {
    receipt: Receipt;
    message: InboxMessage;
    resent: boolean;
}
type MessageStatus = "unread" | "read" | "gone" | "lost";
interface InboxClientOptions {
    store: TeamStore;
    team: string;
    name: string;
    resendLost?: boolean | undefined;
    minWriteIntervalMs?: number | undefined;
}
interface SendOptions extends WaitOptions {
    summary?: string | undefined;
    id?: string | undefined;
}
declare class InboxClient {
    #private;
    readonly team: string;
    readonly name: string;
    constructor(options: InboxClientOptions);
    send(to: string, message: string | Payload, options?: SendOptions): Promise<Receipt>;
    broadcast(message: string | Payload, options?: SendOptions): Promise<BroadcastResult>;
    status(receipt: Receipt, options?: WaitOptions): Promise<MessageStatus>;
    read<Type extends Payload["type"] = Payload["type"]>(options?: ReadOptions<Type>): Promise<InboxMessage<PayloadOf<Type>>[]>;
    ack(messages: string | {
        id: string;
    } | readonly (string | {
        id: string;
    })[], options?: WaitOptions): Promise<void>;
    messages(options?: WaitOptions): AsyncGenerator<InboxMessage, void, undefined>;
    waitFor<Type extends Payload["type"] = Payload["type"]>(filter?: MessageFilter<Type>, options?: WaitOptions): Promise<InboxMessage<PayloadOf<Type>>>;
    archive(options?: WaitOptions): Promise<number>;
    on(event: "lost", listener: (event: LostEvent) => void): this;
    once(event: "lost", listener: (event: LostEvent) => void): this;
    off(event: "lost", listener: (event: LostEvent) => void): this;
    close(): Promise<void>;
    [Symbol.asyncDispose](): Promise<void>;
}
interface NewTask {
    subject: string;
    description?: string | undefined;
    activeForm?: string | undefined;
    blockedBy?: readonly string[] | undefined;
    blocks?: readonly string[] | undefined;
    metadata?: Record<string, unknown> | undefined;
    maxAttempts?: number | undefined;
}
interface TaskPatch {
    subject?: string | undefined;
    description?: string | undefined;
    activeForm?: string | null | undefined;
    status?: TaskStatus | undefined;
    owner?: string | null | undefined;
    metadata?: Record<string, unknown> | undefined;
    maxAttempts?: number | undefined;
    addBlockedBy?: readonly string[] | undefined;
    removeBlockedBy?: readonly string[] | undefined;
    addBlocks?: readonly string[] | undefined;
    removeBlocks?: readonly string[] | undefined;
}
interface TaskFilter extends WaitOptions {
    status?: TaskStatus | undefined;
    owner?: string | undefined;
    internal?: boolean | undefined;
}
interface ClaimOptions extends WaitOptions {
    leaseMs?: number | undefined;
}
interface ClaimNextOptions extends ClaimOptions {
    filter?: ((task: Task) => boolean) | undefined;
}
interface OwnerOptions extends WaitOptions {
    owner?: string | undefined;
}
interface TaskOutcome {
    id: string;
    outcome: "completed" | "failed" | "blocked" | "removed";
    task?: Task;
}
interface TaskQueueOptions {
    store: TeamStore;
    team: string;
}
declare class TaskQueue {
    #private;
    readonly team: string;
    constructor(options: TaskQueueOptions);
    create(task: NewTask, options?: WaitOptions): Promise<Task>;
    createMany<Key extends string>(tasks: readonly (NewTask & {
        key: Key;
    })[], options?: WaitOptions): Promise<Record<Key, Task>>;
    get(id: string, options?: WaitOptions): Promise<Task>;
    list(filter?: TaskFilter): Promise<Task[]>;
    ready(options?: WaitOptions): Promise<Task[]>;
    update(id: string, patch: TaskPatch, options?: WaitOptions): Promise<Task>;
    assign(id: string, owner: string, options?: WaitOptions & {
        by?: string;
    }): Promise<Task>;
    claim(id: string, owner: string, options?: ClaimOptions): Promise<Task>;
    claimNext(owner: string, options?: ClaimNextOptions): Promise<Task | undefined>;
    complete(id: string, options?: OwnerOptions & {
        result?: unknown;
    }): Promise<Task>;
    fail(id: string, options: OwnerOptions & {
        error: unknown;
    }): Promise<Task>;
    renew(id: string, options?: OwnerOptions & ClaimOptions): Promise<Task>;
    release(id: string, options?: OwnerOptions): Promise<Task>;
    retry(id: string, options?: WaitOptions): Promise<Task>;
    delete(id: string, options?: WaitOptions): Promise<void>;
    waitFor(id: string, options?: WaitOptions): Promise<TaskOutcome>;
    waitForAll(ids: readonly string[], options?: WaitOptions): Promise<TaskOutcome[]>;
    close(): Promise<void>;
    [Symbol.asyncDispose](): Promise<void>;
}
interface MessageChange<Type extends string = "message" | "message:read" | "message:removed"> {
    type: Type;
    team: string;
    to: string;
    message: InboxMessage;
}
interface TaskChange<Type extends string = "task:created" | "task:completed" | "task:removed"> {
    type: Type;
    team: string;
    task: Task;
}
interface TaskUpdate extends TaskChange<"task:updated"> {
    previous: Task;
}
interface MemberChange<Type extends string = "member:joined" | "member:left"> {
    type: Type;
    team: string;
    member: Member;
}
interface MemberUpdate extends MemberChange<"member:updated"> {
    previous: Member;
}
interface TeamChange<Type extends string = "team:created" | "team:deleted"> {
    type: Type;
    team: string;
    config: TeamConfig;
}
interface WatchFailure {
    type: "error";
    error: TeamsError;
}
type TeamEvent = MessageChange<"message"> | MessageChange<"message:read"> | MessageChange<"message:removed"> | TaskChange<"task:created"> | TaskUpdate | TaskChange<"task:completed"> | TaskChange<"task:removed"> | MemberChange<"member:joined"> | MemberUpdate | MemberChange<"member:left"> | TeamChange<"team:created"> | TeamChange<"team:deleted"> | WatchFailure;
type TeamWatcherEvents = {
    [Event in TeamEvent as Event["type"]]: [
        Event extends WatchFailure ? TeamsError : Event
    ];
};
interface TeamWatcherOptions {
    store: TeamStore;
    team?: string | undefined;
    pollMs?: number | undefined;
}
declare class TeamWatcher extends EventEmitter<TeamWatcherEvents> {
    #private;
    constructor(options: TeamWatcherOptions);
    start(options?: WaitOptions): Promise<void>;
    flush(options?: WaitOptions): Promise<void>;
    close(): Promise<void>;
    [Symbol.asyncDispose](): Promise<void>;
    [Symbol.asyncIterator](): AsyncIterableIterator<TeamEvent>;
}
type PermissionMode = "default" | "acceptEdits" | "plan" | "dontAsk" | "bypassPermissions" | (string & {});
interface ClaudeOptions {
    name: string;
    cwd?: string;
    model?: string;
    permissionMode?: PermissionMode;
    planModeRequired?: boolean;
    color?: string;
    agentType?: string;
    executable?: string;
    args?: string[];
    env?: Record<string, string | undefined>;
}
interface LaunchOptions extends ClaudeOptions {
    store: TeamStore;
    team: string;
}
interface LaunchCommand {
    command: string;
    args: string[];
    env: Record<string, string>;
    cwd: string;
}
declare function launchCommand(options: LaunchOptions): LaunchCommand;
interface Verdict {
    approved: boolean;
    reason?: string;
    updatedInput?: Record<string, unknown>;
    permissionMode?: PermissionMode;
}
type Decision = boolean | Verdict;
interface RequestContext {
    from: string;
    signal: AbortSignal;
}
type RequestHandler<Request> = (request: Request, context: RequestContext) => Decision | Promise<Decision>;
interface ToolCall {
    toolName: string;
    input?: Record<string, unknown>;
    description?: string;
}
interface MessageContext {
    reply: (message: string | Payload, options?: {
        summary?: string;
    }) => Promise<Receipt>;
    signal: AbortSignal;
}
type MessageHandler = (message: InboxMessage, context: MessageContext) => unknown;
interface TeamLeadOptions {
    store: TeamStore;
    team: string;
    description?: string;
    permissionMode?: PermissionMode;
    onMessage?: MessageHandler;
    onPermission?: RequestHandler<PermissionRequest>;
    onPlan?: RequestHandler<PlanApprovalRequest>;
    retryDelayMs?: number;
    takeOver?: boolean;
}
interface SpawnOptions extends ClaudeOptions, WaitOptions {
    prompt?: string;
}
interface SpawnedTeammate {
    name: string;
    pid: number;
    attach: string;
}
interface ShutdownOutcome {
    approved: boolean;
    reason?: string;
}
declare class TeamLead implements AsyncDisposable {
    #private;
    readonly team: string;
    readonly inbox: InboxClient;
    readonly tasks: TaskQueue;
    readonly closed: Promise<void>;
    constructor(options: TeamLeadOptions);
    start(): Promise<void>;
    spawn(options: SpawnOptions): Promise<SpawnedTeammate>;
    ask(name: string, question: string, options?: WaitOptions): Promise<string>;
    waitForIdle(names?: string | string[], options?: WaitOptions): Promise<void>;
    interrupt(name: string, reason: string): Promise<void>;
    requestShutdown(name: string, options?: WaitOptions & {
        reason?: string;
    }): Promise<ShutdownOutcome>;
    close(): Promise<void>;
    [Symbol.asyncDispose](): Promise<void>;
}
interface TaskContext {
    signal: AbortSignal;
}
interface TeammateOptions {
    store: TeamStore;
    team?: string;
    name: string;
    agentType?: string;
    color?: string;
    claim?: (task: Task) => boolean;
    onTask?: (task: Task, context: TaskContext) => unknown;
    onMessage?: MessageHandler;
    onShutdown?: RequestHandler<ShutdownRequest>;
    concurrency?: number;
    leaseMs?: number;
    retryDelayMs?: number;
    idleNotices?: boolean;
    gates?: Gates;
}
declare class Teammate implements AsyncDisposable {
    #private;
    readonly name: string;
    readonly team: string;
    readonly inbox: InboxClient;
    readonly tasks: TaskQueue;
    readonly closed: Promise<void>;
    constructor(options: TeammateOptions);
    start(): Promise<void>;
    run(options?: Pick<WaitOptions, "signal">): Promise<void>;
    requestPlanApproval(plan: string, options?: WaitOptions): Promise<Verdict>;
    requestPermission(call: ToolCall, options?: WaitOptions): Promise<Verdict>;
    close(): Promise<void>;
    [Symbol.asyncDispose](): Promise<void>;
}
type FindingCode = "DAMAGED_FILE" | "UNREADABLE_FILE" | "WRONG_ENCODING" | "INVALID_ENTRY" | "INVALID_TASK" | "INVALID_MEMBER" | "STALE_LOCK" | "FILE_AT_LOCK" | "ORPHAN_INBOX" | "SHARED_INBOX" | "OVERSIZED_INBOX" | "DUPLICATE_MESSAGE" | "SPLIT_TEAM" | "DEAD_LEAD" | "LEAD_NOT_LISTENING" | "BROKEN_EDGE" | "TASK_CYCLE" | "UNKNOWN_TYPE" | "UNKNOWN_VERSION" | "UNKNOWN_FIELD" | "LEFTOVER" | "NOT_CHECKED";
interface Finding {
    code: FindingCode;
    severity: "fault" | "note";
    path: string;
    problem: string;
    cure: string;
    command?: string;
}
interface DoctorOptions extends WaitOptions {
    store: TeamStore;
    team?: string | undefined;
}
declare function doctor(options: DoctorOptions): Promise<Finding[]>;
export { type BroadcastResult, type ClaimNextOptions, type ClaimOptions, type ClaudeOptions, type Decision, type DoctorOptions, type Finding, type FindingCode, Gates, IdleNotification, InboxClient, type InboxClientOptions, InboxMessage, type LaunchCommand, type LaunchOptions, type LostEvent, Member, type MemberChange, type MemberUpdate, type MessageChange, type MessageContext, type MessageFilter, type MessageHandler, type MessageStatus, ModeSetRequest, type NewTask, type OwnerOptions, Payload, PayloadOf, PermissionAllowed, PermissionDenied, type PermissionMode, PermissionRequest, PlanApprovalRequest, PlanApprovalResponse, type ReadOptions, type Receipt, type RequestContext, type RequestHandler, type SendOptions, ShutdownApproved, type ShutdownOutcome, ShutdownRejected, ShutdownRequest, type SpawnOptions, type SpawnedTeammate, StructuredMessage, Task, TaskAssignment, type TaskChange, TaskCompletedMessage, type TaskContext, type TaskFilter, type TaskOutcome, type TaskPatch, TaskQueue, type TaskQueueOptions, TaskStatus, type TaskUpdate, type TeamChange, TeamConfig, type TeamEvent, TeamLead, type TeamLeadOptions, TeamStore, TeamWatcher, type TeamWatcherEvents, type TeamWatcherOptions, Teammate, type TeammateOptions, TeamsError, type ToolCall, type Verdict, WaitOptions, type WatchFailure, type Witness, build, doctor, launchCommand, parseMessage, structuredMessageSchema, toFileName, toSlug };
