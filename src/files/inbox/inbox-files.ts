import { isUtf8 } from 'node:buffer';
import { TeamsWarning, type TeamsError } from '../../errors.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { isRetry } from '../../locking/retry.js';
import { lockOf } from '../../protocol/paths.js';
import { joined, lengthOf, type Content } from '../../storage/content.js';
import type { Amendable } from '../../storage/storage.js';
import { BoundedMap } from '../../util/bounded-map.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { FileContext } from '../file-context.js';
import type { HistoryWriter } from '../history/history-writer.js';
import { decode, isBlank, keepCopy, tooLarge } from '../json/json-file.js';
import { LEAST_GROWING_BYTES } from './growing-bytes.js';
import { InPlaceAcks } from './in-place-acks.js';
import { parseAppended, parseInbox } from './inbox-parse.js';
import { salvage } from './inbox-salvage.js';
import { contentOf, inboxSize, EMPTY_INBOX, isMessage, type InboxSnapshot } from './inbox-snapshot.js';

const CACHE_BYTES = 64 * 1024 * 1024;
const ENTRY_BYTES = 200;
const MOST_APPENDED_BYTES = 4 * 1024 * 1024;
// A staged file older than this is not committed, because other writers remove temporary files by their age.
const STAGED_MAX_AGE_MS = 5000;
// After a prepared write turned out to be out of date, the next ones to that inbox make no guess for this long.
const AFTER_MISS_MS = 1000;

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

/** What was staged for a change before its lock was taken. */
interface Prepared<Plan> {
  staged: Amendable;
  at: number;
  /** The content that the change expects, and its plan for that. Without a guess, the file is a draft to amend. */
  guess?: { raw: Content | undefined; snapshot: InboxSnapshot; plan: Plan };
}

/** Reads inboxes, and changes them under their locks. */
export class InboxFiles {
  private readonly inPlace: InPlaceAcks;
  private readonly cache = new BoundedMap<string, InboxRead>(
    CACHE_BYTES,
    ({ raw, snapshot }) => (sizeOf(raw) ?? 0) + (snapshot.entries.length + 5) * ENTRY_BYTES,
  );
  /** Cached snapshots that an ack in place has put out of date, although the file has kept its size. */
  private readonly outdated = new WeakSet<InboxSnapshot>();
  /** When a prepared write was last out of date, and whether it could be amended all the same. */
  private readonly misses = new BoundedMap<string, { at: number; wasAmended: boolean }>(1000);

  constructor(
    private readonly context: FileContext,
    private readonly history: HistoryWriter,
  ) {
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

  /**
   * Changes an inbox, and repairs it if it is damaged. The new file is staged before the lock is taken, so that the
   * work under the lock is usually only a comparison and a rename. If others have appended meanwhile, only the
   * end of the staged file is written again.
   */
  async change<Plan extends { next: InboxSnapshot }>(path: string, options: WaitOptions, change: InboxChange<Plan>) {
    const { storage, locker, limits } = this.context;
    let prepared: Prepared<Plan> | undefined;
    let isFirstTry = true;
    const prepare = async () => void (prepared = await this.prepare(path, change));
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
      return await locker.with(lockOf(path), { ...options, prepare, needsNoSchema: true }, async (held) => {
        const isFresh = prepared && storage.clock.elapsed() - prepared.at < STAGED_MAX_AGE_MS;
        // An earlier try may have amended the staged file, which then no longer holds what was prepared.
        const usable = isFirstTry && isFresh ? prepared : undefined;
        isFirstTry = false;
        if (usable?.guess) {
          const { raw, snapshot, plan } = usable.guess;
          const isUnchanged = raw ? await storage.holds(path, raw) : !(await storage.stat(path));
          if (isUnchanged && change.adopt?.(plan) !== false)
            return write(snapshot, plan, held, () => held.commit(usable.staged));
        }
        const found = await this.tryRead(path, { byContent: true });
        const snapshot =
          found.damage && found.raw ? await this.repair(path, joined(found.raw), found.damage) : found.snapshot;
        const plan = change.plan(snapshot);
        change.adopt?.(plan);
        if (plan.next === snapshot && !found.damage) return plan;
        return write(snapshot, plan, held, async () => {
          const amended = await usable?.staged.amend(contentOf(plan.next));
          // A draft of a file that no one else has changed is no miss, so a writer that is alone again soon guesses again.
          if (usable && (!amended || snapshot.bytes !== usable.staged.bytes))
            this.misses.set(path, { at: storage.clock.elapsed(), wasAmended: amended !== undefined });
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

  /** Stages what can be known of a change before its lock is taken. */
  private async prepare<Plan extends { next: InboxSnapshot }>(
    path: string,
    change: InboxChange<Plan>,
  ): Promise<Prepared<Plan> | undefined> {
    const { storage } = this.context;
    const stage = async (bytes: Content) => ({ staged: await storage.stage(path, bytes), at: storage.clock.elapsed() });
    const miss = this.misses.get(path);
    if (miss && storage.clock.elapsed() - miss.at < AFTER_MISS_MS) {
      const known = miss.wasAmended ? this.cached(path) : undefined;
      return known && stage(known.bytes);
    }
    const found = await this.predictContent(path);
    const plan = found && change.plan(found.snapshot);
    if (!plan || plan.next === found.snapshot) return undefined;
    return { guess: { raw: found.raw, snapshot: found.snapshot, plan }, ...(await stage(contentOf(plan.next))) };
  }

  /** What the inbox will probably hold once we have the lock, or `undefined` if it is busy or damaged. */
  private async predictContent(path: string): Promise<InboxRead | undefined> {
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
