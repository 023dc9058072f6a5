import { dirname } from 'node:path';
import { messageOf, TeamsError, TeamsWarning } from '../../errors.js';
import { isMessage, isUnread, messageAt } from '../../files/inbox/inbox-snapshot.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { memberKind } from '../../protocol/member-kind.js';
import { findMember } from '../../protocol/members.js';
import { toFileName } from '../../protocol/names.js';
import { typedReplyId } from '../../protocol/messages/typed-message.js';
import { ChangeSignal } from '../../storage/watch/change-signal.js';
import { unlessAborted } from '../../util/async/deadline.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { MemberInbox } from '../receive/member-inbox.js';

interface OpenRequest {
  id: string;
  to: string;
  isSent: boolean;
  resolve: (reply: InboxMessage) => void;
  reject: (error: unknown) => void;
}

/** Waits for the replies to one client's requests. One watch and one read serve all that are open. */
export class ReplyWaiter {
  /** The open requests, by the id that their reply will have. */
  readonly #open = new Map<string, OpenRequest>();
  #watching: AbortController | undefined;

  constructor(private readonly inbox: MemberInbox) {}

  /** Runs `send`, and gives the reply, which is acked. */
  async exchange(id: string, to: string, send: () => Promise<unknown>, signal: AbortSignal): Promise<InboxMessage> {
    const replyId = typedReplyId(id);
    const reply = new Promise<InboxMessage>((resolve, reject) => {
      const request = { id, to, isSent: false, resolve, reject };
      this.#open.set(replyId, request);
      this.inbox.awaitedReplies.add(replyId);
      send().then(() => (request.isSent = true), reject);
    });
    if (!this.#watching) void this.#watch((this.#watching = new AbortController()).signal);
    try {
      return await unlessAborted(reply, signal);
    } finally {
      this.#open.delete(replyId);
      this.inbox.awaitedReplies.delete(replyId);
      if (this.#open.size === 0) this.#stopWatching();
    }
  }

  #stopWatching(): void {
    this.#watching?.abort();
    this.#watching = undefined;
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const matters = (file: string) =>
      ['config', this.inbox.name, ...Array.from(this.#open.values(), ({ to }) => to)].some(
        (name) => file === `${toFileName(name)}.json`,
      );
    const changes = new ChangeSignal(this.inbox.files.storage, matters);
    try {
      for (;;) await changes.next(await this.#check({ signal, timeoutMs: Infinity }), signal);
    } catch (error) {
      if (signal.aborted) return;
      this.#stopWatching();
      for (const { reject } of this.#open.values()) reject(error);
    } finally {
      await changes.close();
    }
  }

  /** Settles what can be settled, and returns the folders to watch. */
  async #check(wait: WaitOptions): Promise<string[]> {
    // A bot replies before it acks or leaves, so looking for those ends first never misses a reply.
    const ended = await this.#findEnded(wait);
    const { folders, snapshots } = await this.inbox.readSnapshots(wait, { repair: true });
    const replies = snapshots.flatMap((snapshot) =>
      snapshot.entries
        .filter(isMessage)
        .filter(({ id }) => this.#open.has(id))
        .map((entry) => messageAt(snapshot, entry)),
    );
    for (const { id } of replies) ended.delete(id);
    // Another client of this name may have acked a reply, and archived it.
    if (ended.size > 0)
      replies.push(...(await this.inbox.read({ archived: true, where: ({ id }) => ended.has(id) }, wait)));
    await this.#ack(replies);
    for (const reply of replies) this.#open.get(reply.id)?.resolve(reply);
    for (const [id, error] of ended) this.#open.get(id)?.reject(error);
    return [...folders, ...folders.map((folder) => dirname(folder))];
  }

  /** The requests that will get no reply unless they have one already, each with its error. */
  async #findEnded(wait: WaitOptions): Promise<Map<string, TeamsError>> {
    const { files, team } = this.inbox;
    const sent = [...this.#open.values()].filter(({ isSent }) => isSent);
    const ended = new Map<string, TeamsError>();
    const { config, folders, damage } = await files.configs.locate(team, wait);
    for (const member of new Set(damage ? [] : sent.map(({ to }) => to))) {
      const hasLeft = !findMember(config, member);
      // Another program may ack first and reply later.
      if (!hasLeft && memberKind(config, member) !== 'bot') continue;
      const unread = hasLeft ? new Set() : await this.#unreadIds(folders, member, wait);
      if (!unread) continue;
      for (const { id } of sent.filter(({ id, to }) => to === member && !unread.has(id)))
        ended.set(typedReplyId(id), hasLeft ? leftError(team, member) : noReplyError(member));
    }
    return ended;
  }

  /** The ids of a member's unread messages, or `undefined` while its inbox is damaged. Only its owner repairs an inbox. */
  async #unreadIds(folders: readonly string[], member: string, wait: WaitOptions): Promise<Set<string> | undefined> {
    const { inboxes, locker, paths } = this.inbox.files;
    const ids = new Set<string>();
    for (const folder of folders) {
      const { snapshot, damage } = await locker.settle(wait, () => inboxes.tryRead(paths.inbox(folder, member)));
      if (damage) return undefined;
      for (const entry of snapshot.entries) if (isUnread(entry)) ids.add(entry.id);
    }
    return ids;
  }

  /** The work behind a reply is done, so a failure here must not keep the reply from its caller. */
  async #ack(replies: InboxMessage[]): Promise<void> {
    const ids = new Set(replies.filter(({ read }) => !read).map(({ id }) => id));
    if (ids.size === 0) return;
    const { files, team, name: member } = this.inbox;
    await this.inbox.ack(ids, {}).catch((cause: unknown) => {
      const message = `Could not ack a reply to ${quote(member)}: ${messageOf(cause)}`;
      files.warnOnce(new TeamsWarning('CLEANUP_FAILED', message, { cause, team, member }));
    });
  }
}

function leftError(team: string, member: string): TeamsError {
  return new TeamsError('MEMBER_NOT_FOUND', `${quote(member)} left team ${quote(team)} without replying.`, { member });
}

function noReplyError(member: string): TeamsError {
  const message = `The request no longer waits in the inbox of ${quote(member)}, and no reply has come.`;
  const hint = 'Look at the warnings of the bot, and check that no other program acks its messages.';
  return new TeamsError('REQUEST_FAILED', message, { member, hint });
}
