import { isUtf8 } from 'node:buffer';
import { TeamsWarning, type TeamsError } from '../../errors.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { isRetry } from '../../locking/retry.js';
import { lockOf } from '../../protocol/paths.js';
import type { Staged } from '../../storage/types.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { encodingOf } from '../../util/text-encoding.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { FileContext } from '../file-context.js';
import { decode, exactTextOf, isBlank, keepCopy, tooLarge } from '../json/json-file.js';
import { InPlaceAcks } from './in-place-acks.js';
import { parseInbox } from './inbox-parse.js';
import { salvage } from './inbox-salvage.js';
import { EMPTY_INBOX, isMessage, type InboxSnapshot, type InboxHistory } from './inbox-snapshot.js';

const CACHE_BYTES = 64 * 1024 * 1024;
const ENTRY_BYTES = 200;
// A staged file older than this is not committed, because other writers remove temporary files by their age.
const STAGED_MAX_AGE_MS = 5000;
// After a staged file turned out to be out of date, changes to that inbox are staged under the lock for this long.
const AFTER_MISS_MS = 1000;

/** The result of one read of an inbox. */
export interface InboxRead {
  /** The bytes on disk; `undefined` if there is no file. */
  raw: Buffer | undefined;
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

/** A change that was planned and staged before its lock was taken. It is good while the inbox still holds `before`. */
interface Draft<Plan> {
  before: InboxSnapshot;
  plan: Plan;
  staged: Staged;
  stagedAt: number;
}

/** Reads inboxes, and changes them under their locks. */
export class InboxFiles {
  /** Its acks leave the cached copy as it is, and the next read finds what has changed. */
  readonly inPlace: InPlaceAcks;
  private readonly cache = new BoundedMap<string, InboxRead>(
    CACHE_BYTES,
    ({ raw, snapshot }) => (raw?.length ?? 0) + (snapshot.entries.length + 5) * ENTRY_BYTES,
  );
  /** When another writer last changed an inbox between a draft and its lock. */
  private readonly missedAt = new BoundedMap<string, number>(1000);

  constructor(
    private readonly context: FileContext,
    private readonly history: InboxHistory,
  ) {
    this.inPlace = new InPlaceAcks(context, history, async (path) => {
      const { raw, snapshot } = await this.tryRead(path, { byContent: true });
      // Positions in a file that had to be decoded are not those on disk.
      return raw === snapshot.bytes ? snapshot : undefined;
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
    if (info && known.raw && info.size === known.raw.length) {
      if (!byContent && info.version !== undefined && info.version === known.version) return known;
      if (await storage.holds(path, known.raw)) return this.cache.set(path, { ...known, version: info.version });
    }
    const found = await reader.tryRead(path, (raw) => {
      // An edit keeps every byte of a UTF-8 file, even a bad one. A UTF-16 file is converted, which must lose nothing.
      const bytes = encodingOf(raw).encoding === 'utf-8' ? decode(raw) : Buffer.from(exactTextOf(path, raw));
      return parseInbox(path, bytes, known?.snapshot);
    });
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
   * Changes an inbox, and repairs it if it is damaged. The new file is staged before the lock is taken, so the work under
   * the lock is usually a comparison and a rename. If the inbox has changed meanwhile, the file is staged again.
   */
  async change<Plan extends { next: InboxSnapshot }>(path: string, options: WaitOptions, change: InboxChange<Plan>) {
    const { storage, locker, limits } = this.context;
    let draft: Draft<Plan> | undefined;
    const prepare = async () => void (draft = await this.draft(path, change));
    try {
      return await locker.with(lockOf(path), { ...options, prepare }, async (held) => {
        const { raw, snapshot, damage } = await this.tryRead(path, { byContent: true });
        const before = damage && raw ? await this.repair(path, raw, damage) : snapshot;
        const usable =
          draft && this.isCurrent(draft, before) && change.adopt?.(draft.plan) !== false ? draft : undefined;
        const plan = usable?.plan ?? change.plan(before);
        if (!usable) change.adopt?.(plan);
        if (plan.next === before && !damage) return plan;
        const { bytes } = plan.next;
        // Even an ack can add bytes, and a file over the limit could no longer be read.
        if (bytes.length > limits.fileBytes) throw tooLarge(path, bytes.length, limits.fileBytes);
        await change.beforeWrite?.(plan, held);
        const at = storage.clock.now();
        await (usable ? held.commit(usable.staged) : held.replace(path, bytes));
        await this.history.noteInbox(path, before, plan.next, at);
        this.cache.set(path, { raw: bytes, snapshot: plan.next });
        await change.afterWrite?.(plan, held);
        return plan;
      });
    } finally {
      await draft?.staged.discard();
    }
  }

  /** There is no draft for an inbox that is busy or damaged, or for a change that changes nothing. */
  private async draft<Plan extends { next: InboxSnapshot }>(path: string, change: InboxChange<Plan>) {
    const { storage } = this.context;
    if (storage.clock.elapsed() - (this.missedAt.get(path) ?? -Infinity) < AFTER_MISS_MS) return undefined;
    const found = await this.tryRead(path).catch((error: unknown) => {
      if (!isRetry(error)) throw error;
    });
    if (!found || found.damage) return undefined;
    const plan = change.plan(found.snapshot);
    if (plan.next === found.snapshot) return undefined;
    const staged = await storage.stage(path, plan.next.bytes);
    return { before: found.snapshot, plan, staged, stagedAt: storage.clock.elapsed() };
  }

  /** `tryRead` returns the same snapshot for as long as the file's bytes are the same. */
  private isCurrent({ before, staged, stagedAt }: Draft<unknown>, found: InboxSnapshot): boolean {
    const now = this.context.storage.clock.elapsed();
    if (found !== before) this.missedAt.set(staged.path, now);
    return found === before && now - stagedAt < STAGED_MAX_AGE_MS;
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
