import { isTeamsError, TeamsError } from '../errors.js';
import { lockOf } from '../protocol/paths.js';
import { STALE_MS } from '../storage/stale-lock.js';
import type { FileContent, Storage } from '../storage/storage.js';
import { BoundedMap } from '../util/bounded-map.js';
import type { Locker } from './locker.js';
import { Retry } from './retry.js';

const WRITE_TAKES_MS = 1000;
const SUSPECTS_KEPT = 1000;

/** One look at a file that exists. */
export type FileRead<T> = FileContent & ({ value: T; damage?: undefined } | { value?: undefined; damage: TeamsError });

/** Reads without a lock, and tells damage from a write in progress: Claude Code writes many files in place. */
export class StableReader {
  private readonly suspects = new BoundedMap<string, { mark: string; since: number; isDamaged: boolean }>(
    SUSPECTS_KEPT,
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
      this.suspects.delete(path);
      return { ...content, value };
    } catch (damage) {
      if (!isTeamsError(damage, 'CORRUPT_FILE')) throw damage;
      if (!(await this.isBeingWritten(path, content, locks))) return { ...content, damage };
      const message = `Gave up waiting for another process to finish writing ${path}.`;
      throw new Retry(new TeamsError('LOCK_TIMEOUT', message, { path, cause: damage, hint: 'Try again.' }));
    }
  }

  private async isBeingWritten(path: string, { bytes, info }: FileContent, locks: string[]): Promise<boolean> {
    const { clock } = this.storage;
    const mark = `${info.identity}:${info.size}:${info.modifiedAt}`;
    const known = this.suspects.get(path);
    const suspect = known?.mark === mark ? known : { mark, since: clock.elapsed(), isDamaged: false };
    this.suspects.set(path, suspect);
    if (!suspect.isDamaged) {
      // Our own count ends the wait where the file's time lies ahead, or the time of day stands still.
      if (Math.max(clock.now() - info.modifiedAt, clock.elapsed() - suspect.since) < WRITE_TAKES_MS) return true;
      for (const lock of locks.filter((each) => !this.locker.isHolding(each))) {
        const held = await this.storage.stat(lock);
        if (held?.kind === 'folder' && clock.now() - held.modifiedAt <= STALE_MS) return true;
      }
    }
    // The writer may have finished between our read and our look at its lock.
    suspect.isDamaged = await this.storage.holds(path, bytes);
    return !suspect.isDamaged;
  }
}
