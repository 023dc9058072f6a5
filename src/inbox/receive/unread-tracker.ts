import { isTeamsError } from '../../errors.js';
import { isUnread, messageAt, type InboxSnapshot, type MessageEntry } from '../../files/inbox/inbox-snapshot.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { isTypedReplyId } from '../../protocol/messages/typed-message.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { MemberInbox } from './member-inbox.js';

// Another program could rewrite an inbox in place and keep its size, so no read is put off for longer than this.
const LONGEST_SKIP_MS = 2000;

/** A backlog can be larger than the heap. What has been taken is then handed out, and the rest comes with a later call. */
function tryToAdd(taken: InboxMessage[], snapshot: InboxSnapshot, entry: MessageEntry): boolean {
  try {
    taken.push(messageAt(snapshot, entry));
    return true;
  } catch (error) {
    if (taken.length === 0 || !isTeamsError(error, 'TOO_LARGE')) throw error;
    return false;
  }
}

/** Hands out each unread message of one inbox once, and acks those that are dealt with. */
export class UnreadTracker {
  /** The folders of the inbox at the last read, for whoever waits for more mail. */
  folders: string[] = [];
  private readonly handedOut = new Set<string>();
  private readonly toAck = new Set<string>();
  /** Unread replies to typed requests. Each is for its `request` alone, even if that has stopped waiting. */
  private readonly replies = new Set<string>();
  private readonly acked: ReadonlySet<string>[] = [];
  /** How far each state of the file has been handed out, so that a long backlog is walked only once. */
  private readonly cursors = new WeakMap<InboxSnapshot, number>();
  private lastLook: { outline: string | undefined; at: number } | undefined;
  private readonly noteAcked = (ids: ReadonlySet<string>) => void this.acked.push(ids);

  /** `onCaughtUp` runs whenever no more messages are left to hand out. */
  constructor(
    private readonly inbox: MemberInbox,
    private readonly onCaughtUp: () => Promise<unknown>,
  ) {
    inbox.onAcked.add(this.noteAcked);
  }

  get owesAcks(): boolean {
    return this.toAck.size > 0;
  }

  /** Up to `most` unread messages that were not handed out before, in order. A resend of a handled one only gets an ack. */
  async take(options: WaitOptions = {}, most = Infinity): Promise<InboxMessage[]> {
    // Acked messages are forgotten only between reads. Otherwise an ack that ends during a read would make its message seem new.
    for (const ids of this.acked.splice(0)) for (const id of ids) this.handedOut.delete(id);
    const { folders, snapshots } = await this.inbox.readSnapshots(options, { repair: true });
    this.folders = folders;
    const taken: InboxMessage[] = [];
    for (const snapshot of snapshots) {
      for (let entry; taken.length < most && (entry = this.nextIn(snapshot));) {
        if (isTypedReplyId(entry.id)) this.replies.add(entry.id);
        else if (this.inbox.isRepeat(snapshot, entry)) this.toAck.add(entry.id);
        else if (!tryToAdd(taken, snapshot, entry)) return taken;
        this.handedOut.add(entry.id);
      }
    }
    this.dropUnawaitedReplies();
    if (taken.length < most) {
      this.forgetReadMessages(snapshots);
      await this.onCaughtUp();
    }
    return taken;
  }

  /**
   * As `take`, for a consumer that still has messages waiting and will call `take` after the last of them. Each of its
   * acks causes a file event, so a large inbox is read again only if it shows a sign of new mail.
   */
  async takeIfChanged(): Promise<InboxMessage[]> {
    const look = { at: this.inbox.files.storage.clock.elapsed(), outline: await this.inbox.outline() };
    const last = this.lastLook;
    if (look.outline !== undefined && look.outline === last?.outline && look.at - last.at < LONGEST_SKIP_MS) return [];
    const taken = await this.take();
    this.lastLook = look;
    return taken;
  }

  /** Notes a message for the next `ack`. */
  done(message: InboxMessage): void {
    this.toAck.add(message.id);
    // The message is remembered before its ack, because its entry can be overwritten and sent again in between.
    this.inbox.noteHandled(message, message.text);
  }

  /** Acks, in one write, all that is done. After a failure the next call tries again. */
  async ack(options: WaitOptions = {}): Promise<void> {
    const ids = new Set(this.toAck);
    if (ids.size > 0) await this.inbox.ack(ids, options);
    for (const id of ids) this.toAck.delete(id);
  }

  close(): void {
    this.inbox.onAcked.delete(this.noteAcked);
  }

  private nextIn(snapshot: InboxSnapshot): MessageEntry | undefined {
    for (
      let at = this.cursors.get(snapshot) ?? 0, entry;
      (entry = snapshot.entries[at]);
      this.cursors.set(snapshot, ++at)
    ) {
      if (isUnread(entry) && !this.handedOut.has(entry.id)) return entry;
    }
    return undefined;
  }

  private dropUnawaitedReplies(): void {
    for (const id of this.replies) {
      if (this.inbox.awaitedReplies.has(id)) continue;
      this.replies.delete(id);
      if (this.handedOut.has(id)) this.toAck.add(id);
    }
  }

  /** Forgets the messages that someone else has acked or removed. */
  private forgetReadMessages(snapshots: InboxSnapshot[]): void {
    if (this.handedOut.size === 0) return;
    const unread = new Set(snapshots.flatMap(({ entries }) => entries.filter(isUnread).map(({ id }) => id)));
    for (const id of this.handedOut) if (!unread.has(id)) this.handedOut.delete(id);
  }
}
