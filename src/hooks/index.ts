/**
 * Quality gates for Claude Code's team hooks.
 *
 * @module agent-teams-sdk/hooks
 */
export { hookPayloadSchema, parseHookPayload } from '../protocol/hooks.js';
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
} from '../protocol/hooks.js';
export { evaluateHook } from './evaluate.js';
export type { HookOptions, HookOutcome } from './evaluate.js';
export { runHook } from './run.js';
