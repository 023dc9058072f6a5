import type { InboxSnapshot } from '../../files/inbox/inbox-snapshot.js';
import type { Receipt } from './receipt.js';

/**
 * What became of a message. `read` is acked, archived, or taken by old Claude Code. `gone` is delivered by current
 * Claude Code, or not knowable. `lost` is overwritten by a program that skips the lock.
 */
export type MessageStatus = 'unread' | 'read' | 'gone' | 'lost';

/**
 * Judges receipts by one state of their inbox. Absence alone proves nothing, since Claude Code removes what it
 * delivers; but it delivers in order, so an older entry that outlasts a message shows an overwrite.
 */
export function statusIn({ entries }: InboxSnapshot): (receipt: Receipt, expectedAt?: number) => MessageStatus {
  let byId: Map<string | undefined, (typeof entries)[number]> | undefined;
  const find = (id: string) => (byId ??= new Map(entries.map((entry) => [entry.id, entry]))).get(id);
  return ({ id, witnesses }, expectedAt = -1) => {
    const entry = entries[expectedAt]?.id === id ? entries[expectedAt] : find(id);
    if (entry) return entry.read ? 'read' : 'unread';
    return witnesses.some((witness) => find(witness.id)?.timestamp === witness.timestamp) ? 'lost' : 'gone';
  };
}
