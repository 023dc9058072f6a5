import type { Task } from '../../../protocol/task-file.js';
import type { KeptLease } from './keep-lease.js';

/** One run of the handler on a task. */
export interface Attempt {
  /** The task as it was claimed. The attempt writes under its `claimId`. */
  task: Task;
  lease: KeptLease;
  controller: AbortController;
  /** Set once the bot writes the outcome, so that it does not take its own write for the loss of the task. */
  isRecording: boolean;
  /** The task after this attempt failed, whether the bot or its runtime's agent recorded the failure. */
  failed?: Task | undefined;
}

/** The task, if `name` has failed it since it was `claimed`. */
export function failedSince(claimed: Task, task: Task | undefined, name: string): Task | undefined {
  return task && task.attempts > claimed.attempts && task.failure?.by === name && !task.cancelled ? task : undefined;
}
