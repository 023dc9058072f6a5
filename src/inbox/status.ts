import { z } from 'zod';
import type { Files } from '../files/files.js';
import type { Snapshot } from '../files/inbox-snapshot.js';
import type { Receipt } from '../files/receipt.js';
import type { WaitOptions } from '../files/waiting.js';

/**
 * What became of a message. `read` is acked, archived, or taken by old Claude Code. `gone` is delivered by current
 * Claude Code, or not knowable. `lost` is overwritten by a program that skips the lock.
 */
export type MessageStatus = 'unread' | 'read' | 'gone' | 'lost';

export const receiptSchema: z.ZodType<Receipt> = z.object({
  id: z.string(),
  to: z.string().min(1),
  team: z.string().min(1),
  timestamp: z.string(),
  witnesses: z.array(z.object({ id: z.string(), timestamp: z.string() })),
});

/**
 * Judges receipts by one state of their inbox. Absence alone proves nothing, since Claude Code removes what it
 * delivers; but it delivers in order, so an older entry that outlasts a message shows an overwrite.
 */
export function judgeBy({ entries }: Snapshot): (receipt: Receipt, expectedAt?: number) => MessageStatus {
  let byId: Map<string | undefined, (typeof entries)[number]> | undefined;
  const find = (id: string) => (byId ??= new Map(entries.map((entry) => [entry.id, entry]))).get(id);
  return ({ id, witnesses }, expectedAt = -1) => {
    const entry = entries[expectedAt]?.id === id ? entries[expectedAt] : find(id);
    if (entry) return entry.read ? 'read' : 'unread';
    return witnesses.some((witness) => find(witness.id)?.timestamp === witness.timestamp) ? 'lost' : 'gone';
  };
}

export async function statusOf(files: Files, receipt: Receipt, options: WaitOptions): Promise<MessageStatus> {
  const { configs, inboxes, archives, paths } = files;
  const folder = (await configs.find(receipt.team, options))?.folders[0];
  if (folder === undefined) return 'gone';
  const status = judgeBy(await inboxes.read(paths.inbox(folder, receipt.to), options))(receipt);
  if (status === 'read' || status === 'unread') return status;
  const isArchived = await archives.holds(paths.archive(folder, receipt.to), receipt, options);
  if (isArchived === undefined) return 'gone';
  return isArchived ? 'read' : status;
}
