import { isUtf8 } from 'node:buffer';
import { TeamsWarning, type TeamsError } from '../../errors.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { isRetry } from '../../locking/retry.js';
import { lockOf } from '../../protocol/paths.js';
import { joined, lengthOf, type Content } from '../../storage/content.js';
import { BoundedMap } from '../../util/bounded-map.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { FileContext } from '../file-context.js';
import { decode, isBlank, keepCopy, tooLarge } from '../json/json-file.js';
import { LEAST_GROWING_BYTES } from './growing-bytes.js';
import { InPlaceAcks } from './in-place-acks.js';
import { parseAppended, parseInbox } from './inbox-parse.js';
import { salvage } from './inbox-salvage.js';
import {
  contentOf,
  inboxSize,
  EMPTY_INBOX,
  isMessage,
  type InboxSnapshot,
  type InboxHistory,
} from './inbox-snapshot.js';
import { WritePreparer, type PreparedWrite } from './prepared-write.js';

const CACHE_BYTES = 64 * 1024 * 1024;
const ENTRY_BYTES = 200;
const MOST_APPENDED_BYTES = 4 * 1024 * 1024;

const sizeOf = (raw: Content | undefined) => raw && lengthOf(raw);

/** The result of one read of an inbox. */
export interface InboxRead {
  /** The bytes on disk; `undefined` if there is no file. */
  raw: Content | undefined;
  snapshot: InboxSnapshot;
  version?: string | undefined;
  /** Set if the file cannot be parsed. `snapshot` is then empty. */
  damage?: TeamsError;
}

/** A change to one inbox. */
export interface InboxChange<Plan extends { next: InboxSnapshot }> {
  /**
   * Works out the new inbox, as `next`. To change nothing, `next` is the given snapshot. It can be called more than
   * once, and without the lock.
   */
  plan(snapshot: InboxSnapshot): Plan;
  /** Called under the lock. It returns whether the plan is still valid, which a plan that was just made must be. */
  adopt?(plan: Plan): boolean;
  beforeWrite?(plan: Plan, held: HeldLocks): Promise<void>;
  afterWrite?(plan: Plan, held: HeldLocks): Promise<void>;
}

/** Reads inboxes, and changes them under their locks. */
export class InboxFiles {
  private readonly inPlace: InPlaceAcks;
  private readonly preparer: WritePreparer;
  private readonly cache = new BoundedMap<string, InboxRead>(
    CACHE_BYTES,
    ({ raw, snapshot }) => (sizeOf(raw) ?? 0) + (snapshot.entries.length + 5) * ENTRY_BYTES,
  );
  /** Cached snapshots that an ack in place has put out of date, although the file has kept its size. */
  private readonly outdated = new WeakSet<InboxSnapshot>();

  constructor(
    private readonly context: FileContext,
    private readonly history: InboxHistory,
  ) {
    this.preparer = new WritePreparer(context.storage, this);
    this.inPlace = new InPlaceAcks(context, history, async (path) => {
      const { raw, snapshot } = await this.tryRead(path, { byContent: true });
      // Positions in a file that had to be decoded are not those on disk.
      return sizeOf(raw) === inboxSize(snapshot) ? snapshot : undefined;
    });
  }

  /** What this store last saw or wrote. It may be out of date. */
  cached(path: string): InboxSnapshot | undefined {
    return this.cache.get(path)?.snapshot;
  }

  /**
   * Reads the inbox, and throws `Retry` while it is being written. With `byContent`, the cached copy is compared with
   * the file's bytes even if its times and size are unchanged.
   */
  async tryRead(path: string, { byContent = false } = {}): Promise<InboxRead> {
    const { storage, reader } = this.context;
    const known = this.cache.get(path);
    const info = known && (await storage.stat(path));
    if (info && known.raw && info.size === lengthOf(known.raw)) {
      if (!byContent && info.version !== undefined && info.version === known.version) return known;
      if (await storage.holds(path, known.raw)) return this.cache.set(path, { ...known, version: info.version });
    }
    const grown = info && (await this.readAppended(path, known.snapshot, info.size));
    if (grown) {
      this.warnOfProblems(path, grown, known.snapshot);
      return this.cache.set(path, { raw: contentOf(grown), snapshot: grown, version: info.version });
    }
    const found = await reader.tryRead(path, (raw) => parseInbox(path, decode(raw), known?.snapshot));
    if (!found) return { raw: undefined, snapshot: EMPTY_INBOX };
    const { bytes: raw, value: snapshot, damage } = found;
    if (damage) return { raw, snapshot: EMPTY_INBOX, ...(!isBlank(decode(raw)) && { damage }) };
    this.warnOfProblems(path, snapshot, known?.snapshot);
    return this.cache.set(path, { raw, snapshot, version: found.info.version });
  }

  async read(path: string, options: WaitOptions): Promise<InboxSnapshot> {
    const { snapshot, damage } = await this.context.locker.settle(options, () => this.tryRead(path));
    if (damage) throw damage;
    return snapshot;
  }

