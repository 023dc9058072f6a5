import lockfile from 'proper-lockfile';
import { errnoOf } from '../errors.js';
import { fingerprintOf, type Io } from './io.js';
import type { Lock } from './types.js';
import { tryMakeDirectory } from './write/permissions.js';

type Callback<T = never> = (error: unknown, value?: T) => void;

const KEEP_ALIVE_MS = 1000;
const systemError = (code: string) => Object.assign(new Error(code), { code });
let acquisitions = 0;

/**
 * The file system that proper-lockfile is given for one acquisition. It touches the lock directory only while that is
 * still the one that this process made. By itself, proper-lockfile would refresh or remove another process's lock.
 */
class LockDirectory {
  private fingerprint: string | undefined;
  private cancelCleanup: (() => void) | undefined;
  private isProbed = false;
  private requestedTime = new Date();

  constructor(
    private readonly io: Io,
    readonly path: string,
  ) {}

  isOurs(): boolean {
    const stats = this.io.fs.lstatSync(this.path, { throwIfNoEntry: false });
    return stats !== undefined && fingerprintOf(stats) === this.fingerprint;
  }

  /** Makes the directory, and returns false if it is there already. */
  private make(): Promise<boolean> {
    return this.io.run('lock', this.path, () => {
      if (!tryMakeDirectory(this.io.fs, this.path)) return false;
      this.fingerprint = fingerprintOf(this.io.fs.lstatSync(this.path));
      this.cancelCleanup = this.io.driver.cleanUpAtExit?.(() => this.removeNow());
      return true;
    });
  }

  /** Sets the directory's time to now, and returns false if it is no longer ours. */
  private refresh(): Promise<boolean> {
    return this.io.run('touch-lock', this.path, () => {
      if (!this.isOurs()) return false;
      const now = new Date(this.io.clock.now());
      this.io.fs.utimesSync(this.path, now, now);
      this.fingerprint = fingerprintOf(this.io.fs.lstatSync(this.path));
      return true;
    });
  }

  /** Cancels the directory's removal at exit. */
  forget(): void {
    this.cancelCleanup?.();
  }

  mkdir(_path: string, done: Callback): void {
    this.make().then((isMade) => done(isMade ? null : systemError('EEXIST')), done);
  }

  stat(_path: string, done: Callback<{ mtime: Date }>): void {
    done(null, { mtime: this.requestedTime });
  }

  utimes(_path: string, _accessed: Date, modified: Date, done: Callback): void {
    this.requestedTime = modified;
    // proper-lockfile's first call only probes the precision of file times. It is ignored, because it sets a time up to
    // a second ahead, which would delay recovery from a crash.
    if (!this.isProbed) {
      this.isProbed = true;
      done(null);
      return;
    }
    this.refresh().then((isOurs) => done(isOurs ? null : systemError('ENOENT')), done);
  }

  rmdir(_path: string, done: Callback): void {
    this.io.runIfThere('unlock', this.path, () => this.removeNow()).then(() => done(null), done);
  }

  private removeNow(): void {
    if (this.isOurs()) this.io.fs.rmdirSync(this.path);
    this.fingerprint = undefined;
  }
}

async function hold(directory: LockDirectory): Promise<(() => Promise<void>) | undefined> {
  const { path } = directory;
  try {
    // proper-lockfile lists its locks by this first argument, under which the same path on two memory volumes would collide.
    return await lockfile.lock(`/${++acquisitions}`, {
      fs: directory,
      lockfilePath: path,
      realpath: false,
      stale: Infinity,
      update: KEEP_ALIVE_MS,
      retries: 0,
      // The default handler throws from a timer. The SDK calls `isHeld` before every commit instead.
      onCompromised: () => undefined,
    });
  } catch (error) {
    if (errnoOf(error) === 'ELOCKED') return undefined;
    throw error;
  }
}

/** Tries once to make a lock directory, and then refreshes its time until it is released or the process exits. */
export async function acquire(io: Io, path: string): Promise<Lock | undefined> {
  const directory = new LockDirectory(io, path);
  const release = await hold(directory);
  if (!release) return undefined;
  io.locksHeld++;
  return {
    isHeld: async () => (await io.runIfThere('check-lock', path, () => directory.isOurs())) ?? false,
    async release() {
      try {
        await release();
      } catch (error) {
        if (errnoOf(error) !== 'ERELEASED') throw error;
      } finally {
        directory.forget();
        io.locksHeld--;
      }
    },
  };
}
