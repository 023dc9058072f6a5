import { i as Payload, j as InboxMessage, k as PayloadOf, o as TaskStatus, n as Task, A as TaskFile, e as PermissionRequest, P as PlanApprovalRequest, S as ShutdownRequest, u as PermissionResponse, d as PlanApprovalResponse, p as Member, m as TeamStore, O as TeamsWarning, D as TeamStoreOptions } from "../core.js";
import NodeFs from "node:fs";
import "zod";
type FileSystem = typeof NodeFs;
interface ArrivedMessage<P extends Payload = Payload> extends InboxMessage<P> {
    to: string;
}
interface FakeWaitOptions {
    timeoutMs?: number;
    signal?: AbortSignal;
}
interface ArrivalFilter<Type extends Payload["type"] = Payload["type"]> {
    to?: string;
    from?: string;
    type?: Type;
    body?: string | RegExp;
    requestId?: string;
    where?: (message: ArrivedMessage<PayloadOf<Type>>) => boolean;
}
interface TaskStateFilter {
    id?: string;
    subject?: string | RegExp;
    status?: TaskStatus;
    owner?: string;
    where?: (task: Task) => boolean;
}
interface FullAnswer {
    approved: boolean;
    reason?: string;
}
type Answer = boolean | FullAnswer;
type Reply = string | Payload;
type Scripted<Input, Output> = (input: Input) => Output | void | Promise<Output | void>;
interface TeammateScript {
    onMessage?: Scripted<InboxMessage, Reply>;
    onTask?: Scripted<TaskFile, string>;
    onShutdown?: Scripted<ShutdownRequest, Answer>;
}
interface LeadScript {
    onMessage?: Scripted<InboxMessage, Reply>;
    onPermission?: Scripted<PermissionRequest, Answer>;
    onPlan?: Scripted<PlanApprovalRequest, Answer>;
    wipeAfterMs?: number;
}
interface StandInTask {
    subject: string;
    description?: string;
    activeForm?: string;
    blockedBy?: string[];
    metadata?: Record<string, unknown>;
}
interface StandInTaskPatch {
    subject?: string;
    description?: string;
    status?: TaskStatus;
    owner?: string | null;
    addBlockedBy?: string[];
    metadata?: Record<string, unknown>;
}
interface StandIn {
    readonly name: string;
    readonly received: readonly InboxMessage[];
    send(to: string, message: string | Payload, options?: {
        summary?: string;
    }): Promise<boolean>;
    deliver(): Promise<InboxMessage[]>;
    listTasks(): Promise<TaskFile[]>;
    createTask(task: StandInTask): Promise<TaskFile>;
    updateTask(id: string, patch: StandInTaskPatch): Promise<TaskFile>;
    deleteTask(id: string): Promise<void>;
    stop(): Promise<void>;
}
interface TeammateStandIn extends StandIn {
    start(script?: TeammateScript): void;
    claimTask(): Promise<TaskFile | undefined>;
    idle(notice?: {
        result?: string;
        summary?: string;
        idleReason?: string;
    }): Promise<void>;
    requestPermission(toolName: string, input?: Record<string, unknown>, options?: FakeWaitOptions): Promise<PermissionResponse>;
    requestPlanApproval(plan: string, options?: FakeWaitOptions): Promise<PlanApprovalResponse>;
}
interface LeadStandIn extends StandIn {
    start(script?: LeadScript): void;
    spawn(name: string, options?: {
        prompt?: string;
    }): Promise<TeammateStandIn>;
    requestShutdown(name: string, options?: FakeWaitOptions & {
        reason?: string;
    }): Promise<FullAnswer>;
    wipeTasks(): Promise<boolean>;
    exit(): Promise<void>;
}
type Generation = "current" | "old";
interface FakeMember extends Partial<Member> {
    name: string;
}
interface FakeTask extends StandInTask {
    status?: TaskStatus;
    owner?: string;
}
interface FakeMessage {
    to: string;
    from?: string;
    text: string | Payload;
    summary?: string;
    read?: boolean;
}
interface FakeTeamOptions {
    team?: string;
    members?: (string | FakeMember)[];
    bots?: string[];
    tasks?: (string | FakeTask)[];
    messages?: FakeMessage[];
    generation?: Generation;
    root?: string;
    onDisk?: boolean;
    copyOf?: string;
    seed?: number;
    timeoutMs?: number;
}
type FaultTarget = {
    inbox: string;
} | {
    task: string;
} | "config" | "task-list";
interface Faults {
    skipLock(inbox: string): (message: string | Payload, options?: {
        from?: string;
    }) => void;
    tear(target: Exclude<FaultTarget, "task-list">, options?: {
        keepBytes?: number;
    }): void;
    holdLock(target: FaultTarget): () => void;
    staleLock(target: FaultTarget): void;
    failWrite(code: "ENOSPC" | "EPERM", options?: {
        target?: FaultTarget;
        times?: number;
    }): () => void;
}
interface TeamSnapshot {
    config: unknown;
    inboxes: Record<string, unknown>;
    tasks: Record<string, unknown>;
}
interface FakeTeam extends AsyncDisposable {
    readonly team: string;
    readonly root: string;
    readonly fs: FileSystem;
    readonly store: TeamStore;
    readonly warnings: readonly TeamsWarning[];
    readonly lead: LeadStandIn;
    readonly faults: Faults;
    member(name: string): TeammateStandIn;
    openStore(options?: Omit<TeamStoreOptions, "root">): TeamStore;
    messages<Type extends Payload["type"] = Payload["type"]>(filter?: ArrivalFilter<Type>): ArrivedMessage<PayloadOf<Type>>[];
    waitForMessage<Type extends Payload["type"] = Payload["type"]>(filter?: ArrivalFilter<Type> & FakeWaitOptions, options?: FakeWaitOptions & {
        count?: number;
    }): Promise<ArrivedMessage<PayloadOf<Type>>>;
    waitForTask(filter?: TaskStateFilter & FakeWaitOptions, options?: FakeWaitOptions): Promise<Task>;
    expectMessage<Type extends Payload["type"] = Payload["type"]>(filter?: ArrivalFilter<Type>): ArrivedMessage<PayloadOf<Type>>;
    expectNoMessage<Type extends Payload["type"] = Payload["type"]>(filter?: ArrivalFilter<Type>): void;
    snapshot(): TeamSnapshot;
    close(): Promise<void>;
}
declare function createFakeTeam(options?: FakeTeamOptions): Promise<FakeTeam>;
export { type Answer, type ArrivalFilter, type ArrivedMessage, type FakeMember, type FakeMessage, type FakeTask, type FakeTeam, type FakeTeamOptions, type FakeWaitOptions, type FaultTarget, type Faults, type FileSystem, type FullAnswer, type Generation, type LeadScript, type LeadStandIn, type Reply, type Scripted, type StandIn, type StandInTask, type StandInTaskPatch, type TaskStateFilter, type TeamSnapshot, type TeammateScript, type TeammateStandIn, createFakeTeam };
