import { isTeamsError, messageOf, TeamsWarning } from '../../errors.js';
import type { Files } from '../../files/open-files.js';
import { isRetry } from '../../locking/retry.js';
import { toMessage, type InboxMessage } from '../../protocol/envelope.js';
import { mayBeClaudeCode, memberKind } from '../../protocol/member-kind.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { groupBy, withoutEmpty } from '../../util/objects.js';
import { SharedRun } from '../../util/async/shared-run.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { Outbox } from './outbox.js';
import type { OutgoingMessage } from './outgoing-message.js';
import type { SentMessage } from './pending-send.js';
import { statusOf } from './read-status.js';
import { statusIn } from './receipt-status.js';
import type { Receipt } from './receipt.js';

// An overwrite comes from a writer that read the file before our write, and no such writer takes a minute to write it back.
const WATCHED_FOR_MS = 60_000;
const WATCHED_BYTES = 16 * 1024 * 1024;
const LEAST_BYTES = 8 * 1024;
const FIRST_POLL_MS = 50;
const POLL_MS = 500;
const MOST_RESENDS = 3;

/** A message that was written, and then overwritten by a program that skips the lock. */
export interface LostEvent {
  /** The receipt that the send gave. */
  receipt: Receipt;
  /** The message as it was written. */
  message: InboxMessage;
  /** Whether it has been sent again. */
  resent: boolean;
}

export interface LossMonitorOptions {
  team: string;
  resendLost: boolean | undefined;
  minWriteIntervalMs: number | undefined;
  hasListener: () => boolean;
  onLost: (event: LostEvent) => void;
}

interface Watched extends SentMessage {
  at: number;
  resends: number;
}

/** Sends, and goes on checking the recent messages, since an overwrite can land after the send has resolved. */
export class LossMonitor {
  private readonly outbox: Outbox;
  private readonly watched = new BoundedMap<Watched, Watched>(WATCHED_BYTES, ({ envelope }) =>
    Math.max(envelope.text.length, LEAST_BYTES),
  );
  private readonly justWritten = new Set<string>();
  private readonly reports = new Set<Promise<void>>();
  private readonly checks = new SharedRun(() => this.checkAll());
  private cancelPoll: (() => void) | undefined;
  private isClosed = false;

  constructor(
    private readonly files: Files,
    private readonly options: LossMonitorOptions,
  ) {
    this.outbox = new Outbox(files, options.team, options.minWriteIntervalMs);
  }

  send(to: string, outgoing: OutgoingMessage, options: WaitOptions): Promise<Receipt> {
    return this.follow(this.outbox.send(to, outgoing, options), to, outgoing, options);
  }

  async broadcast(
    outgoing: OutgoingMessage,
    options: WaitOptions,
  ): Promise<{ to: string; receipt: Promise<Receipt> }[]> {
    const sends = await this.outbox.broadcast(outgoing, options);
    return sends.map(({ to, sent }) => ({ to, receipt: this.follow(sent, to, outgoing, options) }));
  }

  /** Checks the recent messages again. It never fails, and one run serves all who ask before it starts. */
  check(): Promise<unknown> {
    return this.watched.size === 0 ? this.checks.settled() : this.checks.run();
  }

  /** Keeps checking in the background, for as long as there is something to check. The process may exit meanwhile. */
  private poll(afterMs = FIRST_POLL_MS): void {
    if (this.cancelPoll || this.isClosed || this.watched.size === 0) return;
    const tick = async () => {
      await this.check();
      this.cancelPoll = undefined;
      this.poll(POLL_MS);
    };
    this.cancelPoll = this.files.storage.clock.timer(afterMs, () => void tick(), { background: true });
  }

  async close(): Promise<void> {
    const wasClosed = this.isClosed;
    this.isClosed = true;
    this.cancelPoll?.();
    await (wasClosed ? this.checks.settled() : this.check());
    await this.reported();
  }

  /** Resolves once the resends under way have ended. No other call waits for them, since they can wait for a lock. */
  async reported(): Promise<void> {
    await Promise.all(this.reports);
  }

  private async checkAll(): Promise<void> {
    const fresh = new Set(this.justWritten);
    this.justWritten.clear();
    for (const [path, recents] of groupBy(this.watched.values(), (recent) => recent.path)) {
      await this.checkInbox(path, recents, fresh.has(path)).catch((error: unknown) => this.warnOf(error, path));
    }
  }

  /** This is not async, since each of the thousands of sends that can wait at once would keep a frame of it. */
  private follow(
    first: Promise<SentMessage>,
    to: string,
    outgoing: OutgoingMessage,
    options: WaitOptions,
  ): Promise<Receipt> {
    return first.then(this.receiptAfterCheck, async (error: unknown) => {
      if (!isTeamsError(error, 'MESSAGE_LOST') || !(await this.mayResend(to))) throw error;
      const sent = await this.resend(to, outgoing, options);
      this.tell(sent, true);
      return this.receiptAfterCheck(sent);
    });
  }

