import { isTeamsError } from '../../errors.js';
import { sleep } from '../../util/async/clock.js';
import type { AgentContext } from './agent-context.js';

export const WRITE_AGAIN_MS = 1000;
/** Long enough for the lock of a process that died to become stale and be broken. */
const LIMITED_RETRY_MS = 30_000;

/** How long to pause after a number of failures in a row. */
export function backoff(firstMs: number, failures: number): number {
  return firstMs * 2 ** Math.min(failures - 1, 6);
}

/** Whether what stopped a write can pass. If it can, this warns that the write will be tried again. */
export function warnIfPassing(agent: AgentContext, what: string, error: unknown): boolean {
  if (!isTeamsError(error, 'LOCK_TIMEOUT', 'IO_ERROR', 'MESSAGE_LOST')) return false;
  agent.warn('WRITE_DELAYED', `could not ${what}, and will try again: ${error.message}`, { cause: error });
  return true;
}

/** Tries a write again for as long as what stops it can pass. */
export async function retryWrite<T>(
  agent: AgentContext,
  what: string,
  write: () => Promise<T>,
  signal: AbortSignal | undefined,
  limitMs = Infinity,
): Promise<T> {
  for (const giveUpAt = agent.clock.elapsed() + limitMs; ;) {
    try {
      return await write();
    } catch (error) {
      if (agent.clock.elapsed() >= giveUpAt || !warnIfPassing(agent, what, error)) throw error;
      await sleep(agent.clock, WRITE_AGAIN_MS, signal);
    }
  }
}

/** As `retryWrite`, for a write that must not hold up the agent's other messages, or its closing, for ever. */
export function retryWriteBriefly<T>(
  agent: AgentContext,
  what: string,
  write: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  return retryWrite(agent, what, write, signal, LIMITED_RETRY_MS);
}

/** Retries a write until the agent closes. A write that begins while the agent is closing is retried only briefly. */
export function retryUntilClosed<T>(agent: AgentContext, what: string, write: () => Promise<T>): Promise<T> {
  return agent.signal.aborted ? retryWriteBriefly(agent, what, write) : retryWrite(agent, what, write, agent.signal);
}
