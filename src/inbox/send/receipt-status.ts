import type { InboxSnapshot } from '../../files/inbox/inbox-snapshot.js';
import type { Receipt } from './receipt.js';

/**
 * What became of a message. `read`: it was acked or archived, or Claude Code 2.1.47 took it. `gone`: a later Claude Code
 * delivered and removed it, or there is no way to know. `lost`: a program that skips the lock overwrote it.
 */
export type MessageStatus = 'unread' | 'read' | 'gone' | 'lost';

/**
 * Judges receipts by one state of their inbox. Absence alone proves nothing, since Claude Code removes what it
 * delivers; but it delivers in order, so an older entry that outlasts a message shows an overwrite.
 */
export function statusIn({ entries }: InboxSnapshot): (receipt: Receipt, expectedAt?: number) => MessageStatus {
  let byId: Map<string | undefined, (typeof entries)[number]> | undefined;
  const find = (id: string) => (byId ??= new Map(entries.map((entry) => [entry.id, entry]))).get(id);
  return ({ id, from, witnesses }, expectedAt = -1) => {
    const entry = entries[expectedAt]?.id === id ? entries[expectedAt] : find(id);
    if (entry && entry.from === (from ?? entry.from)) return entry.read ? 'read' : 'unread';
    return witnesses.some((witness) => find(witness.id)?.timestamp === witness.timestamp) ? 'lost' : 'gone';
  };
}
