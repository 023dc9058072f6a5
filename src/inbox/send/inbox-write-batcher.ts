import { dirname } from 'node:path';
import { isTeamsError, TeamsError, withSubject } from '../../errors.js';
import { appended, growthBy, pieceOf, sizeBeforeGrowth, type Piece } from '../../files/inbox/inbox-edit.js';
import { isMessage, rawAt, type InboxSnapshot } from '../../files/inbox/inbox-snapshot.js';
import { tooLarge } from '../../files/json/json-file.js';
import type { Files } from '../../files/open-files.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { isRetry } from '../../locking/retry.js';
import { toEnvelope, type Envelope } from '../../protocol/envelope.js';
import { claimedTypeOf } from '../../protocol/messages/parse-message.js';
import { sleep } from '../../util/async/clock.js';
import { quote } from '../../util/text.js';
import type { PendingSend } from './pending-send.js';
import { isTakenOutOfTurn, witnessesBefore, type Witness } from './receipt.js';

const TORN_TRIES = 8;
const PAUSE_MS = 10;

/** A waiting send, with its entry as it will stand in the file. */
interface QueueItem {
  pending: PendingSend;
  id: string;
  envelope: Envelope;
  piece: Piece;
}

interface Plan {
  before: InboxSnapshot;
  next: InboxSnapshot;
  /** Each message with its place in `next`, or with none if it does not fit. */
  placed: { item: QueueItem; index: number | undefined; isNew: boolean }[];
  overwritten: Set<string>;
}

function itemOf(pending: PendingSend, id: string, color: string | undefined): QueueItem {
  const envelope = toEnvelope({ ...pending.message, id }, pending.timestamp, color);
  return { pending, id, envelope, piece: pieceOf(envelope) };
}

/** Whether the entry at `index` is this very message, and not another one with its id. */
function isMessageAt(snapshot: InboxSnapshot, index: number, { from, text, replyTo, wake }: Envelope): boolean {
  const entry = snapshot.entries[index];
  const found = entry && isMessage(entry) ? rawAt(snapshot, entry) : undefined;
  return found?.from === from && found.text === text && found.replyTo === replyTo && found.wake === wake;
}

/** The messages that wait for one inbox. Whatever has gathered goes out in one write, in order. */
export class InboxWriteBatcher {
  private queue: QueueItem[] = [];
  private running: Promise<void> | undefined;
  private lastWrite = -Infinity;
  private stopWaiting = new AbortController();

  constructor(
    private readonly files: Files,
    readonly path: string,
    private readonly minIntervalMs: number,
  ) {}

  /** Whether forgetting this batcher would change nothing. */
  get isIdle(): boolean {
    return !this.running && this.files.storage.clock.elapsed() - this.lastWrite >= this.minIntervalMs;
  }

  /** `makeFolder` is called if the inbox's folder turns out to be missing. */
  add(pending: PendingSend, color: string | undefined, makeFolder: () => Promise<void>): void {
    pending.onDropped = this.stopIfAllDropped;
    this.queue.push(itemOf(pending, pending.message.id, color));
    this.running ??= Promise.resolve().then(() => this.drain(makeFolder));
  }

  private readonly stopIfAllDropped = () => {
    if (this.queue.every((item) => item.pending.isSettled)) this.stopWaiting.abort();
  };

  private async drain(makeFolder: () => Promise<void>): Promise<void> {
    const { storage, inboxes } = this.files;
    while ((this.queue = this.queue.filter(({ pending }) => !pending.isSettled)).length > 0) {
      if (this.stopWaiting.signal.aborted) this.stopWaiting = new AbortController();
      const { signal } = this.stopWaiting;
      let batch = [...this.queue];
      try {
        const pause = this.lastWrite + this.minIntervalMs - storage.clock.elapsed();
        if (pause > 0) await sleep(storage.clock, pause, signal);
        if (!(await storage.stat(dirname(this.path)))) await makeFolder();
        const plan = await inboxes.change(
          this.path,
          { signal },
          {
            plan: (snapshot) => this.plan(snapshot),
            adopt: ({ placed }) => {
              if (placed.some(({ item }) => item.pending.isSettled)) return false;
              batch = placed.map(({ item }) => item);
              for (const { pending } of batch) pending.begin();
              return true;
            },
            afterWrite: (written, held) => this.verify(written, held),
          },
        );
        if (plan.next !== plan.before) this.lastWrite = storage.clock.elapsed();
        this.report(plan);
      } catch (error) {
        for (const { pending } of batch) pending.fail(withSubject(error, { member: pending.to }));
        if (batch.some(({ pending }) => !pending.isSettled)) await sleep(storage.clock, PAUSE_MS);
      }
    }
    this.running = undefined;
  }

