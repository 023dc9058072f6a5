import type { Watch } from '../../storage/storage.js';
import { unlessAborted } from '../../util/deadline.js';
import type { AgentContext } from './agent-context.js';

// File events can be missed, and a process's death makes none.
const POLL_MS = 1000;

const matters = (name: string | undefined) => name === undefined || /\.json$|^\.interrupt-[^.]+$/.test(name);

/** Runs an agent's look at the files whenever they may have changed, one look at a time. It keeps the process alive. */
export class RefreshLoop {
  #watches: Watch[] = [];
  #last: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;
  #cancelPoll: (() => void) | undefined;
  #cancelAlarm: (() => void) | undefined;
  readonly #sleepers = new Set<() => void>();

  constructor(
    private readonly agent: AgentContext,
    private readonly update: () => Promise<void>,
  ) {}

  async start(folders: string[]): Promise<void> {
    const hint = (name?: string) => void (matters(name) && this.refresh());
    this.#watches = folders.map((folder) => this.agent.storage.watch(folder, hint));
    await Promise.all(this.#watches.map(({ ready }) => ready));
    this.#poll();
    await this.refresh();
  }

  /** Resolves after a look that began after this call. It never rejects. */
  refresh(): Promise<void> {
    this.#queued ??= this.#last = this.#last.then(async () => {
      this.#queued = undefined;
      if (!this.agent.signal.aborted) await this.agent.attempt('read the team', this.update);
      for (const wake of this.#sleepers) wake();
      this.#sleepers.clear();
    });
    return this.#queued;
  }

  /** Asks for a look in `ms`, in place of the one last asked for. */
  refreshIn(ms: number): void {
    this.#cancelAlarm?.();
    if (ms < Infinity && !this.agent.signal.aborted)
      this.#cancelAlarm = this.agent.clock.timer(ms, () => void this.refresh());
  }

  /** Tries `check` after a fresh look, and after each later one, until it gives something. */
  async until<T>(check: () => Promise<T | undefined> | T | undefined, signal: AbortSignal): Promise<T> {
    for (let refreshed = this.refresh(); ;) {
      await unlessAborted(refreshed, signal);
      refreshed = new Promise((resolve) => this.#sleepers.add(resolve));
      const value = await check();
      if (value !== undefined) return value;
    }
  }

  /** Call it once the seat's signal has aborted. */
  async stop(): Promise<void> {
    this.#cancelPoll?.();
    this.#cancelAlarm?.();
    await Promise.all([this.#last, ...this.#watches.map((watch) => watch.close())]);
  }

  #poll(): void {
    if (this.agent.signal.aborted) return;
    this.#cancelPoll = this.agent.clock.timer(POLL_MS, () => {
      this.#poll();
      for (const watch of this.#watches) void watch.check();
      void this.refresh();
    });
  }
}
