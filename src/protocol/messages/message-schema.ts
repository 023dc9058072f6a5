import * as z from 'zod';
import type { StructuredMessage } from './message-types.js';

const text = z.string();
const optionalText = text.optional();
const record = z.record(text, z.unknown());
const list = z.array(z.unknown());
const answer = { requestId: text, from: optionalText, timestamp: optionalText };

export const askReasonSchema = z.looseObject({
  type: optionalText,
  text: optionalText,
  blockedPath: optionalText,
  rule: optionalText,
});

function message<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.looseObject({ type: z.literal(type), ...shape });
}

const union = z.discriminatedUnion('type', [
  message('task_assignment', {
    taskId: text,
    subject: text,
    description: optionalText,
    assignedBy: optionalText,
    timestamp: optionalText,
  }),
  message('idle_notification', {
    from: text,
    timestamp: optionalText,
    idleReason: optionalText,
    summary: optionalText,
    result: optionalText,
    failureReason: optionalText,
  }),
  message('shutdown_request', { ...answer, reason: optionalText }),
  message('shutdown_approved', { ...answer, paneId: optionalText, backendType: optionalText }),
  message('shutdown_rejected', { ...answer, reason: optionalText }),
  message('shutdown_response', {
    requestId: optionalText,
    request_id: optionalText,
    approve: z.boolean(),
    reason: optionalText,
    content: optionalText,
  }).refine((body) => (body.requestId ?? body.request_id) !== undefined, 'needs requestId or request_id'),
  message('plan_approval_request', { ...answer, planFilePath: optionalText, planContent: text }),
  message('plan_approval_response', {
    requestId: text,
    approved: z.boolean(),
    feedback: optionalText,
    permissionMode: optionalText,
    unanswered: z.boolean().optional(),
    timestamp: optionalText,
  }),
  message('permission_request', {
    request_id: text,
    agent_id: optionalText,
    tool_name: text,
    tool_use_id: optionalText,
    description: optionalText,
    input: record,
    permission_suggestions: list.optional(),
    reason: askReasonSchema.optional(),
  }),
  z.discriminatedUnion('subtype', [
    message('permission_response', {
      request_id: text,
      subtype: z.literal('success'),
      response: z.looseObject({ updated_input: record.optional(), permission_updates: list.optional() }).optional(),
      reason: optionalText,
    }),
    message('permission_response', {
      request_id: text,
      subtype: z.literal('error'),
      error: text,
      unanswered: z.boolean().optional(),
    }),
  ]),
  message('mode_set_request', { mode: text, from: optionalText }),
  message('message', { content: text, summary: optionalText }),
  message('broadcast', { content: text, summary: optionalText }),
  message('task_completed', {
    taskId: text,
    from: optionalText,
    taskSubject: optionalText,
    timestamp: optionalText,
  }),
  message('teammate_terminated', { message: text }),
  message('sandbox_permission_request', {
    requestId: text,
    hostPattern: z.looseObject({ host: text }).optional(),
  }),
  message('sandbox_permission_response', {
    requestId: text,
    host: optionalText,
    allow: z.boolean().optional(),
    timestamp: optionalText,
  }),
]);

/** Validates a structured message, and keeps fields that it does not know. */
export const structuredMessageSchema: z.ZodType<StructuredMessage> = union;

const structuredTypes = union.options.map((each) => ('shape' in each ? each : each.options[0]).shape.type.value);
export const PAYLOAD_TYPES = ['text', 'unknown', ...structuredTypes];
