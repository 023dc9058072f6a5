import { isTeamsError } from '../errors.js';
import { encodeLines } from './log/history-lines.js';
import { LogReader } from './log-reader.js';
import { LogUpdater } from './log-updater.js';
import type { Files } from '../files/open-files.js';
import { checkName, foldersOf, toFileName } from '../protocol/names.js';
import { stemOf } from '../protocol/paths.js';
import { ChangeSignal } from '../storage/watch/change-signal.js';
import { internalsOf } from '../teams/store-internals.js';
import type { TeamStore } from '../teams/team-store.js';

/** How long to wait for a file that is being written. The end of that write starts the next update anyway. */
const WRITE_WAIT_MS = 20;

class Recorder {
  private onEnd: (() => void) | undefined;
  /** Resolves when a history that it was recording ends, as when the team is deleted. It then waits for the next. */
  readonly ended: Promise<void>;
  private readonly stop = new AbortController();
  private readonly changes: ChangeSignal;
  private updater: LogUpdater | undefined;
  /** The last log, until its team is gone. A folder is removed file by file, so the marker can go before the config. */
  private unended: LogUpdater | undefined;
  private following: Promise<void> | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    private readonly files: Files,
    private readonly team: string,
  ) {
    this.changes = new ChangeSignal(files.storage, (name) => stemOf(name) !== undefined);
    this.ended = new Promise((resolve) => (this.onEnd = resolve));
  }

  async start(): Promise<void> {
    await this.changes.watch(foldersOf(this.team).map((folder) => this.files.paths.team(folder)));
    await this.update();
    this.following = this.changes.follow(this.stop.signal, (names) => this.update(names));
  }

  /** Notes what is on disk by now, and stops. */
  close(): Promise<void> {
    return (this.closing ??= this.finish());
  }

  private async finish(): Promise<void> {
    this.stop.abort();
    await this.following;
    await this.update();
    await this.changes.close();
  }

  private async update(names?: Set<string>): Promise<void> {
    try {
      await this.files.locker.settle({ timeoutMs: WRITE_WAIT_MS }, async () => {
        const isNew = await this.followLog();
        await this.updater?.update(isNew ? undefined : names);
      });
    } catch (error) {
      if (!isTeamsError(error, 'LOCK_TIMEOUT')) this.files.history.warnOfGap(this.team, error);
    }
  }

  /** Turns to the log that the team keeps now, if any. Returns whether that is another than before. */
  private async followLog(): Promise<boolean> {
    const { storage, paths, configs, history } = this.files;
    const path = await history.logOf(toFileName(this.team));
    const isKept = path !== undefined && (await storage.stat(path)) !== undefined;
    if (isKept ? path === this.updater?.log.path : !this.unended) return false;
    const place = await configs.tryFind(this.team);
    if (place?.damage) return false;
    if (this.unended && (!place?.config || place.config.createdAt !== this.unended.place.config?.createdAt)) {
      await storage.append(this.unended.log.path, encodeLines([{ kind: 'end', at: storage.clock.now() }]));
      this.unended = undefined;
    }
    if (this.updater) this.onEnd?.();
    this.updater = undefined;
    if (!isKept || !place?.config) return false;
    const log = new LogReader(this.files, path);
    await log.header();
    await this.changes.watch(place.folders.flatMap((folder) => [paths.inboxes(folder), paths.taskList(folder)]));
    this.updater = this.unended = new LogUpdater(this.files, log, place);
    return true;
  }
}

/**
 * Adds to a team's history what other programs write, for as long as the team keeps one. It does not turn the history
 * on. Its failures are warnings, and it keeps the process alive until it is closed.
 */
export async function recordHistory(store: TeamStore, team: string): Promise<Recorder> {
  const recorder = new Recorder(internalsOf(store), checkName(team, 'team'));
  await recorder.start();
  return recorder;
}
