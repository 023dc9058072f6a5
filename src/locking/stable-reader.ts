import { isTeamsError, TeamsError } from '../errors.js';
import { lockOf } from '../protocol/paths.js';
import { STALE_MS } from '../storage/stale-lock.js';
import type { Storage } from '../storage/storage.js';
import type { FileContent } from '../storage/types.js';
import { BoundedMap } from '../util/bounded-map.js';
import type { Locker } from './locker.js';
import { Retry } from './retry.js';

const WRITE_TAKES_MS = 1000;
const FAILED_READS_KEPT = 1000;

/** The result of one read of a file that exists: its parsed value, or the damage that kept it from parsing. */
export type FileRead<T> = FileContent & ({ value: T; damage?: undefined } | { value?: undefined; damage: TeamsError });

/**
 * Reads files without a lock. Claude Code writes many files in place, so a file that does not parse may be damaged or
 * may be half written. This class tells the two cases apart.
 */
export class StableReader {
  private readonly failedReads = new BoundedMap<string, { fingerprint: string; since: number; isDamaged: boolean }>(
    FAILED_READS_KEPT,
  );

  constructor(
    private readonly storage: Storage,
    private readonly locker: Locker,
    private readonly maxBytes: number,
  ) {}

  /** `parse` throws `CORRUPT_FILE` for what it cannot read. If that may be a write in progress, this throws `Retry`. */
  async tryRead<T>(path: string, parse: (raw: Buffer) => T, locks = [lockOf(path)]): Promise<FileRead<T> | undefined> {
    const content = await this.storage.read(path, this.maxBytes);
    if (!content) return undefined;
    try {
      const value = parse(content.bytes);
      this.failedReads.delete(path);
      return { bytes: content.bytes, info: content.info, value };
    } catch (damage) {
      if (!isTeamsError(damage, 'CORRUPT_FILE')) throw damage;
      if (!(await this.isBeingWritten(path, content, locks))) return { ...content, damage };
      const message = `Gave up waiting for another process to finish writing ${path}.`;
      throw new Retry(new TeamsError('LOCK_TIMEOUT', message, { path, cause: damage, hint: 'Try again.' }));
    }
  }

  private async isBeingWritten(path: string, { bytes, info }: FileContent, locks: string[]): Promise<boolean> {
    const { clock } = this.storage;
    const { fingerprint } = info;
    const known = this.failedReads.get(path);
    const failedRead =
      known?.fingerprint === fingerprint ? known : { fingerprint, since: clock.elapsed(), isDamaged: false };
    this.failedReads.set(path, failedRead);
    if (!failedRead.isDamaged) {
      // The time since we first saw this state counts too. It ends the wait if the file's modification time lies in the
      // future, or if the wall clock stands still.
      if (Math.max(clock.now() - info.modifiedAt, clock.elapsed() - failedRead.since) < WRITE_TAKES_MS) return true;
      for (const lock of locks.filter((each) => !this.locker.isHolding(each))) {
        const lockInfo = await this.storage.stat(lock);
        if (lockInfo?.kind === 'folder' && Math.abs(clock.now() - lockInfo.modifiedAt) <= STALE_MS) return true;
      }
    }
    // The writer may have finished after we read the file and before we checked its lock.
    failedRead.isDamaged = await this.storage.holds(path, bytes);
    return !failedRead.isDamaged;
  }
}