  /** Changes an inbox, and repairs it if it is damaged. The new file is staged first: see prepared-write.ts. */
  async change<Plan extends { next: InboxSnapshot }>(path: string, options: WaitOptions, change: InboxChange<Plan>) {
    const { storage, locker, limits } = this.context;
    let prepared: PreparedWrite<Plan> | undefined;
    const prepare = async () => void (prepared = await this.preparer.prepare(path, (found) => change.plan(found)));
    const write = async (before: InboxSnapshot, plan: Plan, held: HeldLocks, commit: () => Promise<void>) => {
      const size = inboxSize(plan.next);
      // Even an ack can add bytes, and a file over the limit could no longer be read.
      if (size > limits.fileBytes) throw tooLarge(path, size, limits.fileBytes);
      await change.beforeWrite?.(plan, held);
      const at = storage.clock.now();
      await commit();
      await this.history.noteInbox(path, before, plan.next, at);
      this.cache.set(path, { raw: contentOf(plan.next), snapshot: plan.next });
      await change.afterWrite?.(plan, held);
      return plan;
    };
    try {
      return await locker.with(lockOf(path), { ...options, prepare }, async (held) => {
        const usable = prepared?.take();
        const guess = await usable?.confirmedGuess();
        if (usable && guess && change.adopt?.(guess.plan) !== false)
          return write(guess.snapshot, guess.plan, held, () => held.commit(usable.staged));
        const found = await this.tryRead(path, { byContent: true });
        const snapshot =
          found.damage && found.raw ? await this.repair(path, joined(found.raw), found.damage) : found.snapshot;
        const plan = change.plan(snapshot);
        change.adopt?.(plan);
        if (plan.next === snapshot && !found.damage) return plan;
        return write(snapshot, plan, held, async () => {
          const amended = await usable?.amend(snapshot, plan.next);
          await (amended ? held.commit(amended) : held.replace(path, contentOf(plan.next)));
        });
      });
    } finally {
      await prepared?.staged.discard();
    }
  }

  /** See {@link InPlaceAcks.tryAck}. The cached copy stays as it is, and the next read finds what has changed. */
  async tryAckInPlace(path: string, ids: ReadonlySet<string>, options: WaitOptions) {
    const result = await this.inPlace.tryAck(path, ids, options);
    const known = this.cached(path);
    if (result && known) this.outdated.add(known);
    return result;
  }

  /** The inbox, if it is large and others have only appended to it since `known`. Just the new part is read and parsed. */
  private async readAppended(path: string, known: InboxSnapshot, size: number): Promise<InboxSnapshot | undefined> {
    const { storage, limits } = this.context;
    const start = known.entries.at(-1)?.end ?? 0;
    const added = size - inboxSize(known);
    if (start < LEAST_GROWING_BYTES || added <= 0 || added > MOST_APPENDED_BYTES || size > limits.fileBytes)
      return undefined;
    const rest = await storage.readPart(path, start, size - start);
    // The comparison covers `rest` too, so that both parts are known to be from one state of the file.
    const isAppended = rest && (await storage.holds(path, [known.bytes.subarray(0, start), rest]));
    return isAppended ? parseAppended(path, known, rest) : undefined;
  }

  /** What the inbox will probably hold once we have the lock, or `undefined` if it is busy or damaged. */
  async predictContent(path: string): Promise<InboxRead | undefined> {
    const { storage } = this.context;
    const known = this.cache.get(path);
    if (known && !this.outdated.has(known.snapshot) && (await storage.stat(path))?.size === sizeOf(known.raw))
      return known;
    try {
      const found = await this.tryRead(path);
      return found.damage ? undefined : found;
    } catch (error) {
      if (isRetry(error)) return undefined;
      throw error;
    }
  }

  private async repair(path: string, raw: Buffer, cause: TeamsError): Promise<InboxSnapshot> {
    const snapshot = salvage(path, decode(raw));
    const copy = await keepCopy(this.context.storage, path, raw);
    const message = `${path} was damaged. Whole entries saved: ${snapshot.entries.length}. Its bytes are kept in ${copy}.`;
    this.context.warn(new TeamsWarning('FILE_REPAIRED', message, { path, cause }));
    return snapshot;
  }

  private warnOfProblems(path: string, snapshot: InboxSnapshot, previous: InboxSnapshot | undefined): void {
    const warn = (message: string) => this.context.warnOnce(new TeamsWarning('INVALID_ENTRY', message, { path }));
    const seen = new Set<string>();
    for (const entry of snapshot.entries) {
      if (entry.problem === undefined) continue;
      const sdkAction = isMessage(entry) ? 'reads it' : 'skips it and leaves it in the file';
      seen.add(`${entry.problem}. The SDK ${sdkAction}`);
    }
    for (const problem of seen)
      warn(`An entry of ${path} ${problem}; Claude Code may erase it undelivered, or stall on it.`);
    if (!previous && !isUtf8(snapshot.bytes)) warn(`${path} is not UTF-8, so some characters read as U+FFFD.`);
  }
}
