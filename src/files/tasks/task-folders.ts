import { isDeepStrictEqual } from 'node:util';
import { ignoring, TeamsWarning } from '../../errors.js';
import { isDeviceName, refuseDeviceName } from '../../platform/file-system.js';
import { toFileName } from '../../protocol/names.js';
import { stemOf } from '../../protocol/paths.js';
import { crashed, freed, type Task } from '../../protocol/task-file.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { listedFoldersOf, type ConfigFiles } from '../config/config-files.js';
import type { FileContext } from '../file-context.js';
import { changeTask } from './change-task.js';
import { HIGH_WATER_FILE, TaskFolder } from './task-folder.js';

const LISTS_KEPT = 64;

interface FreeOptions extends WaitOptions {
  /** Whether someone else now holds the member's name, and with it the tasks that are not yet freed. */
  hasSuccessor: () => Promise<boolean>;
  onFreed?: ((id: string) => void) | undefined;
  /** The member died, so each task that it was working on counts a crash. */
  crashed?: boolean | undefined;
  /** A bot that starts again under the member's name takes back the tasks that are still free. */
  isBot?: boolean;
}

/** Finds the folder of a team's tasks. */
export class TaskFolders {
  /** The task folders of teams that this store has deleted, which no later write may make again. */
  readonly deleted = new BoundedMap<string, true>(1000);
  private readonly lists = new BoundedMap<string, TaskFolder>(LISTS_KEPT);

  constructor(
    private readonly context: FileContext,
    private readonly configs: ConfigFiles,
  ) {}

  at(folder: string): TaskFolder {
    return this.lists.set(folder, this.lists.get(folder) ?? new TaskFolder(this.context, folder));
  }

  /** Opens a team's list, or the list with this id. If a team's name leads to two folders, it takes the one in use. */
  async open(team: string, options: WaitOptions): Promise<{ list: TaskFolder; hasTeam: boolean }> {
    const place = await this.configs.find(team, options);
    // Many names share a folder, and a name that is only similar must not reach another team's tasks.
    if (!place && toFileName(team) !== team && (await this.configs.find(toFileName(team), options))) {
      throw await this.configs.notFound(team);
    }
    const named = toFileName(team);
    if (!place && isDeviceName(named) && !(await this.context.storage.stat(this.context.paths.taskList(named)))) {
      refuseDeviceName(named, 'task list');
    }
    // Where case is ignored, a team's two folders are one, and `folders` holds only one spelling of it.
    const isSecondSpelling = place && !place.folders.includes(named) && listedFoldersOf(place).includes(named);
    const folders = isSecondSpelling ? place.folders : [...new Set([named, ...(place?.folders ?? [])])];
    const folder = folders.length > 1 ? await this.choose(team, folders) : folders[0];
    return { list: this.at(folder ?? named), hasTeam: place !== undefined };
  }

  /** Puts a member's unfinished tasks back to `pending` with no owner, as Claude Code does at a shutdown. */
  async free(folders: string[], member: { name: string; agentId?: string }, options: FreeOptions): Promise<void> {
    const { hasSuccessor, onFreed, crashed: hasDied, isBot, ...wait } = options;
    const free = (task: Task) => ({
      ...(hasDied && task.status === 'in_progress' ? crashed(task, this.context.storage.clock.now()) : freed(task)),
      freedFrom: isBot && !task.isDraft ? member.name : undefined,
    });
    const isTheirs = (task: Task | undefined): task is Task =>
      task?.owner !== undefined && task.status !== 'completed' && [member.name, member.agentId].includes(task.owner);
    for (const list of folders.map((folder) => this.at(folder))) {
      for (const [id, listed] of await list.readAll(wait)) {
        // A successor joins before it claims. So if there is none after the task was read, that claim is the member's,
        // and it is freed only if the task is still as it was read.
        for (let seen = listed; isTheirs(seen);) {
          if (await hasSuccessor()) return;
          const expected: Task = seen;
          const attempt = { isUnchanged: false };
          const freeIfUnchanged = (task: Task) => {
            attempt.isUnchanged = isDeepStrictEqual(task, expected);
            return attempt.isUnchanged ? free(task) : task;
          };
          seen = await changeTask(list, id, wait, freeIfUnchanged).catch(ignoring('TASK_NOT_FOUND'));
          if (attempt.isUnchanged) onFreed?.(id);
        }
      }
    }
  }

  private async choose(team: string, folders: string[]): Promise<string | undefined> {
    const { storage, paths, warnOnce } = this.context;
    const found = [];
    for (const folder of folders) found.push({ folder, names: await storage.list(paths.taskList(folder)) });
    const [first, second] = found.filter(({ names }) => names?.some(stemOf)).map(({ folder }) => folder);
    if (first !== undefined && second !== undefined) {
      const message = `Team ${quote(team)} has two task lists. Using ${quote(first)}; name ${quote(second)} as the team to use the other.`;
      warnOnce(new TeamsWarning('SPLIT_TEAM', message, { path: paths.taskList(second), team }));
    }
    return (
      first ?? (found.find(({ names }) => names?.includes(HIGH_WATER_FILE)) ?? found.find(({ names }) => names))?.folder
    );
  }
}
