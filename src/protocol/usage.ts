import * as z from 'zod';

/** What an agent reports of its own spending. The SDK has no table of prices, and agents count in different ways. */
export interface Usage {
  /** Tokens sent to the model, as the agent counts them. */
  inputTokens: number;
  /** Tokens that the model wrote. */
  outputTokens: number;
  /** The cost in US dollars, if the agent reports one. */
  costUsd?: number | undefined;
}

export const usageSchema = z.object({
  inputTokens: z.number().nonnegative(),
  outputTokens: z.number().nonnegative(),
  costUsd: z.number().nonnegative().optional(),
});

export function addUsage(total: Usage | undefined, more: Usage): Usage {
  const hasCost = (total?.costUsd ?? more.costUsd) !== undefined;
  return {
    inputTokens: (total?.inputTokens ?? 0) + more.inputTokens,
    outputTokens: (total?.outputTokens ?? 0) + more.outputTokens,
    ...(hasCost && { costUsd: (total?.costUsd ?? 0) + (more.costUsd ?? 0) }),
  };
}
