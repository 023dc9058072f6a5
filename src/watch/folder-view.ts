import { join } from 'node:path';
import { isTeamsError, type TeamsError } from '../errors.js';
import { isRetry } from '../locking/retry.js';
import { stemOf } from '../protocol/paths.js';
import { compareIds } from '../protocol/task-file.js';
import type { Storage } from '../storage/storage.js';
import type { Watch } from '../storage/types.js';
import { RepeatFilter } from '../util/repeat-filter.js';

export interface ViewOptions<State> {
  path: string;
  /** Only this file, without its `.json`. */
  only?: string;
  /** Resolves to `undefined` for a missing file, and throws for one that cannot be read. */
  read: (stem: string) => Promise<State | undefined>;
  onStale: () => void;
  onError: (error: TeamsError) => void;
}

interface Seen<State> {
  state: State | undefined;
  version?: string | undefined;
}

/** The JSON files of one folder as last seen, and which of them may have changed since. */
export class FolderView<State> {
  readonly watch: Watch;
  private readonly files = new Map<string, Seen<State>>();
  private stale = new Set<string>();
  private isAllStale = true;
  /** The failures that have been reported, by file. A failure of the folder itself has the default topic. */
  private readonly failures: RepeatFilter;

  constructor(
    private readonly storage: Storage,
    private readonly options: ViewOptions<State>,
  ) {
    this.failures = new RepeatFilter(storage.clock, { topicsKept: Infinity });
    this.watch = storage.watch(options.path, (name) => {
      const stem = name === undefined ? undefined : stemOf(name);
      if (name === undefined) this.isAllStale = true;
      else if (stem !== undefined && stem === (options.only ?? stem)) this.stale.add(stem);
      else return;
      options.onStale();
    });
  }

  get isStale(): boolean {
    return this.isAllStale || this.stale.size > 0;
  }

  get isEmpty(): boolean {
    return this.files.size === 0;
  }

  /** A file as last seen. One that could never be read has no state. */
  seen(stem: string): { state: State | undefined } | undefined {
    return this.files.get(stem);
  }

  markAllStale(): void {
    this.isAllStale = true;
  }

  /** Reads what may have changed. Returns `false` if a write in progress kept a file from being read. */
  async refresh(
    onChange: (stem: string, before: State | undefined, after: State | undefined) => void,
  ): Promise<boolean> {
    const { stale, isAllStale } = this;
    [this.stale, this.isAllStale] = [new Set(), false];
    await this.watch.ready;
    const stems = isAllStale ? new Set([...stale, ...this.files.keys(), ...(await this.list())]) : stale;
    let isSettled = true;
    for (const stem of [...stems].sort(compareIds)) {
      const before = this.files.get(stem);
      try {
        const version = (await this.storage.stat(join(this.options.path, `${stem}.json`)))?.version;
        if (version !== undefined && version === before?.version) continue;
        const state = await this.options.read(stem);
        this.failures.clear(stem);
        if (state === undefined) this.files.delete(stem);
        else this.files.set(stem, { state, version });
        if (state !== before?.state) onChange(stem, before?.state, state);
      } catch (error) {
        if (isRetry(error)) {
          this.stale.add(stem);
          isSettled = false;
        } else {
          this.report(error, stem);
          this.files.set(stem, { state: before?.state });
        }
      }
    }
    return isSettled;
  }

  private async list(): Promise<string[]> {
    const { only, path } = this.options;
    try {
      const stems = only ? [only] : ((await this.storage.list(path)) ?? []).flatMap((name) => stemOf(name) ?? []);
      this.failures.clear();
      return stems;
    } catch (error) {
      this.report(error);
      return [];
    }
  }

  /** Reports a failure once, however many polls find it. */
  private report(error: unknown, stem?: string): void {
    if (!isTeamsError(error)) throw error;
    if (this.failures.isNew(error.message, stem)) this.options.onError(error);
  }
}
