import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { dirname, join } from 'node:path';
import { isTeamsError, TeamsWarning } from '../errors.js';
import { isInUseOnWindows } from '../platform/file-system.js';
import type { Clock } from '../util/async/clock.js';
import { BoundedMap } from '../util/bounded-map.js';
import type { Driver } from './driver.js';
import { Io } from './io.js';
import { acquire } from './lock-directory.js';
import type { BeforeRetry, ChangeListener, FileContent, FileInfo, Lock, Patch, Staged, Watch } from './types.js';
import { patchFile } from './write/patch-file.js';
import { makeAsPrivateAs, tryMakeDirectory } from './write/permissions.js';
import { fileHolds, readFile, readPart } from './read-file.js';
import { stage, removeLeftovers } from './write/staged-write.js';
import { breakIfStale, statLock } from './stale-lock.js';
import { WatchTree } from './watch/watch-tree.js';

const CLEAN_EVERY_MS = 30_000;
const CLEANED_FOLDERS_KEPT = 1000;
const DELETED = '.deleted-sdk-';

export interface StorageOptions {
  root: string;
  warn: (warning: TeamsWarning) => void;
}

/**
 * Everything that the SDK does to files, on any file system shaped like `node:fs`, so that a team in memory runs the same
 * code as one on disk. A missing file or folder reads as `undefined`; failures are `IO_ERROR`.
 */
export class Storage {
  readonly clock: Clock;
  private readonly io: Io;
  private readonly watches: WatchTree;
  private readonly cleanedAt = new BoundedMap<string, number>(CLEANED_FOLDERS_KEPT);

  constructor(
    driver: Driver,
    private readonly options: StorageOptions,
  ) {
    this.clock = driver.clock;
    this.io = new Io(driver);
    this.watches = new WatchTree(this.io, options.root);
  }

  async stat(path: string): Promise<FileInfo | undefined> {
    const readAt = this.clock.now();
    const stats = await this.io.stat(path);
    return stats && this.io.infoOf(stats, readAt);
  }

  /** The `version` of each file, or `undefined` for a file that cannot be checked. It is quicker than a `stat` for each. */
  async versionsOf(paths: readonly string[]): Promise<(string | undefined)[]> {
    const { io } = this;
    const readAt = this.clock.now();
    const versions = [];
    for (const path of paths) {
      let version: string | undefined;
      try {
        const pause = io.pauseBefore('stat', path);
        if (pause) await pause;
        const stats = io.fs.statSync(path, { throwIfNoEntry: false });
        version = stats && io.infoOf(stats, readAt).version;
      } catch {
        // With no version the caller reads the file, and that read reports the failure.
      }
      versions.push(version);
    }
    return versions;
  }

  /** A file larger than `maxBytes` is not read, and fails with `TOO_LARGE`. */
  read(path: string, maxBytes: number): Promise<FileContent | undefined> {
    return readFile(this.io, path, maxBytes);
  }

  /** Up to `length` bytes from `offset` on. */
  readPart(path: string, offset: number, length: number): Promise<Buffer | undefined> {
    return readPart(this.io, path, offset, length);
  }

  /**
   * Adds to the end of a file in one write, which other processes' appends cannot split. It does not wait for the disk,
   * follows no link, and does nothing if the file is missing. The file is first made as private as `source`, the file that
   * the bytes are from.
   */
  async append(path: string, bytes: Buffer, source?: string): Promise<void> {
    const { fs } = this.io;
    await this.io.runIfThere('append', path, () => {
      const fd = fs.openSync(
        path,
        constants.O_WRONLY | constants.O_APPEND | constants.O_NOFOLLOW | constants.O_NONBLOCK,
      );
      try {
        if (source !== undefined) makeAsPrivateAs(fs, fd, source);
        // The rest of a short write is not added, because another process's append may already lie in between.
        const count = fs.writeSync(fd, bytes);
        if (count < bytes.length) throw new Error(`only ${count} of ${bytes.length} bytes fit. Check the free space.`);
      } finally {
        fs.closeSync(fd);
      }
    });
  }

  /**
   * Changes a file in place, so that a crash leaves each patch either whole or not made. It writes nothing, and gives
   * `false`, if a patch crosses a sector, or the file is linked, read-only or not as expected. Use `HeldLocks.patch`.
   */
  patch(path: string, patches: readonly Patch[]): Promise<boolean> {
    return patchFile(this.io, path, patches);
  }

