import { listedFoldersOf, type TeamPlace } from '../files/config/config-files.js';
import type { InboxSnapshot } from '../files/inbox/inbox-snapshot.js';
import { cloneJson } from '../files/json/json-file.js';
import type { Files } from '../files/open-files.js';
import { foldersOf, toFileName, toSlug } from '../protocol/names.js';
import type { Task } from '../protocol/task-file.js';
import { FolderView, type ViewOptions } from './folder-view.js';
import { diffConfig, diffInbox, diffTask } from '../files/state-diff.js';
import type { TeamEvent } from '../protocol/team-events.js';

interface TeamViews {
  config: FolderView<TeamPlace>;
  inboxes: FolderView<InboxSnapshot>;
}

/** Everything that one watcher has seen, folder by folder. */
export class WatchedState {
  private readonly teams = new Map<string, TeamViews>();
  private readonly lists = new Map<string, FolderView<Task>>();
  /** The team that each folder belongs to, kept past the config's deletion for the removals that follow it. */
  private readonly places = new Map<string, TeamPlace>();

  constructor(
    private readonly files: Files,
    private readonly team: string | undefined,
    private readonly onStale: () => void,
    private readonly emit: (event: TeamEvent) => void,
  ) {}

  all(): FolderView<unknown>[] {
    return [...[...this.teams.values()].flatMap(({ config, inboxes }) => [config, inboxes]), ...this.lists.values()];
  }

  /** Starts on the folders that have appeared, and lets go of those that are gone and fully reported. */
  async discover(): Promise<void> {
    const { configs, paths } = this.files;
    const isWanted = (folder: string) => this.team === undefined || toSlug(folder) === toSlug(this.team);
    const teams = new Set((await configs.foldersIn(paths.teams)).filter(isWanted));
    const lists = new Set((await configs.foldersIn(paths.tasks)).filter(isWanted));
    for (const folder of teams) if (!this.teams.has(folder)) this.teams.set(folder, this.teamViews(folder));
    for (const folder of lists) if (!this.lists.has(folder)) this.lists.set(folder, this.listView(folder));
    for (const [folder, { config, inboxes }] of this.teams) {
      if (!teams.has(folder) && (await closeIfEmpty(config, inboxes))) this.teams.delete(folder);
    }
    for (const [folder, view] of this.lists)
      if (!lists.has(folder) && (await closeIfEmpty(view))) this.lists.delete(folder);
    for (const [folder, place] of this.places) {
      if (!listedFoldersOf(place).some((each) => this.teams.has(each) || this.lists.has(each)))
        this.places.delete(folder);
    }
  }

  /** Emits what has changed. Returns `false` if a write in progress kept a file from being read. */
  async refresh(): Promise<boolean> {
    const settled = [];
    const removals: (() => void)[] = [];
    for (const [folder, { config }] of this.teams) {
      if (!config.isStale) continue;
      settled.push(
        await config.refresh((_, before, after) => {
          if (after) for (const each of listedFoldersOf(after)) this.places.set(each, after);
          const changes = diffConfig(this.nameOf(folder), before?.config, after?.config);
          this.emitFor(folder, cloneJson(changes.additions));
          removals.push(() => this.emitFor(folder, cloneJson(changes.removals)));
        }),
      );
    }
    for (const [folder, { inboxes }] of this.teams) {
      if (!inboxes.isStale) continue;
      settled.push(
        await inboxes.refresh((stem, before, after) => {
          const member = this.places.get(folder)?.config?.members.find(({ name }) => toFileName(name) === stem);
          this.emitFor(folder, diffInbox(this.nameOf(folder), member?.name ?? stem, before, after));
        }),
      );
    }
    for (const [folder, tasks] of this.lists) {
      if (!tasks.isStale) continue;
      // A task's state depends on its blockers, so the whole list is read before the first event.
      const changes: [Task | undefined, Task | undefined][] = [];
      settled.push(await tasks.refresh((_, before, after) => changes.push([before, after])));
      const now = this.files.storage.clock.now();
      for (const [before, after] of changes)
        this.emitFor(folder, cloneJson(diffTask(this.nameOf(folder), before, after, now, (id) => tasks.seen(id))));
    }
    for (const emitRemovals of removals) emitRemovals();
    return settled.every(Boolean);
  }

  private nameOf(folder: string): string {
    return (
      this.places.get(folder)?.name ??
      (this.team !== undefined && toFileName(this.team) === folder ? this.team : folder)
    );
  }

  private emitFor(folder: string, events: TeamEvent[]): void {
    const name = this.nameOf(folder);
    // Names that differ only in case or punctuation can be different teams.
    if (this.team === undefined || name === this.team || foldersOf(name).includes(this.team)) events.forEach(this.emit);
  }

  private view<State>(options: Pick<ViewOptions<State>, 'path' | 'only' | 'read'>): FolderView<State> {
    return new FolderView(this.files.storage, {
      ...options,
      onStale: this.onStale,
      onError: (error) => this.emit({ type: 'error', error }),
    });
  }

  private teamViews(folder: string): TeamViews {
    const { paths, configs, inboxes } = this.files;
    const readInbox = async (stem: string) => {
      const { raw, snapshot } = throwIfDamaged(await inboxes.tryRead(paths.inbox(folder, stem)));
      return raw && snapshot;
    };
    return {
      config: this.view({
        path: paths.team(folder),
        only: 'config',
        read: async () => throwIfDamaged(await configs.tryReadAt(folder)),
      }),
      inboxes: this.view({ path: paths.inboxes(folder), read: readInbox }),
    };
  }

  private listView(folder: string): FolderView<Task> {
    const { paths, taskFolders } = this.files;
    return this.view({
      path: paths.taskList(folder),
      read: async (id) => throwIfDamaged(await taskFolders.at(folder).tryRead(id))?.task,
    });
  }
}

function throwIfDamaged<FileRead extends { damage?: Error | undefined } | undefined>(found: FileRead): FileRead {
  if (found?.damage) throw found.damage;
  return found;
}

async function closeIfEmpty(...views: FolderView<unknown>[]): Promise<boolean> {
  for (const view of views) view.markAllStale();
  if (!views.every(({ isEmpty }) => isEmpty)) return false;
  for (const { watch } of views) await watch.close();
  return true;
}
