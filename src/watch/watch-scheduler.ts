import { isTeamsError, messageOf, TeamsError } from '../errors.js';
import type { Files } from '../files/open-files.js';
import type { Watch } from '../storage/storage.js';
import { sleep } from '../util/clock.js';
import type { TeamEvent } from './team-events.js';
import { WatchedState } from './watched-state.js';

const UNSETTLED_RETRY_MS = 20;

/** Decides when the files are read: on a hint, on the poll, and on request. One reading runs at a time. */
export class WatchScheduler {
  private readonly views: WatchedState;
  private readonly roots: Watch[];
  private areRootsStale = true;
  private isQuiet = true;
  private isClosed = false;
  private lastFailure: string | undefined;
  private nextPass: Promise<boolean> | undefined;
  private lastPass: Promise<unknown>;
  private cancelPoll: (() => void) | undefined;
  private cancelRetry: (() => void) | undefined;

  constructor(
    private readonly files: Files,
    private readonly options: { team: string | undefined; pollMs: number; emit: (event: TeamEvent) => void },
  ) {
    const onStale = () => void this.pass();
    this.views = new WatchedState(files, options.team, onStale, (event) => this.emit(event));
    this.roots = [files.paths.teams, files.paths.tasks].map((path) =>
      files.storage.watch(path, () => {
        this.areRootsStale = true;
        onStale();
      }),
    );
    this.lastPass = Promise.all(this.roots.map(({ ready }) => ready));
  }

  /** Takes in the state now, without events. */
  async start(): Promise<void> {
    await this.flush();
    this.isQuiet = false;
    this.poll();
  }

  /** Reads everything, and waits out the writes in progress for as long as a lock is waited for. */
  async flush(): Promise<void> {
    const { storage, locker } = this.files;
    const deadline = storage.clock.elapsed() + locker.timeoutMs;
    this.markAllStale();
    while (!(await this.pass())) {
      if (storage.clock.elapsed() >= deadline) {
        const message = `Gave up waiting for a write to end under ${this.files.paths.root}. That file's changes come once it does.`;
        this.emit({ type: 'error', error: new TeamsError('LOCK_TIMEOUT', message) });
        return;
      }
      await sleep(storage.clock, UNSETTLED_RETRY_MS);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.cancelPoll?.();
    this.cancelRetry?.();
    await this.lastPass;
    for (const watch of [...this.views.all().map((view) => view.watch), ...this.roots]) await watch.close();
  }

  private emit(event: TeamEvent): void {
    if (!this.isClosed && (!this.isQuiet || event.type === 'error')) this.options.emit(event);
  }

  private markAllStale(): void {
    this.areRootsStale = true;
    for (const view of this.views.all()) view.markAllStale();
  }

  /** This timer is what keeps a watching process alive. */
  private poll(): void {
    if (this.isClosed) return;
    const tick = async () => {
      for (const watch of [...this.roots, ...this.views.all().map((view) => view.watch)]) await watch.check();
      this.markAllStale();
      await this.pass();
      this.poll();
    };
    this.cancelPoll = this.files.storage.clock.timer(this.options.pollMs, () => void tick());
  }

  /** A reading that starts after this call. Resolves to whether it settled everything. */
  private pass(): Promise<boolean> {
    if (this.nextPass) return this.nextPass;
    this.nextPass = this.lastPass.then(async () => {
      this.nextPass = undefined;
      const isSettled = this.isClosed || (await this.read());
      this.cancelRetry?.();
      if (!isSettled && !this.isClosed)
        this.cancelRetry = this.files.storage.clock.timer(UNSETTLED_RETRY_MS, () => void this.pass());
      return isSettled;
    });
    this.lastPass = this.nextPass;
    return this.nextPass;
  }

  private async read(): Promise<boolean> {
    try {
      if (this.areRootsStale) {
        this.areRootsStale = false;
        await this.views.discover();
      }
      const isSettled = await this.views.refresh();
      this.lastFailure = undefined;
      return isSettled;
    } catch (cause) {
      const error = isTeamsError(cause)
        ? cause
        : new TeamsError('IO_ERROR', `Cannot watch: ${messageOf(cause)}`, { cause });
      if (error.message !== this.lastFailure) this.emit({ type: 'error', error });
      this.lastFailure = error.message;
      // The next poll tries again.
      return true;
    }
  }
}
