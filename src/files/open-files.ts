import type { TeamsWarning } from '../errors.js';
import { Locker } from '../locking/locker.js';
import { StableReader } from '../locking/stable-reader.js';
import { Paths } from '../protocol/paths.js';
import type { Storage } from '../storage/storage.js';
import { RepeatFilter } from '../util/repeat-filter.js';
import { ConfigFiles } from './config/config-files.js';
import type { FileContext, Limits } from './file-context.js';
import { HistoryWriter } from '../history/log/history-writer.js';
import { Archives } from './inbox/archives.js';
import { InboxFiles } from './inbox/inbox-files.js';
import { TaskFolders } from './tasks/task-folders.js';

/** Every file under one root, with the caches and the lock queues that all clients of one store share. */
export interface Files extends FileContext {
  history: HistoryWriter;
  configs: ConfigFiles;
  inboxes: InboxFiles;
  archives: Archives;
  taskFolders: TaskFolders;
  /** Whether these are the files of a fake team. */
  isFake?: boolean;
  /** In a fake team, opens a store for one agent alone, so that a test can kill it. The result is a `TeamStore`. */
  openProcess?: (name: string, agent: { team: string; isRunning(): boolean; close(): Promise<void> }) => unknown;
  /** In a fake team, gives a signal that aborts with the error of a stand-in's script, to fail the clients' waits. */
  scriptFailure?: () => AbortSignal;
}

export interface FilesOptions {
  root: string;
  limits: Limits;
  lockTimeoutMs: number;
  warn: (warning: TeamsWarning) => void;
}

export function openFiles(storage: Storage, { root, limits, lockTimeoutMs, warn }: FilesOptions): Files {
  const warned = new RepeatFilter(storage.clock);
  const warnOnce = (warning: TeamsWarning) => {
    if (warned.isNew(warning.message, warning.message)) warn(warning);
  };
  const paths = new Paths(root);
  const history = new HistoryWriter({ storage, paths, limits, warnOnce });
  const locker = new Locker(storage, lockTimeoutMs, warn, (path, bytes, at) => history.noteFile(path, bytes, at));
  const reader = new StableReader(storage, locker, limits.fileBytes);
  const context = { storage, paths, limits, locker, reader, warn, warnOnce };
  const configs = new ConfigFiles(context);
  const inboxes = new InboxFiles(context, history);
  const archives = new Archives(context, inboxes);
  return { ...context, history, configs, inboxes, archives, taskFolders: new TaskFolders(context, configs) };
}
