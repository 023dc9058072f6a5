import * as z from 'zod';
import { messageOf } from '../../errors.js';
import type { Verdict } from '../../protocol/verdict.js';
import { checkInput } from '../../util/check-input.js';

/** What a request's handler returns. */
export type Decision = boolean | Verdict;

/** The second argument of a request's handler. */
export interface RequestContext {
  /** Who asks. */
  from: string;
  /** Aborts when the answer is no longer wanted. */
  signal: AbortSignal;
}

/** Decides a request. Throwing means no, with the error as the reason. */
export type RequestHandler<Request> = (request: Request, context: RequestContext) => Decision | Promise<Decision>;

/** A verdict whose refusal always has its reason. */
export type CheckedVerdict = (Verdict & { approved: true }) | (Verdict & { approved: false; reason: string });

/** An optional handler among options. */
export const callback = z.custom((value) => typeof value === 'function', 'expected a function').optional();

const verdictSchema = z.object({
  approved: z.boolean(),
  reason: z.string().optional(),
  updatedInput: z.record(z.string(), z.json().optional()).optional(),
  permissionMode: z.string().min(1).optional(),
});

/** Only a clear yes is a yes: a handler that forgot its `return` must not allow a tool call. */
export async function decide(
  handlerName: string,
  handler: () => Decision | Promise<Decision>,
): Promise<CheckedVerdict> {
  try {
    const decision = await handler();
    const verdict = checkInput(
      verdictSchema,
      typeof decision === 'boolean' ? { approved: decision } : decision,
      'decision (return true, false or { approved })',
    );
    if (verdict.approved) return { ...verdict, approved: true };
    return { approved: false, reason: verdict.reason?.trim() ? verdict.reason : 'Declined, with no reason given.' };
  } catch (error) {
    return { approved: false, reason: `${handlerName} failed: ${messageOf(error)}`, unanswered: true };
  }
}
