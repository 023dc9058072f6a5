import { dirname } from 'node:path';
import {
  arrivalKey,
  isMessage,
  messageAt,
  type Entry,
  type InboxSnapshot,
  type MessageEntry,
} from '../../files/inbox/inbox-snapshot.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import { toFileName } from '../../protocol/names.js';
import { ChangeSignal } from '../../storage/change-signal.js';
import { onAbort } from '../../util/abort-listener.js';
import type { MemberInbox } from './member-inbox.js';
import type { Matcher } from './message-filter.js';

/** Looks at a mailbox again and again, and sleeps in between. */
class Vigil {
  private readonly changes: ChangeSignal;
  private readonly unhook: () => void;
  private folders: string[] = [];

  constructor(
    private readonly inbox: MemberInbox,
    private readonly signal: AbortSignal,
  ) {
    const file = `${toFileName(inbox.name)}.json`;
    this.changes = new ChangeSignal(inbox.files.storage, (name) => name === file);
    // A loop that is paused at a message never gets to close it.
    this.unhook = onAbort(signal, () => void this.changes.close());
  }

  async tryRead({ repair }: { repair: boolean }): Promise<InboxSnapshot[]> {
    const { inboxes, locker } = this.inbox.files;
    const options = { signal: this.signal, timeoutMs: Infinity };
    const { places } = await this.inbox.locate(options);
    this.folders = places.map(({ path }) => dirname(path));
    const snapshots = [];
    for (const { path } of places) {
      const { snapshot, damage } = await locker.settle(options, () => inboxes.tryRead(path));
      if (damage && !repair) throw damage;
      snapshots.push(damage ? (await inboxes.change(path, options, { plan: (next) => ({ next }) })).next : snapshot);
    }
    return snapshots;
  }

  async sleep(): Promise<void> {
    await this.changes.next(this.folders, this.signal);
  }

  close(): Promise<void> {
    this.unhook();
    return this.changes.close();
  }
}

const isUnread = (entry: Entry): entry is MessageEntry => !entry.read && isMessage(entry);

/** Each unread message once. The file is looked at before each, since it may have been acked meanwhile. */
export async function* unreadMessages(inbox: MemberInbox, signal: AbortSignal, beforeSleep: () => Promise<void>) {
  const vigil = new Vigil(inbox, signal);
  const given = new Set<string>();
  const acked: ReadonlySet<string>[] = [];
  const forget = (ids: ReadonlySet<string>) => acked.push(ids);
  inbox.onAcked.add(forget);
  // How far each state of the file has been given out, so that a long backlog is walked once.
  const cursors = new WeakMap<InboxSnapshot, number>();
  const isNew = (entry: Entry): entry is MessageEntry => isUnread(entry) && !given.has(entry.id);
  const nextIn = (snapshot: InboxSnapshot) => {
    for (let at = cursors.get(snapshot) ?? 0, entry; (entry = snapshot.entries[at]); cursors.set(snapshot, ++at)) {
      if (isNew(entry)) return entry;
    }
    return undefined;
  };
  try {
    for (;;) {
      // Only between looks: an ack that ends during one must not make its message seem new.
      for (const ids of acked.splice(0)) for (const id of ids) given.delete(id);
      const snapshots = await vigil.tryRead({ repair: true });
      const snapshot = snapshots.find((each) => nextIn(each));
      const entry = snapshot && nextIn(snapshot);
      if (snapshot && entry && inbox.isRepeat(entry)) {
        await inbox.ack(new Set([entry.id]), { signal });
      } else if (snapshot && entry) {
        signal.throwIfAborted();
        given.add(entry.id);
        yield messageAt(snapshot, entry);
        signal.throwIfAborted();
      } else {
        const unread = new Set(snapshots.flatMap(({ entries }) => entries.filter(isUnread).map(({ id }) => id)));
        for (const id of given) if (!unread.has(id)) given.delete(id);
        await beforeSleep();
        await vigil.sleep();
      }
    }
  } finally {
    inbox.onAcked.delete(forget);
    await vigil.close();
  }
}

/** The first match among the unread messages, or else among all that arrive, even if they are acked at once. */
export async function firstMatch<Type extends Payload['type']>(
  inbox: MemberInbox,
  matches: Matcher<Type>,
  signal: AbortSignal,
) {
  const vigil = new Vigil(inbox, signal);
  const { clock } = inbox.files.storage;
  const [startedAt, timeOfDay] = [clock.elapsed(), clock.now()];
  // The first look takes a moment, in which a message can arrive and be acked.
  const isHistory = ({ read, timestamp }: MessageEntry) =>
    read && !(Date.parse(timestamp) > timeOfDay && Date.parse(timestamp) <= clock.now());
  try {
    let seen: Set<string> | undefined;
    for (;;) {
      const present = new Set<string>();
      for (const snapshot of await vigil.tryRead({ repair: false })) {
        for (const entry of snapshot.entries.filter(isMessage)) {
          present.add(arrivalKey(entry));
          if ((seen ? seen.has(arrivalKey(entry)) : isHistory(entry)) || inbox.isRepeat(entry, startedAt)) continue;
          const message: InboxMessage = messageAt(snapshot, entry);
          if (matches(message)) return message;
        }
      }
      seen = present;
      await vigil.sleep();
    }
  } finally {
    await vigil.close();
  }
}
