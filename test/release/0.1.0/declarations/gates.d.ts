import { z } from "zod";
interface HookContext {
    session_id?: string;
    transcript_path?: string;
    cwd?: string;
    agent_type?: string;
}
interface TeammateIdlePayload extends HookContext {
    hook_event_name: "TeammateIdle";
    teammate_name: string;
    team_name: string;
}
interface TaskHookPayload extends HookContext {
    task_id: string;
    task_subject: string;
    task_description?: string;
    teammate_name?: string;
    team_name?: string;
}
interface TaskCreatedPayload extends TaskHookPayload {
    hook_event_name: "TaskCreated";
}
interface TaskCompletedPayload extends TaskHookPayload {
    hook_event_name: "TaskCompleted";
}
type HookPayload = TeammateIdlePayload | TaskCreatedPayload | TaskCompletedPayload;
interface GateBlock {
    block: string;
}
type Gate<Payload> = (payload: Payload) => GateBlock | undefined | void | Promise<GateBlock | undefined | void>;
interface Gates {
    TeammateIdle?: Gate<TeammateIdlePayload>;
    TaskCreated?: Gate<TaskCreatedPayload>;
    TaskCompleted?: Gate<TaskCompletedPayload>;
}
declare const hookPayloadSchema: z.ZodType<HookPayload>;
declare function parseHookPayload(text: string): HookPayload;
export { type Gates as G, type HookContext as H, type TaskCompletedPayload as T, type Gate as a, type GateBlock as b, type HookPayload as c, type TaskCreatedPayload as d, type TaskHookPayload as e, type TeammateIdlePayload as f, hookPayloadSchema as h, parseHookPayload as p };
