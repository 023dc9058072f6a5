import { isTeamsError } from '../../errors.js';
import { sleep } from '../../util/clock.js';
import type { AgentContext } from './agent-context.js';

const WRITE_AGAIN_MS = 1000;

/** How long to pause after a number of failures in a row. */
export function backoff(firstMs: number, failures: number): number {
  return firstMs * 2 ** Math.min(failures - 1, 6);
}

/** Tries a write again for as long as what stops it can pass. */
export async function retryWrite<T>(
  agent: AgentContext,
  what: string,
  write: () => Promise<T>,
  signal: AbortSignal,
): Promise<T> {
  for (;;) {
    try {
      return await write();
    } catch (error) {
      if (!isTeamsError(error, 'LOCK_TIMEOUT', 'IO_ERROR', 'MESSAGE_LOST')) throw error;
      agent.warn(`could not ${what}, and will try again: ${error.message}`, error);
      await sleep(agent.clock, WRITE_AGAIN_MS, signal);
    }
  }
}
