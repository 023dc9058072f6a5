import { isTeamsError, messageOf, TeamsError } from '../errors.js';
import type { Files } from '../files/open-files.js';
import { ChangeSignal } from '../storage/watch/change-signal.js';
import { sleep } from '../util/async/clock.js';
import { RepeatFilter } from '../util/repeat-filter.js';
import { SharedRun } from '../util/async/shared-run.js';
import type { TeamEvent } from '../protocol/team-events.js';
import { WatchedState } from './watched-state.js';

/** How soon a file that was in the middle of a write is read again. */
const UNSETTLED_RETRY_MS = 20;

export interface WatchSettings {
  team: string | undefined;
  pollMs: number;
  /** Aborts when the watcher closes. */
  signal: AbortSignal;
  emit: (event: TeamEvent) => void;
}

/** Decides when a watcher reads the files: on a file event, on the poll, and on request. One pass runs at a time. */
export class WatchScheduler {
  private readonly state: WatchedState;
  /** Watches `teams/` and `tasks/` for folders that come and go. Its poll is the watcher's poll. */
  private readonly roots: ChangeSignal;
  /** Each pass resolves to whether it met no write in progress. */
  private readonly passes = new SharedRun(() => this.pass());
  private readonly failures: RepeatFilter;
  private areRootsStale = true;
  private hasStarted = false;
  private cancelRetry: (() => void) | undefined;

  constructor(
    private readonly files: Files,
    private readonly settings: WatchSettings,
  ) {
    const onStale = () => void this.passes.run();
    this.state = new WatchedState(files, settings.team, onStale, (event) => this.emit(event));
    this.roots = new ChangeSignal(files.storage, () => true, settings.pollMs);
    this.failures = new RepeatFilter(files.storage.clock);
  }

  /** Takes in the files as they are now, without events, and then follows them. */
  async start(): Promise<void> {
    const { teams, tasks } = this.files.paths;
    await this.roots.watch([teams, tasks]);
    await this.flush();
    this.hasStarted = true;
    void this.roots.follow(this.settings.signal, async (names) => {
      this.areRootsStale = true;
      if (names === undefined) {
        for (const { watch } of this.state.all()) await watch.check();
        this.markAllStale();
      }
      await this.passes.run();
    });
  }

  /** Reads everything. It waits for writes in progress for as long as the store waits for a lock. */
  async flush(): Promise<void> {
    const { storage, locker, paths } = this.files;
    const deadline = storage.clock.elapsed() + locker.timeoutMs;
    this.markAllStale();
    while (!(await this.passes.run())) {
      if (storage.clock.elapsed() >= deadline) {
        const message = `Gave up waiting for a write to end under ${paths.root}. That file's changes come once it does.`;
        this.emit({ type: 'error', error: new TeamsError('LOCK_TIMEOUT', message, { team: this.settings.team }) });
        return;
      }
      await sleep(storage.clock, UNSETTLED_RETRY_MS);
    }
  }

  /** Call it once the watcher's signal has aborted. */
  async close(): Promise<void> {
    this.cancelRetry?.();
    await this.passes.settled();
    for (const { watch } of this.state.all()) await watch.close();
    await this.roots.close();
  }

  private isClosed(): boolean {
    return this.settings.signal.aborted;
  }

  private emit(event: TeamEvent): void {
    if (!this.isClosed() && (this.hasStarted || event.type === 'error')) this.settings.emit(event);
  }

  private markAllStale(): void {
    this.areRootsStale = true;
    for (const view of this.state.all()) view.markAllStale();
  }

  private async pass(): Promise<boolean> {
    const isSettled = this.isClosed() || (await this.read());
    this.cancelRetry?.();
    if (!isSettled && !this.isClosed()) {
      this.cancelRetry = this.files.storage.clock.timer(UNSETTLED_RETRY_MS, () => void this.passes.run());
    }
    return isSettled;
  }

  private async read(): Promise<boolean> {
    try {
      if (this.areRootsStale) {
        this.areRootsStale = false;
        await this.state.discover();
      }
      const isSettled = await this.state.refresh();
      this.failures.clear();
      return isSettled;
    } catch (cause) {
      const error = isTeamsError(cause)
        ? cause
        : new TeamsError('IO_ERROR', `Cannot watch: ${messageOf(cause)}`, { cause });
      if (this.failures.isNew(error.message)) this.emit({ type: 'error', error });
      // The next poll tries again.
      return true;
    }
  }
}
