import { createHash } from 'node:crypto';
import { dirname } from 'node:path';
import { messageOf, TeamsWarning } from '../../errors.js';
import type { InboxPlace } from '../../files/inbox/archives.js';
import { alignedForAcks, LARGE_INBOX_BYTES } from '../../files/inbox/in-place-acks.js';
import { markedRead } from '../../files/inbox/inbox-edit.js';
import {
  isDerivedId,
  isMessage,
  isUnread,
  messageAt,
  rawAt,
  readShareOf,
  repeatKey,
  type InboxSnapshot,
  type MessageEntry,
  type ReadShare,
} from '../../files/inbox/inbox-snapshot.js';
import type { Files } from '../../files/open-files.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { mayBeClaudeCode, memberKind, type MemberKind } from '../../protocol/member-kind.js';
import type { Payload, PayloadOf } from '../../protocol/messages/message-types.js';
import type { MemberNames } from '../../teams/refuse-slips.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { matcherOf, type ReadOptions } from './message-filter.js';

// Every send rewrites the file, so it stays quick only while the inbox stays small.
const ARCHIVE_AT_MESSAGES = 500;
const ARCHIVE_AT_BYTES = 2 * 1024 * 1024;
const HANDLED_KEPT = 10_000;
const HANDLED_FOR_MS = 5 * 60_000;

const digestOf = (text: string) => createHash('sha256').update(text).digest('base64');
const isWorthArchiving = ({ count, bytes }: ReadShare) => count >= ARCHIVE_AT_MESSAGES || bytes >= ARCHIVE_AT_BYTES;
const isDueForArchive = ({ entries }: InboxSnapshot) => isWorthArchiving(readShareOf(entries));

/** One member's own inbox, which in a team that is split over two folders is two files. */
export class MemberInbox {
  /** Told of the ids that an ack has marked. */
  readonly onAcked = new Set<(ids: ReadonlySet<string>) => void>();
  /** The ids of the replies that a `request` of this client waits for, and will ack. */
  readonly awaitedReplies = new Set<string>();
  private readonly handled = new BoundedMap<string, { at: number; digest: string }>(HANDLED_KEPT);
  private hasConsumed = false;

  constructor(
    readonly files: Files,
    readonly team: string,
    readonly name: string,
    readonly names: MemberNames,
  ) {}

  async locate(options: WaitOptions): Promise<{ places: InboxPlace[]; kind: MemberKind }> {
    const { configs, paths } = this.files;
    const { folders, config } = await configs.locate(this.team, options);
    await this.names.refuseSlip(this.name, options);
    const places = folders.map((folder) => ({
      path: paths.inbox(folder, this.name),
      archive: paths.archive(folder, this.name),
    }));
    return { places, kind: memberKind(config, this.name) };
  }

  /** The inbox's files as they are now. With `repair`, a damaged file is repaired; without, it is an error. */
  async readSnapshots(options: WaitOptions, { repair }: { repair: boolean }) {
    const { inboxes, locker } = this.files;
    const { places } = await this.locate(options);
    const snapshots: InboxSnapshot[] = [];
    for (const { path } of places) {
      const { snapshot, damage } = await locker.settle(options, () => inboxes.tryRead(path));
      if (damage && !repair) throw damage;
      // Any change to a damaged inbox repairs it, and keeps the damaged bytes beside it.
      snapshots.push(damage ? (await inboxes.change(path, options, { plan: (next) => ({ next }) })).next : snapshot);
    }
    return { folders: places.map(({ path }) => dirname(path)), snapshots };
  }

  /** A text that new mail changes, and that an ack in place does not. It is `undefined` while the inbox is small. */
  async outline(): Promise<string | undefined> {
    const { places } = await this.locate({});
    const infos = await Promise.all(places.map(({ path }) => this.files.storage.stat(path)));
    if (!infos.some((info) => info && info.size >= LARGE_INBOX_BYTES)) return undefined;
    return infos.map((info) => info && `${info.identity}:${info.size}`).join();
  }

  /** Remembers a message for a while, so that a resend of it is not handled again. */
  noteHandled(message: { id: string; from: string }, text: string): void {
    if (isDerivedId(message.id)) return;
    const [key, digest, at] = [repeatKey(message), digestOf(text), this.files.storage.clock.elapsed()];
    if (this.digestHandled(key, at) !== digest) this.handled.set(key, { at, digest });
  }

  /** Whether this client handled a message with the same id, sender and text, not long before `time`. */
  isRepeat(snapshot: InboxSnapshot, entry: MessageEntry, time = this.files.storage.clock.elapsed()): boolean {
    const digest = this.digestHandled(repeatKey(entry), time);
    return digest !== undefined && digest === digestOf(rawAt(snapshot, entry).text);
  }

