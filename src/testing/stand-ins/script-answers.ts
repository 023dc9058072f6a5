import { z } from 'zod';
import { isTeamsError } from '../../errors.js';
import { checkInput } from '../../util/check-input.js';
import { someFunction } from '../wait-filters.js';
import type { Answer, Scripted } from './stand-in-types.js';

export const teammateScriptSchema = z.strictObject({
  onMessage: someFunction,
  onTask: someFunction,
  onShutdown: someFunction,
});

export const leadScriptSchema = z.strictObject({
  onMessage: someFunction,
  onPermission: someFunction,
  onPlan: someFunction,
  wipeAfterMs: z.union([z.number().nonnegative(), z.literal(Infinity)]).optional(),
});

const answerSchema = z.object({ approved: z.boolean(), reason: z.string().default('Declined by the script.') });

/** A script's answer to a request. With no handler, or no answer, it is yes. */
export async function answerOf<Request>(handler: Scripted<Request, Answer> | undefined, request: Request) {
  const answer = (await handler?.(request)) ?? true;
  return checkInput(answerSchema, typeof answer === 'boolean' ? { approved: answer } : answer, 'answer of a script');
}

/** For a write within a scripted turn. If it is refused, Claude Code tells its model and carries on. */
export function carryOn(error: unknown): undefined {
  if (!isTeamsError(error, 'MEMBER_NOT_FOUND', 'TASK_NOT_FOUND', 'LOCK_TIMEOUT')) throw error;
}

/** The preview that a model would write. */
export function summaryOf(text: string): string {
  return Array.from(text).slice(0, 50).join('');
}
