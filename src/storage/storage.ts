import type { Clock } from '../util/clock.js';

export interface FileInfo {
  kind: 'file' | 'folder' | 'other';
  size: number;
  modifiedAt: number;
  /** Tells this file or folder from one that took its place. */
  identity: string;
  /**
   * If two looks give the same version, the content is the same. It is `undefined` wherever that cannot be promised,
   * such as just after a write, when a second write could leave size and times as they are.
   */
  version: string | undefined;
}

export interface FileContent {
  bytes: Buffer;
  info: FileInfo;
}

/** New content that is whole on disk under a temporary name. */
export interface Staged {
  readonly path: string;
  /** Puts it in place, atomically. */
  commit(): Promise<void>;
  /** Removes it, unless it is committed. Never fails. */
  discard(): Promise<void>;
}

export interface Lock {
  /** Whether the lock is still ours. Others may break it if this process stalls. */
  isHeld(): Promise<boolean>;
  release(): Promise<void>;
}

export interface Watch {
  /** Resolves once later changes will be reported. Never rejects: where events fail, polling is all that is left. */
  readonly ready: Promise<void>;
  /** Renews the watch if its folder was replaced unnoticed. */
  check(): Promise<void>;
  close(): Promise<void>;
}

/** Something in a folder may have changed: the named entry, or with no name, anything. */
export type Hint = (name?: string) => void;

/** Everything that the SDK does to files. A missing file or folder reads as `undefined`; failures are `IO_ERROR`. */
export interface Storage {
  readonly clock: Clock;
  stat(path: string): Promise<FileInfo | undefined>;
  /** A file over `maxBytes` is `TOO_LARGE`, unread. */
  read(path: string, maxBytes: number): Promise<FileContent | undefined>;
  /** Whether the file holds `bytes` at `offset`; with no offset, whether they are all that it holds. */
  holds(path: string, bytes: Buffer, offset?: number): Promise<boolean>;
  list(folder: string): Promise<string[] | undefined>;
  /** Without `parents` it fails in a missing folder, which keeps a late write from bringing back a deleted team. */
  makeFolder(path: string, options?: { parents?: boolean }): Promise<void>;
  stage(path: string, bytes: Buffer): Promise<Staged>;
  /** Stages and commits. For a file that has a lock, use the `HeldLocks` of that lock. */
  replace(path: string, bytes: Buffer): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  /** Removes a file, if it is there. */
  remove(path: string): Promise<void>;
  /** Removes a folder with all that it holds, in one step as others see it. */
  removeFolder(path: string): Promise<void>;
  /** Makes a folder's renames durable, and now and then sweeps up what crashed writers left in it. */
  finishWrites(folder: string): Promise<void>;
  /** One try at a lock: `undefined` if someone holds it. A stale lock is broken. */
  tryLock(path: string): Promise<Lock | undefined>;
  /** Watches the entries of one folder, which need not exist yet. It keeps no process alive. */
  watch(folder: string, hint: Hint): Watch;
}