  async read<Type extends Payload['type']>(filter: ReadOptions<Type>, options: WaitOptions) {
    const { inboxes, archives } = this.files;
    const matches = matcherOf(filter);
    const { unread = false, last = Infinity, archived = false } = filter;
    // Parsed only when asked for, so that the last few of a large inbox cost little.
    let candidates: { id: string; get: () => InboxMessage }[] = [];
    for (const place of (await this.locate(options)).places) {
      const { archived: old, snapshot } =
        archived && !unread
          ? await archives.read(place, options)
          : { archived: [], snapshot: await inboxes.read(place.path, options) };
      const entries = snapshot.entries.filter(isMessage).filter(({ read }) => !(unread && read));
      const inOtherFolder = new Set(candidates.map(({ id }) => id));
      candidates = candidates.concat(
        [
          ...old.map((message) => ({ id: message.id, get: () => message })),
          ...entries.map((entry) => ({ id: entry.id, get: () => messageAt(snapshot, entry) })),
        ].filter(({ id }) => !inOtherFolder.has(id)),
      );
    }
    const found: InboxMessage<PayloadOf<Type>>[] = [];
    for (const { get } of last === Infinity ? candidates : candidates.reverse()) {
      if (found.length >= last) break;
      const message = get();
      if (matches(message)) found.push(message);
    }
    if (found.length === 0) await this.names.refuseSlip(filter.from, options);
    return last === Infinity ? found : found.reverse();
  }

  async ack(ids: ReadonlySet<string>, options: WaitOptions): Promise<void> {
    const { archives, storage, warnOnce } = this.files;
    const { places, kind } = await this.locate(options);
    for (const place of places) {
      const info = ids.size > 0 ? await storage.stat(place.path) : undefined;
      if (!info) continue;
      const isDue =
        !mayBeClaudeCode(kind) && info.size >= LARGE_INBOX_BYTES
          ? await this.ackLarge(place.path, info.size, ids, options)
          : await this.ackByReplacing(place.path, ids, options);
      if (kind === 'claude-code' || !isDue) continue;
      // The ack itself has succeeded.
      await archives.move(place, { timeoutMs: options.timeoutMs }, isDueForArchive).catch((cause: unknown) => {
        const message = `Could not archive ${place.path}: ${messageOf(cause)}`;
        warnOnce(new TeamsWarning('ARCHIVE_SKIPPED', message, { cause, path: place.path }));
      });
    }
    for (const listener of this.onAcked) listener(ids);
  }

  async archive(options: WaitOptions): Promise<number> {
    const { archives, storage, warn } = this.files;
    const { places, kind } = await this.locate(options);
    const isOurs = !mayBeClaudeCode(kind) || (kind === 'unknown' && this.hasConsumed);
    // Claude Code 2.1.47 drops or repeats messages when the file changes while it takes a batch.
    const mayMove = ({ entries }: InboxSnapshot) => isOurs || !entries.some(isUnread);
    let total = 0;
    for (const place of places) {
      const moved = (await storage.stat(place.path)) ? await archives.move(place, options, mayMove) : 0;
      total += moved ?? 0;
      if (moved !== undefined) continue;
      const message = `Did not archive the inbox of ${quote(this.name)}: it has unread messages, which Claude Code may be taking.`;
      warn(new TeamsWarning('ARCHIVE_SKIPPED', message, { path: place.path }));
    }
    return total;
  }

  private digestHandled(key: string, time: number): string | undefined {
    const found = this.handled.get(key);
    return found && found.at <= time && time - found.at < HANDLED_FOR_MS ? found.digest : undefined;
  }

  /** Returns whether the inbox is due for archiving. */
  private async ackLarge(path: string, size: number, ids: ReadonlySet<string>, options: WaitOptions): Promise<boolean> {
    const patched = await this.files.inboxes.inPlace.tryAck(path, ids, options);
    if (!patched) return this.ackByReplacing(path, ids, options, alignedForAcks);
    for (const entry of patched.marked.entries) this.noteHandled(entry, rawAt(patched.marked, entry).text);
    this.hasConsumed = true;
    // Archiving copies the unread messages too. Waiting until it halves the file keeps its cost for each message level.
    return isWorthArchiving(patched.read) && 2 * patched.read.bytes >= size;
  }

  /** Returns whether the inbox is due for archiving. */
  private async ackByReplacing(
    path: string,
    ids: ReadonlySet<string>,
    options: WaitOptions,
    layOut = (snapshot: InboxSnapshot) => snapshot,
  ): Promise<boolean> {
    const { before, next } = await this.files.inboxes.change(path, options, {
      plan(before) {
        const marked = markedRead(before, ids);
        return { before, next: marked === before ? before : layOut(marked) };
      },
    });
    for (const entry of before.entries.filter(isMessage))
      if (ids.has(entry.id)) this.noteHandled(entry, rawAt(before, entry).text);
    if (next === before) return false;
    this.hasConsumed = true;
    return isDueForArchive(next);
  }
}
