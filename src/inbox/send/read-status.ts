import type { Files } from '../../files/open-files.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { statusIn, type MessageStatus } from './receipt-status.js';
import type { Receipt } from './receipt.js';

export async function statusOf(files: Files, receipt: Receipt, options: WaitOptions): Promise<MessageStatus> {
  const { configs, inboxes, archives, paths } = files;
  const folder = (await configs.find(receipt.team, options))?.folders[0];
  if (folder === undefined) return 'gone';
  const status = statusIn(await inboxes.read(paths.inbox(folder, receipt.to), options))(receipt);
  if (status === 'read' || status === 'unread') return status;
  const isArchived = await archives.holds(paths.archive(folder, receipt.to), receipt, options);
  if (isArchived === undefined) return 'gone';
  return isArchived ? 'read' : status;
}
