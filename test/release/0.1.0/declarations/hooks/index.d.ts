import { G as Gates } from "../gates.js";
export { a as Gate, b as GateBlock, H as HookContext, c as HookPayload, T as TaskCompletedPayload, d as TaskCreatedPayload, e as TaskHookPayload, f as TeammateIdlePayload, h as hookPayloadSchema, p as parseHookPayload } from "../gates.js";
import "zod";
interface HookOptions {
    maxBlocks?: number;
    stateDir?: string;
}
interface HookOutcome {
    exitCode: 0 | 1 | 2;
    stderr: string;
}
declare function evaluateHook(input: string, gates: Gates, options?: HookOptions): Promise<HookOutcome>;
declare function runHook(gates: Gates, options?: HookOptions): Promise<never>;
export { Gates, type HookOptions, type HookOutcome, evaluateHook, runHook };
