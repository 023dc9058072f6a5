import { TeamsError } from '../errors.js';
import type { Files } from '../files/open-files.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import { refuseTeamSlip } from '../teams/refuse-slips.js';
import { quote } from '../util/text.js';
import type { WaitOptions } from '../util/wait-options.js';

/** Finds a queue's task folder for each call. It makes a missing folder, unless its team has been deleted. */
export class TaskFolderFinder {
  private hadTeam = false;
  private hasComparedNames = false;

  constructor(
    private readonly files: Files,
    private readonly team: string,
  ) {}

  async open(options: WaitOptions): Promise<TaskFolder> {
    return (await this.find(options)).list;
  }

  /** For a wait, which would never end once its team is deleted. */
  async openUnlessDeleted(options: WaitOptions): Promise<TaskFolder> {
    const { storage, configs, taskFolders } = this.files;
    const { list, hasTeam } = await this.find(options);
    const isDeleted = this.hadTeam || (taskFolders.deleted.get(list.folder) && !(await storage.stat(list.path)));
    if (!hasTeam && isDeleted) throw await configs.notFound(this.team);
    return list;
  }

  /** Opens the folder, and makes it if it is missing. `needed` holds the ids of tasks that must exist already. */
  async make(needed: string[], options: WaitOptions): Promise<TaskFolder> {
    const { storage, configs, taskFolders } = this.files;
    const seen = await this.open(options);
    if (await storage.stat(seen.path)) return seen;
    // The team is looked up again, because the folder may be missing through a delete that has only just finished.
    const { list, hasTeam } = await this.find(options);
    if (!hasTeam && (this.hadTeam || taskFolders.deleted.get(list.folder))) throw await configs.notFound(this.team);
    if (!hasTeam && /[/\\]|^\.+$/.test(this.team)) {
      throw new TeamsError('INVALID_NAME', `${quote(this.team)} is a path. A new task list needs a name.`);
    }
    if (needed[0] !== undefined) throw list.notFound(needed[0]);
    await storage.makeFolder(list.path, { parents: true });
    return list;
  }

  private async find(options: WaitOptions): Promise<{ list: TaskFolder; hasTeam: boolean }> {
    const found = await this.files.taskFolders.open(this.team, options);
    this.hadTeam ||= found.hasTeam;
    if (!this.hadTeam && !this.hasComparedNames) await refuseTeamSlip(this.files, this.team);
    this.hasComparedNames = true;
    return found;
  }
}
