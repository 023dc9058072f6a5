import type { TeamsWarning } from '../errors.js';
import type { Locker } from '../locking/locker.js';
import type { StableReader } from '../locking/stable-reader.js';
import type { Paths } from '../protocol/paths.js';
import type { Storage } from '../storage/storage.js';

/**
 * Past these, a call fails with `TOO_LARGE` before it parses or writes anything. So does a call whose data would
 * not fit in the process's heap, whatever these limits are.
 */
export interface Limits {
  /** The text and summary of one message sent, in bytes. Default: 1 MiB. */
  messageBytes: number;
  /** One file, read or written, in bytes. Default: 256 MiB. */
  fileBytes: number;
  /** Levels of nesting in a payload, a result or metadata that the caller passes. Default: 64. */
  depth: number;
}

/** What every kind of file needs. There is one for each `TeamStore`. */
export interface FileContext {
  storage: Storage;
  paths: Paths;
  limits: Limits;
  locker: Locker;
  reader: StableReader;
  warn: (warning: TeamsWarning) => void;
  /** For a state that every read finds again. */
  warnOnce: (warning: TeamsWarning) => void;
}
