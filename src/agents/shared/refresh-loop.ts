import { foldersOf } from '../../protocol/names.js';
import { ChangeSignal } from '../../storage/watch/change-signal.js';
import { unlessAborted } from '../../util/async/deadline.js';
import { SharedRun } from '../../util/async/shared-run.js';
import type { AgentContext } from './agent-context.js';

const matters = (name: string) => /\.json$|^\.interrupt-[^.]+$/.test(name);

/** Has an agent read its team's files whenever they may have changed, one refresh at a time. It keeps the process alive. */
export class RefreshLoop {
  readonly #changes: ChangeSignal;
  readonly #refreshes: SharedRun<void>;
  readonly #waitingForRefresh = new Set<() => void>();
  #cancelTimer: (() => void) | undefined;

  constructor(
    private readonly agent: AgentContext,
    update: () => Promise<void>,
  ) {
    this.#changes = new ChangeSignal(agent.storage, matters);
    this.#refreshes = new SharedRun(async () => {
      if (!agent.signal.aborted) await agent.attempt('read the team', update);
      for (const resolve of this.#waitingForRefresh) resolve();
      this.#waitingForRefresh.clear();
    });
  }

  async start(): Promise<void> {
    const { paths, team } = this.agent;
    const folders = foldersOf(team).flatMap((name) => [paths.team(name), paths.inboxes(name), paths.taskList(name)]);
    await this.#changes.watch(folders);
    void this.agent.attempt('watch the team', () => this.#changes.follow(this.agent.signal, () => this.refresh()));
    await this.refresh();
  }

  /** Resolves after a refresh that began after this call. It never rejects. */
  refresh(): Promise<void> {
    return this.#refreshes.run();
  }

  /** Asks for a refresh in `ms`, in place of the one that was last asked for in this way. */
  refreshIn(ms: number): void {
    this.#cancelTimer?.();
    if (ms === Infinity || this.agent.signal.aborted) return;
    this.#cancelTimer = this.agent.clock.timer(ms, () => void this.refresh());
  }

  /** Tries `check` after a new refresh, and after each later one, until it returns a value. */
  async until<T>(check: () => Promise<T | undefined> | T | undefined, signal: AbortSignal): Promise<T> {
    for (let refreshed = this.refresh(); ;) {
      await unlessAborted(refreshed, signal);
      refreshed = new Promise((resolve) => this.#waitingForRefresh.add(resolve));
      const value = await check();
      if (value !== undefined) return value;
    }
  }

  /** Call it once the agent's signal has aborted. */
  async stop(): Promise<void> {
    this.#cancelTimer?.();
    await Promise.all([this.#refreshes.settled(), this.#changes.close()]);
  }
}
