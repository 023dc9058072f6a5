import type { TeamsError } from '../../errors.js';
import type { Task } from '../../protocol/task-file.js';
import type { JsonObject } from '../../util/objects.js';

/** A task that could be read, with the JSON of its file as it stands. */
export interface StoredTask {
  task: Task;
  raw: JsonObject;
}

/** What one read of a task's file found: the task, or the damage that made it unreadable. */
export type TaskRead = { version?: string | undefined; bytes?: Buffer } & (
  (StoredTask & { damage?: undefined }) | { task?: undefined; damage: TeamsError }
);
