import { arrivalKey, isMessage, messageAt, type MessageEntry } from '../../files/inbox/inbox-snapshot.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import { toFileName } from '../../protocol/names.js';
import { ChangeSignal } from '../../storage/watch/change-signal.js';
import { onAbort } from '../../util/async/abort-listener.js';
import type { MemberInbox } from './member-inbox.js';
import type { Matcher } from './message-filter.js';
import { UnreadTracker } from './unread-tracker.js';

function changesOf({ files, name }: MemberInbox): ChangeSignal {
  const file = `${toFileName(name)}.json`;
  return new ChangeSignal(files.storage, (changed) => changed === file);
}

/** Each unread message once. The file is read again before each, since the message may have been acked meanwhile. */
export async function* unreadMessages(inbox: MemberInbox, signal: AbortSignal, onCaughtUp: () => Promise<unknown>) {
  const changes = changesOf(inbox);
  const unread = new UnreadTracker(inbox, onCaughtUp);
  // A loop that is paused at a message may never reach its `finally`.
  const unhook = onAbort(signal, () => void changes.close());
  try {
    for (;;) {
      const [message] = await unread.take({ signal, timeoutMs: Infinity }, 1);
      await unread.ack({ signal });
      signal.throwIfAborted();
      if (message) yield message;
      else await changes.next(unread.folders, signal);
      signal.throwIfAborted();
    }
  } finally {
    unhook();
    unread.close();
    await changes.close();
  }
}

/** The first match among the unread messages, or else among all that arrive, even those that are acked at once. */
export async function firstMatch<Type extends Payload['type']>(
  inbox: MemberInbox,
  matches: Matcher<Type>,
  sender: string | undefined,
  signal: AbortSignal,
) {
  const changes = changesOf(inbox);
  const { clock } = inbox.files.storage;
  const [startedAt, timeOfDay] = [clock.elapsed(), clock.now()];
  // The first read takes a moment, in which a message can arrive and be acked.
  const wasReadBefore = ({ read, timestamp }: MessageEntry) =>
    read && !(Date.parse(timestamp) > timeOfDay && Date.parse(timestamp) <= clock.now());
  try {
    await inbox.names.refuseSlip(sender, { signal });
    let seen: Set<string> | undefined;
    for (;;) {
      const present = new Set<string>();
      const { folders, snapshots } = await inbox.readSnapshots({ signal, timeoutMs: Infinity }, { repair: false });
      for (const snapshot of snapshots) {
        for (const entry of snapshot.entries.filter(isMessage)) {
          present.add(arrivalKey(entry));
          if ((seen ? seen.has(arrivalKey(entry)) : wasReadBefore(entry)) || inbox.isRepeat(snapshot, entry, startedAt))
            continue;
          const message: InboxMessage = messageAt(snapshot, entry);
          if (matches(message)) return message;
        }
      }
      seen = present;
      await changes.next(folders, signal);
    }
  } finally {
    await changes.close();
  }
}
