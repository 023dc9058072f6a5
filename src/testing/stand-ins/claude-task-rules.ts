import { taskSchema, type TaskFile } from '../../protocol/task-file.js';
import { patched } from '../../util/objects.js';

/** Claude Code does not see a task that fails its schema, and strips the fields that it does not know. */
export function seenByClaude(raw: unknown): TaskFile | undefined {
  const { data } = taskSchema.safeParse(raw);
  if (!data) return undefined;
  const { id, subject, description, activeForm, status, blocks, blockedBy, metadata, owner } = data;
  const known = { id, subject, description, activeForm, status, blocks, blockedBy, metadata, owner };
  return patched({}, known) as unknown as TaskFile;
}

export function isListed(task: TaskFile | undefined): task is TaskFile {
  return task !== undefined && !task.metadata?._internal;
}

export function isOpenTo(owner: string, task: TaskFile): boolean {
  return task.status === 'pending' && (!task.owner || task.owner === owner);
}

/** The tasks that `owner` could start. A task that Claude Code does not see blocks no other task. */
export function readyFor(owner: string, tasks: TaskFile[]): TaskFile[] {
  const unfinished = new Set(tasks.filter(({ status }) => status !== 'completed').map(({ id }) => id));
  return tasks.filter((task) => isOpenTo(owner, task) && !task.blockedBy.some((id) => unfinished.has(id)));
}

export function isFinished(tasks: TaskFile[]): boolean {
  return tasks.length > 0 && tasks.every(({ status }) => status === 'completed');
}
