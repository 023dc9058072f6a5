import * as z from 'zod';
import { claimedTypeAt, isMessage, type Entry, type InboxSnapshot } from '../../files/inbox/inbox-snapshot.js';

/** An entry that was in the inbox before a message. */
export interface Witness {
  /** The entry's id. */
  id: string;
  /** The entry's timestamp, which tells it from a later one with the same id. */
  timestamp: string;
}

/** Proof that a message was written. It is plain JSON: store it, and ask `status` about it from any process. */
export interface Receipt {
  /** The message's id. */
  id: string;
  /** The sender, to whom the id belongs. A receipt that an earlier version gave has none. */
  from?: string | undefined;
  /** The recipient. */
  to: string;
  /** The recipient's team. */
  team: string;
  /** The message's timestamp. */
  timestamp: string;
  /** Older entries that a delivery of the message would remove too. If one of them outlasts the message, the message was overwritten. */
  witnesses: Witness[];
}

// An in-process teammate takes a shutdown request ahead of older mail, and may do the same with answers that it awaits.
const TAKEN_OUT_OF_TURN = ['shutdown_request', 'plan_approval_response', 'permission_response', 'mode_set_request'];

/** `type` is the type that the message's payload claims to have. */
export function isTakenOutOfTurn(type: string | undefined): boolean {
  return type !== undefined && TAKEN_OUT_OF_TURN.includes(type);
}

/** The first and the last entry before `index` that Claude Code delivers in turn. */
export function witnessesBefore(snapshot: InboxSnapshot, index: number): Witness[] {
  const isWitness = (entry: Entry, at: number) =>
    at < index && isMessage(entry) && !entry.problem && !isTakenOutOfTurn(claimedTypeAt(snapshot, entry));
  const entries = new Set([snapshot.entries.find(isWitness), snapshot.entries.findLast(isWitness)]);
  return [...entries].flatMap((entry) =>
    entry && isMessage(entry) ? { id: entry.id, timestamp: entry.timestamp } : [],
  );
}

export const receiptSchema: z.ZodType<Receipt> = z.object({
  id: z.string(),
  from: z.string().optional(),
  to: z.string().min(1),
  team: z.string().min(1),
  timestamp: z.string(),
  witnesses: z.array(z.object({ id: z.string(), timestamp: z.string() })),
});
