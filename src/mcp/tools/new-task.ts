import * as z from 'zod';
import type { NewTask } from '../../tasks/task-input.js';
import { taskId } from './tool.js';

/** The arguments that describe a task to create. */
export const newTaskFields = {
  subject: z.string().describe('A short title'),
  description: z.string().optional(),
  blocked_by: z.array(taskId).optional().describe('Tasks that must be completed first'),
  metadata: z.record(z.string(), z.unknown()).optional(),
  type: z.string().optional().describe("Which of the bots' typed handlers takes it"),
  input: z.unknown().optional().describe('Any JSON to work on'),
  result_schema: z.record(z.string(), z.unknown()).optional().describe('A JSON Schema that the result must fit'),
  approval: z.enum(['before', 'after']).optional().describe('The lead must approve its start, or else its result'),
  max_attempts: z.int().min(1).optional().describe('How many failures make claims skip it. Default: 3'),
  time_limit_ms: z.int().min(1).optional().describe('How long one attempt may take'),
  priority: z.number().optional().describe('Higher goes first. Default: 0'),
  start_after: z.int().nonnegative().optional().describe('Not before this time, in ms since 1970'),
};

export function toNewTask({
  blocked_by: blockedBy,
  input,
  result_schema: resultSchema,
  max_attempts: maxAttempts,
  time_limit_ms: timeLimitMs,
  start_after: startAfter,
  ...fields
}: z.output<z.ZodObject<typeof newTaskFields>>): NewTask {
  return { ...fields, blockedBy, input: input ?? undefined, resultSchema, maxAttempts, timeLimitMs, startAfter };
}
