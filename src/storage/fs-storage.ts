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
import { patchFile } from './write/patch-file.js';
import { makeAsPrivateAs, tryMakeDirectory } from './write/permissions.js';
import { fileHolds, readFile, readPart } from './read-file.js';
import { stage, removeLeftovers } from './write/staged-write.js';
import { breakIfStale, statLock } from './stale-lock.js';
import type {
  BeforeRetry,
  FileContent,
  FileInfo,
  ChangeListener,
  Lock,
  Patch,
  Staged,
  Storage,
  Watch,
} from './storage.js';
import { WatchTree } from './watch/watch-tree.js';

const CLEAN_EVERY_MS = 30_000;
const CLEANED_FOLDERS_KEPT = 1000;
const DELETED = '.deleted-sdk-';

export interface StorageOptions {
  root: string;
  warn: (warning: TeamsWarning) => void;
}

/** `Storage` on any file system shaped like `node:fs`, so that a team in memory runs the same code as one on disk. */
export class FsStorage implements Storage {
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

  read(path: string, maxBytes: number): Promise<FileContent | undefined> {
    return readFile(this.io, path, maxBytes);
  }

  readPart(path: string, offset: number, length: number): Promise<Buffer | undefined> {
    return readPart(this.io, path, offset, length);
  }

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

  patch(path: string, patches: readonly Patch[]): Promise<boolean> {
    return patchFile(this.io, path, patches);
  }

  holds(path: string, bytes: Buffer, offset?: number): Promise<boolean> {
    return fileHolds(this.io, path, bytes, offset);
  }

  list(folder: string): Promise<string[] | undefined> {
    return this.io.runIfThere('list', folder, () => this.io.fs.readdirSync(folder));
  }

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

  stage(path: string, bytes: Buffer, source?: string): Promise<Staged> {
    return stage(this.io, path, bytes, { source, warn: this.options.warn });
  }

  async replace(path: string, bytes: Buffer): Promise<void> {
    const staged = await this.stage(path, bytes);
    try {
      await staged.commit();
    } finally {
      await staged.discard();
    }
  }

  rename(from: string, to: string): Promise<void> {
    return this.io.run('rename', to, () => this.io.fs.renameSync(from, to));
  }

  async remove(path: string, beforeRetry?: BeforeRetry): Promise<void> {
    await this.io.runIfThere('remove', path, () => this.io.fs.unlinkSync(path), beforeRetry);
  }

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

  async finishWrites(folder: string): Promise<void> {
    await this.io.driver.syncFolder?.(folder);
    const now = this.clock.now();
    if (now - (this.cleanedAt.get(folder) ?? -Infinity) < CLEAN_EVERY_MS) return;
    this.cleanedAt.set(folder, now);
    await removeLeftovers(this.io, folder);
  }

  async tryLock(path: string, { wasTaken = false } = {}): Promise<Lock | undefined> {
    // A stat of a lock that is probably still taken costs less than a failed mkdir, and its holder needs the processor.
    const seen = wasTaken ? await statLock(this.io, path) : undefined;
    const lock = seen ? undefined : await acquire(this.io, path);
    if (lock || !(await breakIfStale(this.io, path, seen ?? (await statLock(this.io, path))))) return lock;
    this.options.warn(new TeamsWarning('STALE_LOCK', `Removed the stale lock ${path}: its holder is gone.`, { path }));
    return acquire(this.io, path);
  }

  watch(folder: string, onChange: ChangeListener): Watch {
    return this.watches.watch(folder, (name) => onChange(name));
  }
}