  /** Whether the file contains `bytes` at `offset`. Without an offset, whether they are its whole content. */
  holds(path: string, bytes: Buffer, offset?: number): Promise<boolean> {
    return fileHolds(this.io, path, bytes, offset);
  }

  list(folder: string): Promise<string[] | undefined> {
    return this.io.runIfThere('list', folder, () => this.io.fs.readdirSync(folder));
  }

  /**
   * Without `parents` it fails in a missing folder, which keeps a late write from bringing back a deleted team. The new
   * folder is as private as its parent, and as `source`, the file or folder whose content it will hold.
   */
  makeFolder(path: string, { parents = false, source }: { parents?: boolean; source?: string } = {}): Promise<void> {
    const { fs } = this.io;
    const make = (folder: string) => {
      const parent = dirname(folder);
      if (parents && parent !== folder && !fs.statSync(parent, { throwIfNoEntry: false })) make(parent);
      if (!tryMakeDirectory(fs, folder, source) && !fs.statSync(folder).isDirectory())
        throw Object.assign(new Error(`${folder} is not a folder.`), { code: 'EEXIST' });
    };
    return this.io.run('mkdir', path, () => make(path));
  }

  /**
   * The file keeps the mode and owner of the one that it replaces. A new one is as private as its folder, and as
   * `source`, the file that its content is from. A file named like `a.json.copy` has `a.json` as its source.
   */
  stage(path: string, bytes: Buffer, source?: string): Promise<Staged> {
    return stage(this.io, path, bytes, { source, warn: this.options.warn });
  }

  /** Stages a file and commits it. For a config, an inbox or a task, use `HeldLocks.replace` instead. */
  async replace(path: string, bytes: Buffer, source?: string): Promise<void> {
    const staged = await this.stage(path, bytes, source);
    await staged.commit().finally(() => staged.discard());
  }

  rename(from: string, to: string): Promise<void> {
    return this.io.run('rename', to, () => this.io.fs.renameSync(from, to));
  }

  /** Removes a file, if it is there. */
  async remove(path: string, beforeRetry?: BeforeRetry): Promise<void> {
    await this.io.runIfThere('remove', path, () => this.io.fs.unlinkSync(path), beforeRetry);
  }

  /** Removes a folder with all that it holds, in one step as others see it. */
  async removeFolder(path: string): Promise<void> {
    // The folder is renamed first, as Claude Code does it, so that a late writer never finds it half deleted.
    const parent = dirname(path);
    if (await this.stat(path)) {
      await this.rename(path, `${path}${DELETED}${randomUUID()}`).catch((error: unknown) => {
        if (!isTeamsError(error) || !isInUseOnWindows(error.cause)) throw error;
        // While another program watches a folder inside this one, Windows refuses the rename but allows the removal.
        return this.removeInPlace(path);
      });
    }
    // This also removes the folders that earlier, interrupted removals left behind.
    for (const name of (await this.list(parent)) ?? []) {
      if (name.includes(DELETED)) await this.removeInPlace(join(parent, name));
    }
  }

  private async removeInPlace(folder: string): Promise<void> {
    await this.io.runIfThere('remove', folder, () => this.io.fs.rmSync(folder, { recursive: true, force: true }));
  }

  /** Makes the renames in a folder durable, and now and then removes the temporary files that crashed writers left. */
  async finishWrites(folder: string): Promise<void> {
    await this.io.driver.syncFolder?.(folder);
    const now = this.clock.now();
    if (now - (this.cleanedAt.get(folder) ?? -Infinity) < CLEAN_EVERY_MS) return;
    this.cleanedAt.set(folder, now);
    await removeLeftovers(this.io, folder);
  }

  /** Tries once to take a lock, and gives `undefined` if someone else holds it. A stale lock is broken. */
  async tryLock(path: string, { wasTaken = false } = {}): Promise<Lock | undefined> {
    // A stat of a lock that is probably still taken costs less than a failed mkdir, and its holder needs the processor.
    const seen = wasTaken ? await statLock(this.io, path) : undefined;
    const lock = seen ? undefined : await acquire(this.io, path);
    if (lock || !(await breakIfStale(this.io, path, seen ?? (await statLock(this.io, path))))) return lock;
    this.options.warn(new TeamsWarning('STALE_LOCK', `Removed the stale lock ${path}: its holder is gone.`, { path }));
    return acquire(this.io, path);
  }

  /** Watches the entries of one folder, which need not exist yet. It keeps no process alive. */
  watch(folder: string, onChange: ChangeListener): Watch {
    return this.watches.watch(folder, (name) => onChange(name));
  }
}
