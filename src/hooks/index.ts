/**
 * Quality gates for Claude Code's team hooks.
 *
 * @module agent-teams-sdk/hooks
 */
export { parseHookPayload } from '../protocol/hook-payload.js';
export type {
  Gate,
  GateBlock,
  Gates,
  HookContext,
  HookPayload,
  TaskCompletedPayload,
  TaskCreatedPayload,
  TaskHookPayload,
  TeammateIdlePayload,
} from '../protocol/hook-payload.js';
export { evaluateHook } from './evaluate-hook.js';
export type { HookOptions, HookOutcome } from './evaluate-hook.js';
export { runHook } from './run-hook.js';
