import * as z from 'zod';
import { callback } from '../../agents/shared/decision.js';
import { ignoring } from '../../errors.js';
import { checkInput } from '../../util/check-input.js';
import type { Answer, Scripted } from './stand-in-types.js';

export const teammateScriptSchema = z.strictObject({
  onMessage: callback,
  onTask: callback,
  onShutdown: callback,
});

export const leadScriptSchema = z.strictObject({
  onMessage: callback,
  onPermission: callback,
  onPlan: callback,
  wipeAfterMs: z.union([z.number().nonnegative(), z.literal(Infinity)]).optional(),
});

const answerSchema = z.object({ approved: z.boolean(), reason: z.string().default('Declined by the script.') });

/** A script's answer to a request. A missing handler, or one that returns nothing, approves the request. */
export async function answerOf<Request>(handler: Scripted<Request, Answer> | undefined, request: Request) {
  const answer = (await handler?.(request)) ?? true;
  return checkInput(answerSchema, typeof answer === 'boolean' ? { approved: answer } : answer, 'answer of a script');
}

/** Catches the refusal of a write during a scripted turn, after which Claude Code tells its model and carries on. */
export const ignoreRefusal = ignoring('MEMBER_NOT_FOUND', 'TASK_NOT_FOUND', 'LOCK_TIMEOUT');

/** The preview that a model would write. */
export function summaryOf(text: string): string {
  return Array.from(text).slice(0, 50).join('');
}
