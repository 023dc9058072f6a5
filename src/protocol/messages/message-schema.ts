import { z } from 'zod';
import type { Payload, StructuredMessage } from './message-types.js';

const text = z.string();
const maybe = text.optional();
const record = z.record(text, z.unknown());
const list = z.array(z.unknown());
const answer = { requestId: text, from: maybe, timestamp: maybe };

function message<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.looseObject({ type: z.literal(type), ...shape });
}

/** Validates a structured message, and keeps fields that it does not know. */
export const structuredMessageSchema: z.ZodType<StructuredMessage> = z.discriminatedUnion('type', [
  message('task_assignment', { taskId: text, subject: text, description: maybe, assignedBy: maybe, timestamp: maybe }),
  message('idle_notification', {
    from: text,
    timestamp: maybe,
    idleReason: maybe,
    summary: maybe,
    result: maybe,
    failureReason: maybe,
  }),
  message('shutdown_request', { ...answer, reason: maybe }),
  message('shutdown_approved', { ...answer, paneId: maybe, backendType: maybe }),
  message('shutdown_rejected', { ...answer, reason: maybe }),
  message('shutdown_response', {
    requestId: maybe,
    request_id: maybe,
    approve: z.boolean(),
    reason: maybe,
    content: maybe,
  }).refine((body) => (body.requestId ?? body.request_id) !== undefined, 'needs requestId or request_id'),
  message('plan_approval_request', { ...answer, planFilePath: maybe, planContent: text }),
  message('plan_approval_response', {
    requestId: text,
    approved: z.boolean(),
    feedback: maybe,
    permissionMode: maybe,
    timestamp: maybe,
  }),
  message('permission_request', {
    request_id: text,
    agent_id: maybe,
    tool_name: text,
    tool_use_id: maybe,
    description: maybe,
    input: record,
    permission_suggestions: list.optional(),
  }),
  z.discriminatedUnion('subtype', [
    message('permission_response', {
      request_id: text,
      subtype: z.literal('success'),
      response: z.looseObject({ updated_input: record.optional(), permission_updates: list.optional() }).optional(),
    }),
    message('permission_response', { request_id: text, subtype: z.literal('error'), error: text }),
  ]),
  message('mode_set_request', { mode: text, from: maybe }),
  message('message', { content: text, summary: maybe }),
  message('broadcast', { content: text, summary: maybe }),
  message('task_completed', { taskId: text, from: maybe, taskSubject: maybe, timestamp: maybe }),
  message('teammate_terminated', { message: text }),
  message('sandbox_permission_request', { requestId: text }),
  message('sandbox_permission_response', { requestId: text }),
]);

// As keys, so that the compiler misses any that is left out.
const payloadTypes: Record<Payload['type'], null> = {
  text: null,
  unknown: null,
  task_assignment: null,
  idle_notification: null,
  shutdown_request: null,
  shutdown_approved: null,
  shutdown_rejected: null,
  shutdown_response: null,
  plan_approval_request: null,
  plan_approval_response: null,
  permission_request: null,
  permission_response: null,
  mode_set_request: null,
  message: null,
  broadcast: null,
  task_completed: null,
  teammate_terminated: null,
  sandbox_permission_request: null,
  sandbox_permission_response: null,
};

export const PAYLOAD_TYPES = Object.keys(payloadTypes);
