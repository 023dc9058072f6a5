import type { Clock } from '../util/async/clock.js';

export interface FileInfo {
  kind: 'file' | 'folder' | 'other';
  size: number;
  modifiedAt: number;
  /** Tells this file or folder from one that took its place. */
  identity: string;
  /** Changes when the file is written or replaced. Two writes within one tick of the clock can share a fingerprint. */
  fingerprint: string;
  /**
   * If two reads give the same version, the content is the same. The version is `undefined` wherever that cannot be
   * promised, such as just after a write, when a second write could leave the size and the times unchanged.
   */
  version: string | undefined;
}

export interface FileContent {
  bytes: Buffer;
  info: FileInfo;
}

/** Runs before a change is tried again, and throws to stop it. A lock may have been lost during the pause. */
export type BeforeRetry = () => Promise<void>;

/** New content that is whole on disk under a temporary name. */
export interface Staged {
  readonly path: string;
  readonly bytes: Buffer;
  /** Renames the temporary file to `path`, atomically. */
  commit(beforeRetry?: BeforeRetry): Promise<void>;
  /** Removes the temporary file, unless it has been committed. It never fails. */
  discard(): Promise<void>;
}

/** Bytes to write over others in a file. */
export interface Patch {
  offset: number;
  bytes: Buffer;
  /** What the file must hold around them. */
  expected: { offset: number; bytes: Buffer };
}

export interface Lock {
  /** Whether the lock is still ours. Others may break it if this process stalls. */
  isHeld(): Promise<boolean>;
  release(): Promise<void>;
}

export interface Watch {
  /**
   * Resolves once later changes will be reported. It never rejects: if events are unavailable, callers rely on polling.
   */
  readonly ready: Promise<void>;
  /** Renews the watch if its folder was replaced unnoticed. */
  check(): Promise<void>;
  close(): Promise<void>;
}

/** Reports that the named entry of a folder may have changed. Without a name, any entry may have changed. */
export type ChangeListener = (name?: string) => void;

/** Everything that the SDK does to files. A missing file or folder reads as `undefined`; failures are `IO_ERROR`. */
export interface Storage {
  readonly clock: Clock;
  stat(path: string): Promise<FileInfo | undefined>;
  /** The `version` of each file, or `undefined` for a file that cannot be checked. It is quicker than a `stat` for each. */
  versionsOf(paths: readonly string[]): Promise<(string | undefined)[]>;
  /** A file larger than `maxBytes` is not read, and fails with `TOO_LARGE`. */
  read(path: string, maxBytes: number): Promise<FileContent | undefined>;
  /** Up to `length` bytes from `offset` on. */
  readPart(path: string, offset: number, length: number): Promise<Buffer | undefined>;
  /**
   * Adds to the end of a file in one write, which other processes' appends cannot split. It does not wait for the disk,
   * follows no link, and does nothing if the file is missing. The file is first made as private as `source`, the file that
   * the bytes are from.
   */
  append(path: string, bytes: Buffer, source?: string): Promise<void>;
  /**
   * Changes a file in place, so that a crash leaves each patch either whole or not made. It writes nothing, and gives
   * `false`, if a patch crosses a sector, or the file is linked, read-only or not as expected. Use `HeldLocks.patch`.
   */
  patch(path: string, patches: readonly Patch[]): Promise<boolean>;
  /** Whether the file contains `bytes` at `offset`. Without an offset, whether they are its whole content. */
  holds(path: string, bytes: Buffer, offset?: number): Promise<boolean>;
  list(folder: string): Promise<string[] | undefined>;
  /**
   * Without `parents` it fails in a missing folder, which keeps a late write from bringing back a deleted team. The new
   * folder is as private as its parent, and as `source`, the file or folder whose content it will hold.
   */
  makeFolder(path: string, options?: { parents?: boolean; source?: string }): Promise<void>;
  /**
   * The file keeps the mode and owner of the one that it replaces. A new one is as private as its folder, and as
   * `source`, the file that its content is from. A file named like `a.json.copy` has `a.json` as its source.
   */
  stage(path: string, bytes: Buffer, source?: string): Promise<Staged>;
  /** Stages a file and commits it. For a config, an inbox or a task, use `HeldLocks.replace` instead. */
  replace(path: string, bytes: Buffer): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  /** Removes a file, if it is there. */
  remove(path: string, beforeRetry?: BeforeRetry): Promise<void>;
  /** Removes a folder with all that it holds, in one step as others see it. */
  removeFolder(path: string): Promise<void>;
  /** Makes the renames in a folder durable, and now and then removes the temporary files that crashed writers left. */
  finishWrites(folder: string): Promise<void>;
  /** Tries once to take a lock, and gives `undefined` if someone else holds it. A stale lock is broken. */
  tryLock(path: string, options?: { wasTaken?: boolean }): Promise<Lock | undefined>;
  /** Watches the entries of one folder, which need not exist yet. It keeps no process alive. */
  watch(folder: string, onChange: ChangeListener): Watch;
}
