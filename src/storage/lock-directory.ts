import lockfile from 'proper-lockfile';
import { errnoOf } from '../errors.js';
import { ignoreFileSizeSignal } from '../platform/file-size-signal.js';
import type { Io } from './io.js';
import { lockFingerprint } from './stale-lock.js';
import type { Lock } from './storage.js';

type Callback<T = never> = (error: unknown, value?: T) => void;

const KEEP_ALIVE_MS = 1000;
const systemError = (code: string) => Object.assign(new Error(code), { code });
let acquisitions = 0;

// proper-lockfile loads signal-exit, which would otherwise end the process when a file grows past its size limit.
ignoreFileSizeSignal();

/**
 * The file system that proper-lockfile is given for one acquisition. It touches the lock directory only while that is
 * still the one that this process made. By itself, proper-lockfile would refresh or remove another process's lock.
 */
class LockDirectory {
  private fingerprint: string | undefined;
  private isProbed = false;
  private requestedTime = new Date();

  constructor(
    private readonly io: Io,
    private readonly path: string,
  ) {}

  isOurs(): boolean {
    const stats = this.io.fs.lstatSync(this.path, { throwIfNoEntry: false });
    return stats !== undefined && lockFingerprint(stats) === this.fingerprint;
  }

  mkdir(_path: string, done: Callback): void {
    const made = this.io.run('lock', this.path, () => {
      try {
        this.io.fs.mkdirSync(this.path);
      } catch (error) {
        if (errnoOf(error) === 'EEXIST') return error;
        throw error;
      }
      this.fingerprint = lockFingerprint(this.io.fs.lstatSync(this.path));
      return null;
    });
    made.then(done, done);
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
    const touched = this.io.run('touch-lock', this.path, () => {
      if (!this.isOurs()) return systemError('ENOENT');
      const now = new Date(this.io.clock.now());
      this.io.fs.utimesSync(this.path, now, now);
      this.fingerprint = lockFingerprint(this.io.fs.lstatSync(this.path));
      return null;
    });
    touched.then(done, done);
  }

  rmdir(_path: string, done: Callback): void {
    this.io.runIfThere('unlock', this.path, () => this.rmdirSync()).then(() => done(null), done);
  }

  /** Also called when the process exits. */
  rmdirSync(): void {
    if (this.isOurs()) this.io.driver.freeInBackground(this.path, () => this.io.fs.rmdirSync(this.path));
    this.fingerprint = undefined;
  }
}

/** Tries once to make a lock directory, and then refreshes its time until it is released or the process exits. */
export async function acquire(io: Io, path: string): Promise<Lock | undefined> {
  const directory = new LockDirectory(io, path);
  let release: () => Promise<void>;
  try {
    // proper-lockfile keeps one table by key for the whole process, in which two memory volumes would collide.
    release = await lockfile.lock(`${path}#${process.pid}-${++acquisitions}-${Math.random()}`, {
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
  io.locksHeld++;
  return {
    isHeld: async () => (await io.runIfThere('check-lock', path, () => directory.isOurs())) ?? false,
    async release() {
      try {
        await release();
      } catch (error) {
        if (errnoOf(error) !== 'ERELEASED') throw error;
      } finally {
        io.locksHeld--;
      }
    },
  };
}
