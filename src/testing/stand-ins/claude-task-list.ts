import { TeamsError } from '../../errors.js';
import { isNumericId, type TaskFile } from '../../protocol/task-file.js';
import { patched, withoutEmpty } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import { toJson } from '../team-files.js';
import type { ClaudeProcess } from './claude-process.js';
import { isFinished, isListed, isOpenTo, readyFor, seenByClaude } from './claude-task-rules.js';
import type { StandInTask, StandInTaskPatch } from './stand-in-types.js';

const union = (ids: string[], more: string[] = []) => [...new Set([...ids, ...more])];

/** A task list as Claude Code's task tools treat it. */
export class ClaudeTaskList {
  constructor(private readonly claude: ClaudeProcess) {}

  async get(id: string): Promise<TaskFile | undefined> {
    return seenByClaude(await this.claude.read(this.claude.files.task(id)));
  }

  async list(): Promise<TaskFile[]> {
    const tasks = [];
    for (const id of await this.ids()) tasks.push(await this.get(id));
    return tasks.filter(isListed);
  }

  /** Like `list`, but takes no step of the scheduler. An idle stand-in uses it to check whether there is work. */
  listSync(): TaskFile[] {
    const { files } = this.claude;
    return files
      .stems(files.tasks)
      .map((id) => seenByClaude(files.json(files.task(id))))
      .filter(isListed);
  }

  async create({ subject, description = '', activeForm, metadata, blockedBy }: StandInTask): Promise<TaskFile> {
    const { files } = this.claude;
    await this.claude.run(files.tasks, (fs) => fs.mkdirSync(files.tasks, { recursive: true }));
    await this.claude.createIfMissing(files.taskMarker, '');
    const task = await this.claude.locked(files.taskMarker, 'long', async () => {
      const id = String((await this.highestId()) + 1);
      const fields = { id, subject, description, activeForm, status: 'pending' as const };
      const created: TaskFile = withoutEmpty({ ...fields, blocks: [], blockedBy: [], metadata });
      await this.claude.writeInPlace(files.task(id), toJson(created));
      return created;
    });
    return blockedBy?.length ? this.update(task.id, { addBlockedBy: blockedBy }) : task;
  }

  async update(id: string, { addBlockedBy = [], metadata, ...fields }: StandInTaskPatch): Promise<TaskFile> {
    for (const blocker of addBlockedBy) await this.change(blocker, (task) => ({ blocks: union(task.blocks, [id]) }));
    return this.change(id, (task) => ({
      ...fields,
      blockedBy: union(task.blockedBy, addBlockedBy),
      metadata: metadata && patched(task.metadata ?? {}, metadata),
    }));
  }

  /** Starts the ready task with the lowest id that is free or is assigned to `owner`. */
  async claimNext(owner: string): Promise<TaskFile | undefined> {
    for (const { id } of readyFor(owner, await this.list())) {
      const path = this.claude.files.task(id);
      const claimed = await this.claude.tryLocked(path, 'long', async () => {
        const fresh = await this.get(id);
        if (!fresh || !isOpenTo(owner, fresh)) return undefined;
        return this.write(fresh, this.claude.isOld ? { owner } : { owner, status: 'in_progress' });
      });
      // Older Claude Code sets the status in a second write, with no lock.
      if (claimed?.value) return this.claude.isOld ? this.change(id, () => ({ status: 'in_progress' })) : claimed.value;
    }
    return undefined;
  }

  async delete(id: string): Promise<void> {
    const { files } = this.claude;
    await this.existing(id);
    await this.underTaskLock(id, async () => {
      await this.claude.writeInPlace(files.highWaterMark, String(await this.highestId()));
      await this.claude.remove(files.task(id));
    });
    const without = (ids: string[]) => ids.filter((other) => other !== id);
    for (const other of await this.list()) {
      if (![...other.blocks, ...other.blockedBy].includes(id)) continue;
      await this.change(other.id, (task) => ({ blocks: without(task.blocks), blockedBy: without(task.blockedBy) }));
    }
  }

  async freeTasksOf(owner: string): Promise<void> {
    for (const task of await this.list()) {
      if (task.owner === owner && task.status !== 'completed')
        await this.update(task.id, { status: 'pending', owner: null });
    }
  }

  async wipeIfFinished(): Promise<boolean> {
    const { files } = this.claude;
    if (!isFinished(await this.list())) return false;
    return this.claude.locked(files.taskMarker, 'long', async () => {
      if (!isFinished(await this.list())) return false;
      await this.claude.writeInPlace(files.highWaterMark, String(await this.highestId()));
      for (const id of await this.ids()) await this.claude.remove(files.task(id));
      return true;
    });
  }

  private ids(): Promise<string[]> {
    const { files } = this.claude;
    return this.claude.run(files.tasks, () => files.stems(files.tasks));
  }

  private async highestId(): Promise<number> {
    const ids = (await this.ids()).filter(isNumericId).map(Number);
    const mark = await this.claude.read(this.claude.files.highWaterMark);
    return ids.reduce((highest, id) => Math.max(highest, id), typeof mark === 'number' ? mark : 0);
  }

  private async existing(id: string): Promise<TaskFile> {
    const task = await this.get(id);
    if (task) return task;
    const path = this.claude.files.task(id);
    const message = `The stand-in sees no task ${quote(id)}: ${path} is missing, or is not as Claude Code needs it.`;
    throw new TeamsError('TASK_NOT_FOUND', message, { path });
  }

  private change(id: string, patch: (task: TaskFile) => object): Promise<TaskFile> {
    return this.underTaskLock(id, async () => {
      const task = await this.existing(id);
      return this.write(task, patch(task));
    });
  }

  private underTaskLock<T>(id: string, action: () => Promise<T>): Promise<T> {
    return this.claude.isOld ? action() : this.claude.locked(this.claude.files.task(id), 'long', action);
  }

  private async write(task: TaskFile, patch: object): Promise<TaskFile> {
    const next = patched({ ...task }, patch) as unknown as TaskFile;
    await this.claude.replace(this.claude.files.task(task.id), toJson(next));
    return next;
  }
}
