import { join } from 'node:path';
import { isUnread, messageAt } from '../files/inbox/inbox-snapshot.js';
import { livenessOf } from '../platform/identity/process-identity.js';
import { LEAD } from '../protocol/names.js';
import { sortMail } from './records/hand-over.js';
import { frameMessage } from './records/mail-frame.js';
import { ChangeSignal } from '../storage/watch/change-signal.js';
import type { Session } from './find-session.js';
import { keepMail, makeMailFolder } from './kept-mail.js';
import { mailFolderOf } from './saved-hand-overs.js';
import { filesOf } from './wait-for-mail.js';
import { takeRole } from './waiter-record.js';

const COPY = 'unread.txt';

/**
 * Keeps a copy of the lead's unread mail outside the team's folder, until the session ends. The waiter cannot do this,
 * since none runs from a hand-over until Claude Code gives that to the model, which may be never.
 */
export async function copyUnread(session: Session): Promise<void> {
  const files = filesOf(session);
  const { storage, paths, locker, inboxes } = files;
  if (!(await takeRole(files, session, 'copier'))) return;
  const changes = new ChangeSignal(storage, (name) => name === `${LEAD}.json`);
  let copied: string | undefined;
  while (livenessOf(session.process) !== 'dead' && (await storage.stat(session.folder))) {
    await changes.next([paths.inboxes(session.team)], new AbortController().signal);
    try {
      // Bots put their long results there only if it exists.
      await makeMailFolder(files, session);
      const { snapshot, raw } = await locker.settle({}, () => inboxes.tryRead(paths.inbox(session.team, LEAD)));
      const unread = snapshot.entries.filter(isUnread);
      const { forModel } = sortMail(unread.map((entry) => messageAt(snapshot, entry)));
      const text = forModel.map((message) => frameMessage(message)).join('\n\n');
      // An inbox that is gone was deleted with its team, which is what the copy is for.
      if (!raw || text === copied) continue;
      await (text ? keepMail(files, session, COPY, text) : storage.remove(join(mailFolderOf(session), COPY)));
      copied = text;
    } catch {
      // The waiter meets the same fault and tells the person. The next look tries again.
    }
  }
}
