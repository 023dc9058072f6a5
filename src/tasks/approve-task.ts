// The two decisions on a task that awaits approval. `digest` ties a decision to the task as its approver saw it.
import { TeamsError } from '../errors.js';
import { recordFinishedList } from '../files/results/task-ends.js';
import { changeTask } from '../files/tasks/change-task.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import { approvalDigest, decided, type Task } from '../protocol/task-file.js';
import type { WaitOptions } from '../util/wait-options.js';
import { cancelTasks } from './cancel-tasks.js';
import { cancelled, failed, whyGivenUp } from './task-transitions.js';

function whyNotAwaiting(task: Task): string {
  if (!task.approval) return 'needs no approval';
  if (task.approved) return 'is approved already';
  return task.failed ? whyGivenUp(task) : 'has no result to approve or reject yet';
}

function checkAwaiting(task: Task, digest = approvalDigest(task)): void {
  if (!task.awaitsApproval) throw new TeamsError('INVALID_INPUT', `Task ${task.id} ${whyNotAwaiting(task)}.`);
  if (digest !== approvalDigest(task)) throw new TeamsError('INVALID_INPUT', `Task ${task.id} has changed meanwhile.`);
}

export async function approveTask(list: TaskFolder, id: string, wait: WaitOptions, digest?: string): Promise<Task> {
  const task = await changeTask(list, id, wait, (old) => {
    checkAwaiting(old, digest);
    const next = { ...decided(old), approved: approvalDigest(old) };
    if (!old.submission) return next;
    return { ...next, status: 'completed', owner: old.submission.by, finishedAt: list.context.storage.clock.now() };
  });
  if (task.status === 'completed') await recordFinishedList(list, task);
  return task;
}

export async function rejectTask(
  list: TaskFolder,
  id: string,
  reason: string | undefined,
  wait: WaitOptions,
  digest?: string,
): Promise<Task> {
  const why = reason?.trim() ? reason : 'Rejected, with no reason given.';
  const task = await changeTask(list, id, wait, (old) => {
    checkAwaiting(old, digest);
    const now = list.context.storage.clock.now();
    if (!old.submission) return cancelled(old, why, now);
    return failed({ ...decided(old), owner: old.submission.by }, { error: why }, now);
  });
  // The task itself is not cancelled again, since it may have been retried by now.
  if (task.cancelled) await cancelTasks(list, id, why, { timeoutMs: wait.timeoutMs }, new Map([[id, task]]));
  return task;
}
