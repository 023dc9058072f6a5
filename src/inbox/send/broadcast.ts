import { isTeamsError, TeamsError } from '../../errors.js';
import type { Receipt } from './receipt.js';

/** Whom a broadcast reached. */
export interface BroadcastResult {
  /** A receipt for each inbox that has the message. */
  sent: Receipt[];
  /** The recipients who did not get the message. */
  failed: {
    /** The recipient. */
    to: string;
    /** Why it failed. */
    error: TeamsError;
  }[];
}

/** Waits for each send. An abort rejects only if no inbox has the message: otherwise the caller must learn which do. */
export async function gather(sends: { to: string; receipt: Promise<Receipt> }[]): Promise<BroadcastResult> {
  const outcomes = await Promise.allSettled(sends.map(({ receipt }) => receipt));
  const isAnySent = outcomes.some(({ status }) => status === 'fulfilled');
  const result: BroadcastResult = { sent: [], failed: [] };
  for (const { to, receipt } of sends) {
    try {
      result.sent.push(await receipt);
    } catch (cause) {
      if (!isTeamsError(cause) && !isAnySent) throw cause;
      const error = isTeamsError(cause)
        ? cause
        : new TeamsError('TIMEOUT', 'Aborted before the message was written.', { cause });
      result.failed.push({ to, error });
    }
  }
  return result;
}
