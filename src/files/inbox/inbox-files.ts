import { isUtf8 } from 'node:buffer';
import { TeamsWarning, type TeamsError } from '../../errors.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { isRetry } from '../../locking/retry.js';
import { lockOf } from '../../protocol/paths.js';
import type { Staged } from '../../storage/storage.js';
import { BoundedMap } from '../../util/bounded-map.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { FileContext } from '../file-context.js';
import { decode, isBlank, keepCopy } from '../json/json-file.js';
import { parseInbox } from './inbox-parse.js';
import { salvage } from './inbox-salvage.js';
import { EMPTY_INBOX, isMessage, type InboxSnapshot } from './inbox-snapshot.js';

const CACHE_BYTES = 64 * 1024 * 1024;
const ENTRY_BYTES = 200;
// Temporary files are swept by their age.
const STAGED_KEEPS_MS = 5000;
const CROWDED_FOR_MS = 1000;

/** An inbox as one look found it. */
export interface InboxRead {
  /** The bytes on disk; `undefined` if there is no file. */
  raw: Buffer | undefined;
  snapshot: InboxSnapshot;
  version?: string | undefined;
  /** With damage, `snapshot` is empty. */
  damage?: TeamsError;
}

/** A change to one inbox. */
export interface InboxChange<Plan extends { next: InboxSnapshot }> {
  /** Works out the new inbox, or gives back the one it got. It can be called more than once, and without the lock. */
  plan(snapshot: InboxSnapshot): Plan;
  /** Called under the lock: whether the plan still stands. It must, for a plan that was just made. */
  adopt?(plan: Plan): boolean;
  beforeWrite?(plan: Plan, held: HeldLocks): Promise<void>;
  afterWrite?(plan: Plan, held: HeldLocks): Promise<void>;
}

/** Reads inboxes, and changes them under their locks. */
export class InboxFiles {
  private readonly cache = new BoundedMap<string, InboxRead>(
    CACHE_BYTES,
    ({ raw, snapshot }) => (raw?.length ?? 0) + (snapshot.entries.length + 5) * ENTRY_BYTES,
  );
  private readonly missedAt = new BoundedMap<string, number>(1000);

  constructor(private readonly context: FileContext) {}

  /** What this store last saw or wrote. It may be out of date. */
  cached(path: string): InboxSnapshot | undefined {
    return this.cache.get(path)?.snapshot;
  }

  /** The inbox now. Throws `Retry` while it is being written. With `byContent`, times and sizes are not trusted. */
  async tryRead(path: string, { byContent = false } = {}): Promise<InboxRead> {
    const { storage, reader } = this.context;
    const known = this.cache.get(path);
    const info = known && (await storage.stat(path));
    if (info && info.size === known.raw?.length) {
      if (!byContent && info.version !== undefined && info.version === known.version) return known;
      if (await storage.holds(path, known.raw)) return this.cache.set(path, { ...known, version: info.version });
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
   * Changes an inbox, and repairs it if it is damaged. The new file is written before the lock is taken, so that under
   * the lock there is, as a rule, only a comparison and a rename.
   */
  async change<Plan extends { next: InboxSnapshot }>(path: string, options: WaitOptions, change: InboxChange<Plan>) {
    const { storage, locker } = this.context;
    let early: { raw: Buffer | undefined; plan: Plan; staged: Staged; at: number } | undefined;
    const prepare = async () => {
      const found = await this.guess(path);
      const plan = found && change.plan(found.snapshot);
      if (!plan || plan.next === found.snapshot) return;
      early = { raw: found.raw, plan, staged: await storage.stage(path, plan.next.bytes), at: storage.clock.elapsed() };
    };
    const write = async (plan: Plan, held: HeldLocks, commit: () => Promise<void>) => {
      await change.beforeWrite?.(plan, held);
      await commit();
      this.cache.set(path, { raw: plan.next.bytes, snapshot: plan.next });
      await change.afterWrite?.(plan, held);
      return plan;
    };
    try {
      return await locker.with(lockOf(path), { ...options, prepare }, async (held) => {
        if (early && storage.clock.elapsed() - early.at < STAGED_KEEPS_MS) {
          const { raw, plan, staged } = early;
          const isUnchanged = raw ? await storage.holds(path, raw) : !(await storage.stat(path));
          if (isUnchanged && change.adopt?.(plan) !== false) return write(plan, held, () => held.commit(staged));
          this.missedAt.set(path, storage.clock.elapsed());
        }
        const found = await this.tryRead(path, { byContent: true });
        const snapshot = found.damage && found.raw ? await this.repair(path, found.raw, found.damage) : found.snapshot;
        const plan = change.plan(snapshot);
        change.adopt?.(plan);
        if (plan.next === snapshot && !found.damage) return plan;
        return write(plan, held, () => held.replace(path, plan.next.bytes));
      });
    } finally {
      await early?.staged.discard();
    }
  }

  /** What the inbox will probably hold once we have the lock, if a guess is worth making. */
  private async guess(path: string): Promise<InboxRead | undefined> {
    const { storage } = this.context;
    if (storage.clock.elapsed() - (this.missedAt.get(path) ?? -Infinity) < CROWDED_FOR_MS) return undefined;
    const known = this.cache.get(path);
    if (known && (await storage.stat(path))?.size === known.raw?.length) return known;
    try {
      const found = await this.tryRead(path);
      return found.damage ? undefined : found;
    } catch (error) {
      if (isRetry(error)) return undefined;
      throw error;
    }
  }

  private async repair(path: string, raw: Buffer, cause: TeamsError): Promise<InboxSnapshot> {
    const copy = await keepCopy(this.context.storage, path, raw);
    const snapshot = salvage(decode(raw));
    const message = `${path} was damaged. Whole entries saved: ${snapshot.entries.length}. Its bytes are kept in ${copy}.`;
    this.context.warn(new TeamsWarning('FILE_REPAIRED', message, { path, cause }));
    return snapshot;
  }

  private warnOfProblems(path: string, snapshot: InboxSnapshot, previous: InboxSnapshot | undefined): void {
    const warn = (message: string) => this.context.warnOnce(new TeamsWarning('INVALID_ENTRY', message, { path }));
    for (const entry of snapshot.entries) {
      if (entry.problem === undefined) continue;
      const ours = isMessage(entry) ? 'reads it' : 'skips it and leaves it in the file';
      warn(
        `An entry of ${path} ${entry.problem}. The SDK ${ours}; Claude Code may erase it undelivered, or stall on it.`,
      );
    }
    if (!previous && !isUtf8(snapshot.bytes)) warn(`${path} is not UTF-8, so some characters read as U+FFFD.`);
  }
}
