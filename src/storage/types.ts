// What `Storage` takes and gives.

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
