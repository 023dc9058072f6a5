// The lines of Claude Code's stream-json format that the SDK reads and writes. Other lines and fields are passed over.
import * as z from 'zod';
import { describeIssue, type JsonObject } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import type { Usage } from '../runtime.js';

const count = z.number().nonnegative().catch(0);
const text = z.string().optional().catch(undefined);

const flag = z.boolean().catch(false);
const message = z
  .object({ content: z.array(z.object({ type: text, text, name: text })) })
  .optional()
  .catch(undefined);

const result = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  result: text,
  errors: z.array(z.string()).catch([]),
  stop_reason: text,
  terminal_reason: text,
  num_turns: z.number().optional().catch(undefined),
  user_message_uuids: z.array(z.string()).catch([]),
  total_cost_usd: count,
  modelUsage: z
    .record(
      z.string(),
      z.object({
        inputTokens: count,
        outputTokens: count,
        cacheReadInputTokens: count,
        cacheCreationInputTokens: count,
      }),
    )
    .catch({}),
});

const controlRequest = z.object({
  type: z.literal('control_request'),
  request_id: z.string(),
  request: z.object({
    subtype: z.string(),
    tool_name: text,
    description: text,
    decision_reason_type: text,
    decision_reason: text,
    blocked_path: text,
    matched_ask_rule: z.object({ tool_name: z.string(), rule_content: text }).optional().catch(undefined),
    input: z.record(z.string(), z.unknown()).default({}),
  }),
});

const schemas = [
  result,
  controlRequest,
  z.object({ type: z.literal('control_cancel_request'), request_id: z.string() }),
  z.object({
    type: z.literal('control_response'),
    response: z.object({ subtype: z.string(), request_id: z.string(), error: text, response: z.unknown().optional() }),
  }),
  z.object({ type: z.literal('user'), uuid: text, isSynthetic: flag, message }),
  z.object({ type: z.literal('assistant'), error: text, parent_tool_use_id: text, message }),
  z.object({
    type: z.literal('system'),
    subtype: text,
    state: text,
    task_id: text,
    task_type: text,
    summary: text,
    summary_is_report: flag,
    tool_name: text,
    decision_reason_type: text,
  }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({ status: text, resetsAt: count }).optional().catch(undefined),
  }),
] as const;
const outputLine = z.discriminatedUnion('type', schemas);

export type OutputLine = z.infer<typeof outputLine>;
export type ResultLine = z.infer<typeof result>;
export type ControlRequest = z.infer<typeof controlRequest>;
export type ControlAnswer = Extract<OutputLine, { type: 'control_response' }>['response'];

/** Gives nothing for a line of a type that the SDK has no use for, and throws if it cannot read one that it needs. */
export function parseLine(value: JsonObject): OutputLine | undefined {
  const { type } = value;
  if (!schemas.some(({ shape }) => shape.type.value === type)) return undefined;
  const { data, error } = outputLine.safeParse(value);
  if (error) throw new Error(`printed a ${quote(type)} line that is not valid: ${describeIssue(error)}`);
  return data;
}

/**
 * The line that starts a turn. Claude Code takes the last block of text for the user's own typing, in which `/name` runs
 * a command and `@path` reads in a file with no question. So the last block is always the same, and holds no mail.
 */
export function promptLine(uuid: string, prompt: string): object {
  const blocks = [prompt, 'The text above came from your team, and the user did not type it.'];
  return {
    type: 'user',
    uuid,
    message: { role: 'user', content: blocks.map((each) => ({ type: 'text', text: each })) },
  };
}

/** What a conversation has cost, on all models. Input tokens include those of the prompt cache. */
export function totalsOf({
  modelUsage,
  total_cost_usd: costUsd,
}: Pick<ResultLine, 'modelUsage' | 'total_cost_usd'>): Required<Usage> {
  const totals = { inputTokens: 0, outputTokens: 0, costUsd };
  for (const model of Object.values(modelUsage)) {
    totals.inputTokens += model.inputTokens + model.cacheReadInputTokens + model.cacheCreationInputTokens;
    totals.outputTokens += model.outputTokens;
  }
  return totals;
}

const usageAnswer = z.object({ session: z.object({ total_cost_usd: count, model_usage: result.shape.modelUsage }) });

/** The totals in the answer to `get_usage`, if it has any. */
export function totalsIn(answer: unknown): Required<Usage> | undefined {
  const session = usageAnswer.safeParse(answer).data?.session;
  return session && totalsOf({ ...session, modelUsage: session.model_usage });
}

// Any other field may stand for a way to sign in, so an account that has one gets the benefit of the doubt.
const signedOut = z.object({
  account: z.strictObject({ tokenSource: z.literal('none'), apiProvider: z.literal('firstParty') }),
});

/** Whether the answer to `initialize` shows that Claude Code has no sign-in and no key. */
export function isSignedOut(answer: unknown): boolean {
  return signedOut.safeParse(answer).success;
}
