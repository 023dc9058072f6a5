import type * as NodeFs from 'node:fs';
import type { Clock } from '../util/async/clock.js';

/** The calls that `node:fs` and memfs have in common, as far as the SDK needs them. */
export type SyncFs = Pick<
  typeof NodeFs,
  | 'closeSync'
  | 'fchmodSync'
  | 'fchownSync'
  | 'fstatSync'
  | 'lchownSync'
  | 'lstatSync'
  | 'mkdirSync'
  | 'openSync'
  | 'readSync'
  | 'readdirSync'
  | 'renameSync'
  | 'rmSync'
  | 'rmdirSync'
  | 'statSync'
  | 'unlinkSync'
  | 'utimesSync'
  | 'writeSync'
>;

export type Operation =
  | 'stat'
  | 'read'
  | 'list'
  | 'mkdir'
  | 'write'
  | 'append'
  | 'patch'
  | 'rename'
  | 'remove'
  | 'lock'
  | 'check-lock'
  | 'touch-lock'
  | 'unlock';

/** Runs before each file operation. It can wait, to let another writer go first, or throw, to fail the operation. */
export type Step = (operation: Operation, path: string) => Promise<void> | void;

/** Reports a change to an entry of a watched folder. `moved` means that the entry was added, removed or renamed. */
export type FolderListener = (name: string | undefined, moved: boolean) => void;

/** What differs between the disk and memory. */
export interface Driver {
  fs: SyncFs;
  clock: Clock;
  step?: Step | undefined;
  /** Whether every write updates a file's change time (`ctime`). On memfs it does not. */
  hasChangeTimes: boolean;
  /** Writes a new file. The umask can make its mode narrower than `mode`. */
  writeNew(path: string, bytes: Buffer, mode: number | undefined): Promise<void> | void;
  /** Runs `cleanup` if the process exits, and returns a function that cancels it. Files in memory need none. */
  cleanUpAtExit?: ((cleanup: () => void) => () => void) | undefined;
  syncFile?: ((fd: number) => Promise<void>) | undefined;
  syncFolder?: ((path: string) => Promise<void>) | undefined;
  /** Watches one folder that exists, and resolves to a function that stops watching. */
  watchFolder(path: string, listener: FolderListener): Promise<() => Promise<void> | void>;
}