  private readonly receiptAfterCheck = async (sent: SentMessage): Promise<Receipt> => {
    this.watch(sent, 0);
    this.justWritten.add(sent.path);
    await this.check();
    this.justWritten.delete(sent.path);
    return { ...sent.receipt, witnesses: sent.receipt.witnesses.map((witness) => ({ ...witness })) };
  };

  /** An overwritten message may have been delivered first, and Claude Code would deliver it again. */
  private async mayResend(to: string): Promise<boolean> {
    const { resendLost, hasListener, team } = this.options;
    if (resendLost !== undefined || hasListener()) return resendLost === true;
    const { configs, paths, storage } = this.files;
    const { config } = await configs.locate(team, {});
    // The roster does not tell a Claude Code from `launchCommand` from another program.
    return !mayBeClaudeCode(memberKind(config, to)) && !(await storage.stat(paths.session(team, to)));
  }

  private async resend(to: string, outgoing: OutgoingMessage, options: WaitOptions): Promise<SentMessage> {
    for (let resends = 1; ; resends++) {
      try {
        return await this.outbox.send(to, { ...outgoing, mayExist: true }, options);
      } catch (error) {
        if (!isTeamsError(error, 'MESSAGE_LOST') || resends === MOST_RESENDS) throw error;
      }
    }
  }

  private watch(sent: SentMessage, resends: number): void {
    // With no witness, no later state of the file can show a loss.
    if (sent.receipt.witnesses.length === 0) return;
    const watched = { ...sent, resends, at: this.files.storage.clock.elapsed() };
    this.watched.set(watched, watched);
    this.poll();
  }

  private async checkInbox(path: string, recents: Watched[], isJustWritten: boolean): Promise<void> {
    const { inboxes, storage } = this.files;
    // No read is needed while the bytes from our own write show every watched message as unread.
    const cached = isJustWritten ? inboxes.cached(path) : undefined;
    let statusOfReceipt = cached && statusIn(cached);
    if (!statusOfReceipt || recents.some(({ receipt, index }) => statusOfReceipt?.(receipt, index) !== 'unread')) {
      const { snapshot, damage } = await inboxes.tryRead(path);
      if (damage) return;
      statusOfReceipt = statusIn(snapshot);
    }
    const oldest = storage.clock.elapsed() - WATCHED_FOR_MS;
    const lost = [];
    for (const recent of recents) {
      let status = statusOfReceipt(recent.receipt, recent.index);
      if (status === 'lost') status = await statusOf(this.files, recent.receipt, { timeoutMs: 0 });
      if (status === 'lost') lost.push(recent);
      else if (status !== 'unread' || recent.at < oldest) this.watched.delete(recent);
    }
    for (const recent of lost) this.watched.delete(recent);
    // A message that was sent twice under one id is still one loss.
    for (const recent of new Map(lost.map((each) => [each.receipt.id, each])).values()) {
      const report = this.report(recent).finally(() => this.reports.delete(report));
      this.reports.add(report);
    }
  }

  private async report(lost: Watched): Promise<void> {
    const { receipt, envelope, path, resends } = lost;
    const { from, text, summary, replyTo, wake } = envelope;
    const { id, to } = receipt;
    let resent = false;
    try {
      if (resends < MOST_RESENDS && (await this.mayResend(to))) {
        this.watch(await this.resend(to, { from, text, summary, replyTo, wake, id, mayExist: true }, {}), resends + 1);
        resent = true;
      }
    } catch (error) {
      this.warnOf(error, path);
      if (!this.isClosed) {
        // The next check finds the message lost again, and tries the resend again.
        this.watch(lost, resends + 1);
        return;
      }
    }
    this.tell(lost, resent);
  }

  private tell({ receipt, envelope, path }: SentMessage, resent: boolean): void {
    const { hasListener, onLost } = this.options;
    const { id, to } = receipt;
    if (hasListener()) {
      onLost({ receipt, message: toMessage(id, { ...withoutEmpty(envelope) }), resent });
      return;
    }
    const outcome = resent ? 'It has been sent again.' : 'It has not been sent again.';
    const message = `Message ${quote(id)} to ${quote(to)} was overwritten by a program that writes ${path} without its lock.`;
    this.files.warn(
      new TeamsWarning('MESSAGE_LOST', `${message} ${outcome}`, { path, team: receipt.team, member: to }),
    );
  }

  private warnOf(cause: unknown, path: string): void {
    // A file that is being written is looked at again next time.
    if (isRetry(cause) || isTeamsError(cause, 'LOCK_TIMEOUT')) return;
    const message = `Could not follow up the messages sent to ${path}: ${messageOf(cause)}`;
    this.files.warnOnce(new TeamsWarning('DELIVERY_UNCHECKED', message, { cause, path }));
  }
}