  private plan(before: InboxSnapshot): Plan {
    const waiting = this.queue.filter(({ pending }) => !pending.isSettled);
    const mayRepeat = waiting.some(({ pending }) => pending.message.mayExist);
    const places = new Map(mayRepeat ? before.entries.map(({ id }, index) => [id, index]) : []);
    const pieces: Piece[] = [];
    let size = sizeBeforeGrowth(before);
    const senderOf = (id: string) => {
      const index = places.get(id);
      if (index === undefined) return undefined;
      return (before.entries[index] ?? pieces[index - before.entries.length]?.entry)?.from;
    };
    const placed = waiting.map((queued) => {
      const { from, color } = queued.envelope;
      // Every reader acks by id, so two senders' messages must not share one in the file.
      const ownId = `${queued.id}@${from}`;
      const isTaken = (senderOf(queued.id) ?? from) !== from || senderOf(ownId) === from;
      const item = isTaken ? itemOf(queued.pending, ownId, color) : queued;
      const isNew = !places.has(item.id);
      if (isNew && size + growthBy(item.piece) <= this.files.limits.fileBytes) {
        size += growthBy(item.piece);
        places.set(item.id, before.entries.length + pieces.push(item.piece) - 1);
      }
      return { item, index: places.get(item.id), isNew };
    });
    return { before, next: appended(before, pieces), placed, overwritten: new Set() };
  }

  /** Runs under the lock, so only a writer that skips the lock can have removed a new entry: a missing one was overwritten. */
  private async verify({ before, next, placed, overwritten }: Plan, held: HeldLocks): Promise<void> {
    const { storage, inboxes } = this.files;
    const offset = next.entries[before.entries.length]?.start;
    if (offset === undefined) return;
    for (let tries = 1; tries <= TORN_TRIES; tries++) {
      try {
        if (await storage.holds(this.path, next.bytes.subarray(offset), offset)) return;
        const { snapshot, damage } = await inboxes.tryRead(this.path, { byContent: true });
        if (damage || (await held.lost())) return;
        const ids = new Set(snapshot.entries.map(({ id }) => id));
        for (const { item } of placed) if (!ids.has(item.id)) overwritten.add(item.id);
        return;
      } catch (error) {
        // The write itself succeeded. What this read cannot settle is left to the later checks of the receipt.
        if (isTeamsError(error)) return;
        if (!isRetry(error)) throw error;
        await sleep(storage.clock, PAUSE_MS);
      }
    }
  }

  private report({ before, next, placed, overwritten }: Plan): void {
    const { path } = this;
    const witnesses = new Map<number, Witness[]>();
    for (const { item, index, isNew } of placed) {
      const { pending, id, envelope, piece } = item;
      if (index === undefined) {
        pending.reject(
          withSubject(tooLarge(path, sizeBeforeGrowth(next) + growthBy(piece), this.files.limits.fileBytes), {
            member: pending.to,
          }),
        );
      } else if (!isNew && !isMessageAt(next, index, envelope)) {
        const message = `The inbox of ${quote(pending.to)} has another message with the id ${quote(id)}. Nothing was sent.`;
        const hint = 'Give each message an id of its own.';
        pending.reject(new TeamsError('DUPLICATE_ID', message, { hint, path, member: pending.to }));
      } else if (overwritten.has(id)) {
        const message =
          `Message ${quote(id)} was overwritten by a program that writes ${path} without its lock. ` +
          'Send it again under the same id.';
        pending.reject(new TeamsError('MESSAGE_LOST', message, { path, member: pending.to }));
      } else {
        // The messages of one write are overwritten together, so they cannot be each other's witnesses.
        const older = Math.min(index, before.entries.length);
        const found = witnesses.get(older) ?? witnessesBefore(before, older);
        witnesses.set(older, found);
        const hasWitnesses = found.length > 0 && !isTakenOutOfTurn(claimedTypeOf(envelope.text));
        const receipt = {
          id,
          from: envelope.from,
          to: pending.to,
          team: pending.team,
          timestamp: next.entries[index]?.timestamp ?? envelope.timestamp,
          witnesses: hasWitnesses ? found.map((witness) => ({ ...witness })) : [],
        };
        pending.resolve({ receipt, path, index, envelope });
      }
    }
  }
}
