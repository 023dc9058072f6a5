import { isDeepStrictEqual } from 'node:util';
import { isRetry } from '../locking/retry.js';
import { compareIds } from '../protocol/task-file.js';
import { stemOf } from '../protocol/paths.js';
import { isFileFault } from '../storage/io.js';
import type { TeamPlace } from '../files/config/config-files.js';
import { arrivalKey, isMessage } from '../files/inbox/inbox-snapshot.js';
import type { Files } from '../files/open-files.js';
import { encodeLines, messageLine, type HistoryLine } from './log/history-lines.js';
import type { LogReader } from './log-reader.js';
import { RecordedState } from './recorded-state.js';

/** Gives the lines that one file's state adds to the log. A damaged file adds none until it is mended. */
type Comparison = (stamp: { at: number; after: number }) => Promise<HistoryLine[]>;

/** Adds to a log what the team's files hold and the log does not. It takes no lock. */
export class LogUpdater {
  private readonly state: RecordedState;
  /** The version in which each file last agreed with the log. */
  private readonly agreed = new Map<string, string>();

  /** `log` has been read up to the end of its header. */
  constructor(
    private readonly files: Files,
    readonly log: LogReader,
    readonly place: TeamPlace,
  ) {
    this.state = new RecordedState(place.name, true);
  }

  /** Looks at the files with these names, or else at all. If one was being written, it throws `Retry` after the rest. */
  async update(names?: ReadonlySet<string>): Promise<void> {
    const { paths, configs, taskFolders } = this.files;
    const { home, folders } = this.place;
    const named = names && [...names].flatMap((name) => stemOf(name) ?? []);
    const comparisons = new Map<string, Comparison>([[paths.config(home), (stamp) => this.compareConfig(stamp)]]);
    await this.readLog();
    for (const folder of folders) {
      for (const inbox of named ?? (await configs.inboxesOf({ folders: [folder] })))
        comparisons.set(paths.inbox(folder, inbox), ({ at }) => this.compareInbox(folder, inbox, at));
    }
    for (const folder of folders) {
      const list = taskFolders.at(folder);
      const noted = named ? [] : [...this.state.tasksIn(folder)].flatMap(([id, { value }]) => (value ? id : []));
      for (const id of [...(named ?? (await list.ids())), ...noted].sort(compareIds))
        comparisons.set(list.pathOf(id), (stamp) => this.compareTask(folder, id, stamp));
    }
    let retry: Error | undefined;
    for (const [path, compare] of comparisons) {
      await this.updateFile(path, compare).catch((error: unknown) => {
        if (isRetry(error)) retry = error;
        else if (isFileFault(error)) this.files.history.warnOfGap(this.place.name, error);
        else throw error;
      });
    }
    if (retry) throw retry;
  }

  private async readLog(): Promise<void> {
    for await (const { line, offset } of this.log.lines()) this.state.apply(line, offset);
  }

  private async updateFile(path: string, compare: Comparison): Promise<void> {
    const { storage } = this.files;
    const version = (await storage.stat(path))?.version;
    if (version !== undefined && version === this.agreed.get(path)) return;
    this.agreed.delete(path);
    // A second round mends a line that another process's line has overtaken. After that, the next update does.
    for (let round = 0; round < 2; round++) {
      const lines = await compare({ at: storage.clock.now(), after: this.log.offset });
      if (lines.length === 0) {
        if (version !== undefined) this.agreed.set(path, version);
        return;
      }
      await storage.append(this.log.path, encodeLines(lines), path);
      await this.readLog();
    }
  }

  private async compareConfig(stamp: Parameters<Comparison>[0]): Promise<HistoryLine[]> {
    const { config, raw } = (await this.files.configs.tryReadAt(this.place.home)) ?? {};
    if (!config || config.createdAt !== this.place.config?.createdAt) return [];
    const isNoted = JSON.stringify(config) === JSON.stringify(this.state.config?.value);
    return isNoted ? [] : [{ kind: 'config', ...stamp, file: raw }];
  }

  private async compareTask(folder: string, id: string, stamp: Parameters<Comparison>[0]): Promise<HistoryLine[]> {
    const found = await this.files.taskFolders.at(folder).tryRead(id);
    if (found?.damage || isDeepStrictEqual(found?.task, this.state.tasksIn(folder).get(id)?.value)) return [];
    return [{ kind: 'task', ...stamp, folder, id, file: found?.raw ?? null }];
  }

  private async compareInbox(folder: string, inbox: string, at: number): Promise<HistoryLine[]> {
    const { raw, snapshot, damage } = await this.files.inboxes.tryRead(this.files.paths.inbox(folder, inbox));
    if (!raw || damage) return [];
    const noted = this.state.messagesIn(folder, inbox);
    const present = new Set<string>();
    const additions = snapshot.entries.filter(isMessage).flatMap((entry) => {
      const key = arrivalKey(entry);
      present.add(key);
      const known = noted.get(key);
      if (known && (known.isRead || !entry.read)) return [];
      return messageLine({ type: known ? 'message:read' : 'message', snapshot, entry }, folder, inbox, at);
    });
    const removals = [...noted].flatMap(([key, { line }]): HistoryLine[] =>
      line && !present.has(key) ? [{ ...line, kind: 'message:removed', at }] : [],
    );
    return [...removals, ...additions];
  }
}
